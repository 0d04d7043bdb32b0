"""The process that runs hidden pytest checks."""
