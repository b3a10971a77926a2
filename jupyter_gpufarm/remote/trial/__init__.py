"""Runs inside a trial's own process. `spawn` and `pod` enter it through `trial_main`."""
