"""The kinds of small edit, each a function from a source to the changes that it would try."""
