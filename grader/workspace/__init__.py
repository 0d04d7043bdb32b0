"""A student's folder: starters, answers, progress and watching for saves."""
