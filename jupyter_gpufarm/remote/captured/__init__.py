"""The trial's side of what a function captures from its machine: files, secrets and settings.

`capture.data` and `capture.settings` describe these at launch, and `remote.loading` calls this.
Stored pickles name `files.locate` and the functions of `readers`, so those keep their paths.
"""
