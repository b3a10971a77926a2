"""Serves the HTTP API of `farm/`.

`service` runs the farm and its `routes` on a private socket, inside Jupyter (`extension`, `host`)
or alone (`headless`). Jupyter's `handlers` check the caller, and forward to that socket.
"""
