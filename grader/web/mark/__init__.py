"""The site of `grade mark`."""
