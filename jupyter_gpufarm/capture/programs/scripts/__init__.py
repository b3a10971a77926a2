"""Reads Python scripts and their command-line options. `programs.program` calls `script_reader`."""
