"""Looks after sweeps beside running them: their sizes, pruning, and messages to their user.

The runner owns `Sizes` and `Notifier`. A route calls `Pruner`.
"""
