"""Joins the core, the store, the backends and the relay on one event loop. `server/` calls it."""
