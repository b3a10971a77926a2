"""Checks a set-up for `gpufarm doctor` and the sidebar. The server's routes call `Checkups`."""
