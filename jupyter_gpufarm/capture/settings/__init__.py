"""Process-wide settings that the notebook has made: environment variables and library options.

`capture.functions.snapshot` carries them to trials, or warns of those that it cannot carry.
`client.launching` does the same with the variables for scripts and commands.
"""
