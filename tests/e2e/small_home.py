"""Fills a home of 8 MB with one output. `test_mishaps.py` runs it, in a mount namespace."""

import os
import sys
from pathlib import Path

import pytest

from tests.standins import mounts


def main(folder):
    (folder / "home").mkdir()
    mounts.small_disk(folder / "home", 8 << 20)

    import jupyter_gpufarm as gf
    from tests.e2e.rig import Rig
    from tests.standins.ledger import wait_for

    def save(megabytes):
        Path("model.pt").write_bytes(os.urandom(megabytes << 20))

    with Rig(folder) as rig:
        os.chdir(folder)
        Path("data.bin").write_bytes(bytes(9 << 20))
        with pytest.raises(gf.GpuFarmError, match=r"file to ship has 9\.44 MB.*prune"):
            gf.launch(save, {"megabytes": 1}, include="data.bin")
        big = gf.launch(save, {"megabytes": 40}, name="big")
        named = "'model.pt' of sweep 'big'"
        wait_for(lambda: named in str(rig.get("status")["notice"]), "the notice")
        rig.kill_server()  # the next one must start with no room at all
        assert big.state in ("running", "paused")
        assert big.cancel().state == "cancelled"
        [trial] = gf.launch(save, {"megabytes": 5}, name="small").wait(60).trials()
        assert trial.outputs()["model.pt"].stat().st_size == 5 << 20
        assert not list(big.path.rglob("model.pt"))
        big.delete()
        assert [sweep.name for sweep in gf.sweeps()] == ["small"]
        assert rig.get("status")["notice"] is None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
