"""Runs the user's code inside a trial's process: a function, cell, script, notebook or command.

`trial.trial_main` calls `run_code`. `spec.code` describes the `program` that it is given.
"""
