"""Passes a trial's values to its code: as flags, placeholders, source edits, files or settings.

The modules of `programs` call it in a trial. `capture.programs` uses the same rules at launch.
"""
