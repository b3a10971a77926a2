"""Reads what one trial left, here or in `storage`. `Trial` and `stored_arrays` call it."""
