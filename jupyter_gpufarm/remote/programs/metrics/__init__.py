"""Metrics from code that does not report them. `process.runner` calls `watcher`.

Curves come from fits, trackers, event files and printed lines, and `claims` keeps each to one
source. At the end `naming` picks the value of the metric that the sweep ranks by.
"""
