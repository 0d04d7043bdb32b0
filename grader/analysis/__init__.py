"""Reading and changing source, without running it."""
