"""Handles what captured objects hold of the launching machine: local files and credentials.

`capture.functions` calls `local_paths` to point lazy readers at the worker's files, `shipping` to
get those files there, and `credentials` to keep secrets out of the pickle. `remote.captured` is the
trial's side of all three.
"""
