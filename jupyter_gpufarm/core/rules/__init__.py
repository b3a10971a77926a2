"""The rules that stop trials or pause a sweep, for the engine. `rule.py` is their protocol."""
