"""Reads notebooks and `%%gpufarm` cells. `programs.program` calls the two readers."""
