"""Watches what a trial does, since reading its source cannot tell all of it.

`trial.trial_main` installs the watchers once for each interpreter, and calls `evidence.gather` when
the code has ended. A Python that a command starts is watched too, through `command_python`. The
server turns the evidence into warnings, in `core.findings` and `farm.sweeps.file_evidence`.

Nothing here may slow a training loop, or make it fail.
"""
