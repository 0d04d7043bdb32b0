"""Hidden pytest checks, run in a trusted process that the student's code never enters.

`checker` is the judge's side and `worker` the process. In the worker, `server` keeps pytest warm and forks
for each submission, `runner` runs the checks, and `bridge` makes the student's modules importable.
"""
