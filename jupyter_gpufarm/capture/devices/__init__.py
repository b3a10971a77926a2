"""Finds the captured values that depend on the hardware, such as `DEVICE`, for `functions/`.

`tracing` reads the code that has run, without running it again, and gives each variable an abstract
value. `verify` compares those with the real values, and `fitting` turns what it finds into the
fixes that a worker applies with `remote.refitting`.
"""
