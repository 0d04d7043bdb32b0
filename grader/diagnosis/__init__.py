"""Finds the one thing that a student should look at first."""
