"""Reads code for what the launch form can offer: names of metrics, and config files.

`notebook.bridge` calls it. Nothing here decides what a trial does.
"""
