"""Restores in a trial what a function captured from its machine: files, secrets and settings.

`capture.data` describes these at launch, and `remote.loading` calls this folder. Stored pickles
name `files.locate` and the functions of `readers`, so those must keep their paths.
"""
