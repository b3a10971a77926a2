"""Warns of code that would give wrong results, or fail only on a worker.

`functions.snapshot` and `programs.review` call these checks at launch.
"""
