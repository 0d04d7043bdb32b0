"""The kinds of exercise that are answered by typing or picking. Each kind is the module of its name."""
