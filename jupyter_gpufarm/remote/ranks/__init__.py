"""Runs a trial that has a `launcher`, with one process for each device. The agent calls it."""
