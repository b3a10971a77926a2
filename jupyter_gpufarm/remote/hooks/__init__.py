"""Changes what libraries do inside a trial: their seeds, GPU memory and ways to start ranks.

`trial.trial_main` and `programs` install these hooks. `importing` puts a hook in place when the
code imports its library, and also serves the watchers of `observe` and `programs.metrics`.
"""
