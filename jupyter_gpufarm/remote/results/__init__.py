"""Keeps what a trial returned. `trial_main` calls `returned`, and the client calls `restoring`.

`dumping.dump` and `restoring.load` serve any object. Stored results name the functions of
`restoring`, which therefore can't move or lose names.
"""
