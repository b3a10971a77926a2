"""Grids: reading their values, listing their configurations, and filtering them by `where`."""
