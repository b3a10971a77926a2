"""Like `python -m`, for Jupyter's servers: `python -P quick_start.py MODULE ARGUMENTS...`.

It saves most of the time that their imports take. After those, they run as usual.
"""

import gc
import importlib
import runpy
import sys

PYTHON_M = [sys.executable, "-P", __file__]

if __name__ == "__main__":
    # jsonschema's optional check of IRIs, which builds dozens of parsers at import.
    sys.modules["rfc3987_syntax"] = None
    gc.disable()
    importlib.import_module("jupyter_server.serverapp")
    gc.enable()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
