"""Reads commands in any language. `programs.program` calls `command_reader`."""
