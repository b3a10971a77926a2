"""Decides where trials run and how many workers a pool needs. The engine calls it."""
