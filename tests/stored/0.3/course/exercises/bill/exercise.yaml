title: The bill
kind: number
variables: {count: {min: 3, max: 90}}
prompt: What do {{ count }} pens cost at 2 each?
answer: "{{ 2 * count }}"
