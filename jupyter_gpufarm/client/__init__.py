"""The Python API: `launch` and `Sweep`, over the server's private socket.

Users call it through `jupyter_gpufarm`, and the CLI and the magics are built on it.
"""
