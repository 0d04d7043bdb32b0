"""Grades the tests that a student writes for the teacher's module.

`judge` decides the verdict from many runs, and `faults` says which versions of the module are tried.
In each `run`, pytest is in one confined process (`tests_side`) and the module in another (`module_side`).
"""
