"""What a launch would run: the checked grid, a search's draws, and the launch written as code.

`capture` calls it before freezing the code, and `farm` again when it admits or extends a sweep.
"""
