"""A verdict becomes a result in words, and a result becomes text, HTML or a CI format."""
