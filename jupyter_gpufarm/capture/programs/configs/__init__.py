"""Config files whose keys a grid sets. The reader of each kind of code calls `files`."""
