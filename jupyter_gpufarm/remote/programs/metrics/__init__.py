"""Finds the metrics of code that does not report them. `trial.trial_main` calls `watcher`.

Curves come from fits, trackers, event files and printed lines, and `claims` keeps each to one
source. At the end `naming` picks the value of the metric that the sweep ranks by.
"""
