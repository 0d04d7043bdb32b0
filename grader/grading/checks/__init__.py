"""Hidden pytest checks, run in a trusted process that the student's code never enters.

`checker` is the engine's side, and `host` starts the process. There, `server` keeps pytest warm and forks
for each submission, `runner` runs the checks, and `bridge` makes the student's modules importable.
"""
