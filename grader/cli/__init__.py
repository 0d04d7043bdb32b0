"""The `grade` command: parse, call, show."""
