"""The two sides of a snapshot, each run in a process of its own.

Run as a script, this imports PyTorch once and forks for each request, or, with `--once`,
serves one request with nothing imported.
"""

import gc
import json
import os
import pickle
import sys
import traceback
from pathlib import Path


def kernel(cells, launch, staging, silent=()):
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    from jupyter_gpufarm.capture.functions.snapshot import snapshot
    from jupyter_gpufarm.errors import InvalidSweep

    sys.path.insert(0, "")
    config = {"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Plain"}}
    shell = InteractiveShell.instance(config=Config(config))
    shell.user_ns.update(snapshot=snapshot, STAGING=Path(staging))
    for number, cell in enumerate(cells):
        shell.run_cell(cell, store_history=number not in silent).raise_error()
    code, _, options = launch.partition(";")
    error = shell.run_cell(f"CODE = snapshot({code}, STAGING, {options})", True).error_in_exec
    if isinstance(error, InvalidSweep):
        return {"refusal": str(error), "field": error.field}
    if error:
        raise error
    return shell.user_ns["CODE"].model_dump()


def worker(payload, scratch, gpus, call, prepare):
    exec(prepare)
    sys.path.insert(0, os.getcwd())
    if gpus:
        import torch

        torch.cuda.is_available = torch.accelerator.is_available = lambda: True
        torch.cuda.device_count = lambda: gpus
        torch.accelerator.current_accelerator = lambda **_: torch.device("cuda")
    from jupyter_gpufarm.remote.loading import load

    function, objects = load(payload, Path(scratch))
    return eval(call, {"f": function, "objects": objects})


def serve(request):
    log = os.open(request["answer"] + ".log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(request["cwd"])
    os.environ["HOME"] = request["home"]
    try:
        answer = True, globals()[request["role"]](**request["arguments"])
    except BaseException:
        answer = False, traceback.format_exc()
    Path(request["answer"]).write_bytes(pickle.dumps(answer))
    sys.stdout.flush()


def main():
    if "--once" in sys.argv:
        serve(json.load(sys.stdin))
        return
    for name in sys.argv[1:]:
        __import__(name)
    gc.freeze()  # or each child's first collection copies every page
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            try:
                serve(json.loads(line))
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        print(flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
