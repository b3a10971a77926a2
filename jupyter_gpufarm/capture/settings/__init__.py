"""Finds the environment variables and library options that the notebook has changed.

`capture.functions.snapshot` carries them to trials, or warns of those that it cannot carry.
`client.launching` does the same with the variables for scripts and commands.
"""
