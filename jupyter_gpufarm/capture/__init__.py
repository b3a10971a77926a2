"""Freezes the user's code at launch, reads its parameters and warns about it.

The client and the CLI call `request.prepare`. `programs/` decides how each kind of code gets its
values, and `functions/` pickles a function with help from `data/`, `devices/` and `settings/`.
`checks/` warns. The other modules here are shared by those folders.
"""
