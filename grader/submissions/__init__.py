"""Finding and reading students' work."""
