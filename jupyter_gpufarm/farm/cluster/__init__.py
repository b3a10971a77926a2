"""Runs the cluster of each pool: starts and stops it, sends it orders and stores its events.

`Runner` keeps one `Controller` for each pool, and a controller keeps one `Session` at a time.
"""
