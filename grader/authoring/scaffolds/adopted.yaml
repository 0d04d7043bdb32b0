exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  prompt: |
    Complete the code in __ID__.py.
  # Students see the cases, and can run them before they hand in:
  # cases:
  #   - call: mean([1, 2, 6])
  #     returns: 3
