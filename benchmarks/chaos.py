"""The long run of the chaos test: `python -m benchmarks.chaos --faults 1000 --seed 0`."""

import argparse
import json
import shutil
import tempfile
import time
import warnings
from pathlib import Path

from jupyter_gpufarm.errors import GpuFarmWarning
from tests.e2e.chaos import survive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gpus-per-trial", choices=["1", "auto"], default="1")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", GpuFarmWarning)  # stand-in GPUs are never used
    folder, began = Path(tempfile.mkdtemp(prefix="gpufarm-chaos-")), time.monotonic()
    print(f"Working in {folder}, which is kept if the run fails.", flush=True)

    def tell(fault: str) -> None:
        print(f"{time.strftime('%X')} {fault}", flush=True)

    result = survive(folder, arguments.faults, arguments.seed, tell, arguments.gpus_per_trial)
    print(json.dumps({**result, "minutes": round((time.monotonic() - began) / 60, 1)}))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
