"""Gives swept values and the seed to the argument parser that a script really calls.

`script` installs the hooks of `libraries`, which describe each parser's options to `command_line`.
"""
