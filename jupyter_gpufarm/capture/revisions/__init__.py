"""Makes a new revision from a frozen one, and notices edits to it. `client.revising` calls it."""
