"""Works out how each kind of code gets its swept values, and which files it needs.

`request` calls `program`, which picks the reader for a function, script, notebook, cell or command.
The reader writes `Code.program`, which `remote.programs` follows in the trial.
"""
