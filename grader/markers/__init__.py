"""Marking by hand: the work that waits for a marker, and the marks that they give."""
