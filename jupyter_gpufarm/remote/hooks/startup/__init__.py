"""A folder for PYTHONPATH, through which the Pythons that a trial starts get its memory cap."""
