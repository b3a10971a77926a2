"""Draws the server's ranking and curves with matplotlib, for `Sweep.plot`.

`plotting.py` fetches the answers. The other files only draw them, and keep the server's order.
"""
