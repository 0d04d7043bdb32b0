"""A course folder becomes typed exercises."""
