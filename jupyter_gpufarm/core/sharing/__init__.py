"""Measures what it gains to put several trials on a GPU. `core/rules/sharing.py` acts on it."""
