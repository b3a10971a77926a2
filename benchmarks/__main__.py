"""Measure the named rows, or all, and print the table of all results so far."""

import argparse
import importlib
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from jupyter_gpufarm.errors import GpuFarmWarning

from . import chart, results, table
from .run import ROOT, Run, Unavailable

ROWS = (
    *("empty", "ray", "training", "watching", "launch", "report", "scale"),
    *("history", "view", "jupyter", "simulated", "array"),
    *("idle", "outputs", "files", "again", "auto", "stopping"),
)


def main(argv: list[str] | None = None) -> int:
    options = _parse(argv)
    default = ROOT / "build" / "bench" / ("small.json" if options.small else "results.json")
    file, failed = options.results or default, False
    for name in options.rows or ([] if options.publish else ROWS):
        print(f"{name}:", flush=True)
        try:
            results.store(file, name, _measure(name, options.repeats, options.small))
        except Unavailable as reason:
            print(f"  not run: {reason}")
        except Exception:  # the other rows are still worth having
            traceback.print_exc()
            results.store(file, name, None)
            failed = True
    if found := results.load(file):
        print(f"\n{table.markdown(found)}")
        chart.draw(results.medians(found), file.with_suffix(".png"))
        print(f"Each sample is in {file}, and the chart is beside it.")
    if options.publish:
        table.publish(found, file.with_suffix(".png"), ROOT / "docs")
    return int(failed)


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    add("--repeats", type=int, default=3, help="3; what takes minutes gets a third as many")
    add("--results", type=Path, help="the file that they accumulate in")
    add("--small", action="store_true", help="tiny sizes, only to see that the rows work")
    add("--publish", action="store_true", help="write the table and the chart into docs/")
    options = parser.parse_args(argv)
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"There is no row '{unknown[0]}'. The rows are {', '.join(ROWS)}.")
    if options.repeats < 1:
        parser.error("--repeats is at least 1.")
    if options.small and options.publish:
        parser.error("The figures of --small mean nothing, so they cannot be published.")
    return options


def _measure(name: str, repeats: int, small: bool) -> results.Row:
    row = importlib.import_module(f"{__package__}.rows.{name}")
    setting, began, before = results.setting(), time.monotonic(), results.cpu_seconds()
    with tempfile.TemporaryDirectory(prefix="gpufarm-bench-") as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", GpuFarmWarning)  # stand-in GPUs are never used
        run = Run(Path(folder), repeats, small)
        row.measure(run)
    print(f"  took {time.monotonic() - began:.0f} s")
    stolen, wanted = (now - then for now, then in zip(results.cpu_seconds(), before, strict=True))
    return results.Row(**setting, stolen=stolen / (wanted or 1), small=small, samples=run.samples)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that its servers are stopped
    sys.exit(main())
