"""Decisions that the server's engine and the relay must make alike. No I/O and no clock.

They are here, and not in `core/`, because only `remote/` is sent to the scheduler.
"""
