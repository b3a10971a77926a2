"""What captured objects hold of the launching machine: paths of local files, and credentials.

`capture.functions.reducing` asks `paths.LocalPaths` to point each lazy reader at the worker's files, and
`capture.functions.snapshot` then has `shipping` decide how those files get there. `secrets` keeps
credentials out of the pickle. `remote.captured` is the trial's side of all three.
"""
