"""Goes on PYTHONPATH, so that the Pythons which a trial starts get its memory cap and watchers."""
