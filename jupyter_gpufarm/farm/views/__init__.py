"""Builds what the API answers, and changes nothing. `Farm` and the server's routes call it."""
