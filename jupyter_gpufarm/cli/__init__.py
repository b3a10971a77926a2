"""The `gpufarm` command, which is built on `client`.

`main` and `commands` import only click, so that help and completion answer at once. Each command
imports the module that does its work when it runs.
"""
