"""A launch of many small files, beside `tar`."""

import subprocess

from .. import farms, shipping, work
from ..run import Run


def measure(run: Run) -> None:
    with shipping.one_gpu(run.folder):
        for turn in run.rounds():  # each with new content, which nobody has yet
            with shipping.beside_data(run.folder / str(turn), run.size(20_000, 100), 2000):
                tar = farms.timed(_tar_and_unpack)
                first, sweep = farms.sweep(work.empty, 1, include=["data"])
                sweep.delete()
            run.add("tar", tar)
            run.add("allowed", 3 * tar + 2)
            run.add("first", first)


def _tar_and_unpack() -> None:
    subprocess.run(["tar", "-cf", "data.tar", "data"], check=True)
    subprocess.run(["tar", "-xf", "data.tar", "--one-top-level=unpacked"], check=True)
