"""A Python environment like a worker's image: our dependencies, but not our package."""

import sysconfig
import venv
from collections.abc import Iterable
from pathlib import Path

_LEAN = """
import gc, os
gc.set_threshold(50_000, 20, 100)
os.environ.setdefault("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
"""


def make_image(folder: Path, without: Iterable[str] = (), lean: bool = True) -> Path:
    """Make a venv of links to this interpreter's packages, and return its python.

    `without` names more to leave out, as the beginnings of names in site-packages.
    With `lean`, Dask's processes take half the CPU time: they have no dashboards and no profiler,
    and collect garbage less often.
    """
    without = (*without, *["bokeh"] * lean)
    venv.create(folder, symlinks=True)
    target = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        # An editable install is a .pth file, and other .pth files run code at every start.
        hidden = entry.suffix == ".pth" or "gpufarm" in entry.name or entry.name == "__pycache__"
        link = target / entry.name
        if not (hidden or entry.name.startswith(without) or link.exists()):
            link.symlink_to(entry)
    if lean:
        (target / "sitecustomize.py").write_text(_LEAN)
    return folder / "bin" / "python"
