"""Keeps the figures that a trial reports, shows or returns, as PNG files among its outputs.

Nothing here imports Matplotlib or Pillow: a figure exists only if the code has. A Python that a
command starts imports this module too, so it must run on Python 3.10.
"""

from __future__ import annotations

import functools
import io
import os
import re
import sys
from typing import Any

from ..hooks import importing
from . import live

FOLDER, SHOWN = "figures", "shown"
MOST, MOST_BYTES, LONGEST_SIDE = 1000, 200_000_000, 4000  # for each attempt; the last in pixels
_KEPT = "_gpufarm_kept"  # marks a Matplotlib figure that the code has reported, shown or saved
_FULL = (
    f"A trial made over {MOST:,} figures or {MOST_BYTES // 10**6} MB of them. From there on, each "
    "replaced the one before it of the same name. Report or show figures less often."
)

warnings: list[str] = []  # of this process; they are in the log too
_last_shown: list[Any] = []


def install() -> None:
    """Have `plt.show()`, `figure.show()`, `image.show()` and `display()` keep their figures."""
    importing.on_import(
        {
            "matplotlib.pyplot": _watch_pyplot,
            "matplotlib.figure": _watch_figure,
            "PIL.Image": _watch_pillow,
            "IPython.core.display_functions": _watch_display,
        }
    )


def picture_in(value: Any) -> Any:
    """Return the Figure or PIL image that `value` is or belongs to, such as an Axes, or None."""
    if type(value) in (float, int, str):
        return None
    if isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        return value
    figure: Any = getattr(sys.modules.get("matplotlib.figure"), "Figure", ())
    if isinstance(value, figure):
        return value
    libraries = {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}
    if libraries.isdisjoint(("matplotlib", "seaborn")):
        return None
    return owner if isinstance(owner := getattr(value, "figure", None), figure) else None


def keep(value: Any, name: str, step: int | None, outputs: str | None = None) -> None:
    """Store a figure, or the bytes of a PNG, if this process belongs to a trial. Never raises."""
    outputs = outputs or os.environ.get("GPUFARM_OUTPUT_DIR")
    if not outputs:
        return
    try:
        data = value if isinstance(value, bytes) else _png(picture_in(value))
        _write(data, outputs, _fit(name), step)
        if not live.add_figure(outputs, data):
            _warn("The call has shown too many figures. The rest are only among its outputs.")
    except Exception as error:
        why = " ".join(str(error).split())[:200].rstrip(".")
        _warn(f"The figure '{name}' was not kept: {type(error).__name__}: {why}.")


def show(value: Any) -> None:
    """Store a figure under the next number of those that were shown."""
    if outputs := os.environ.get("GPUFARM_OUTPUT_DIR"):
        keep(value, SHOWN, max(_steps(_files(outputs), SHOWN), default=-1) + 1)


def display(*values: Any, **_: Any) -> None:
    """Stand in for IPython's `display`, which a cell has among its builtins."""
    for value in values:
        if picture_in(value) is None:
            print(value)
        else:
            show(value)


def show_the_rest() -> None:
    """Keep the figures that are still open and were never kept, as Jupyter would show them."""
    for figure in _open_figures():
        if figure.axes and not hasattr(figure, _KEPT):
            show(figure)


def close_all() -> None:
    """Show the rest and close all. One that is pickled while open is shown again when loaded."""
    show_the_rest()
    if _open_figures():
        sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_all()


def _open_figures() -> list[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    managers = helpers.Gcf.get_all_fig_managers() if helpers else []
    return [manager.canvas.figure for manager in sorted(managers, key=lambda each: each.num)]


def _is_inline() -> bool:
    """Say whether figures go to a notebook's shell, which hands them to `show` itself."""
    backend = dict.get(sys.modules["matplotlib"].rcParams, "backend")  # which does not choose one
    return "inline" in str(backend) and _has_shell()


def _has_shell() -> bool:
    module = sys.modules.get("IPython.core.interactiveshell")
    return module is not None and bool(module.InteractiveShell.initialized())


def _watch_pyplot(pyplot: Any) -> None:
    original, save = pyplot.show, pyplot.savefig

    @functools.wraps(original)
    def show_all(*arguments: Any, **named: Any) -> None:
        if _is_inline():
            original(*arguments, **named)
            return
        for figure in _open_figures():
            show(figure)
        # Close them as a notebook or a user would, or the next plot is drawn over this one.
        if named.get("block") is not False and not pyplot.isinteractive() and pyplot.get_fignums():
            _last_shown[:] = [pyplot.gcf()]
            pyplot.close("all")

    @functools.wraps(save)
    def save_figure(*arguments: Any, **named: Any) -> Any:
        """Let `plt.show(); plt.savefig(...)` save that figure, as it does with no screen."""
        is_closed = _last_shown and not pyplot.get_fignums()
        return (_last_shown[0].savefig if is_closed else save)(*arguments, **named)

    pyplot.show, pyplot.savefig = show_all, save_figure


def _watch_figure(module: Any) -> None:
    @functools.wraps(module.Figure.show)
    def show_one(figure: Any, warn: bool = True) -> None:
        if not _is_inline():
            show(figure)

    module.Figure.show = show_one
    importing.call_after(module.Figure, "savefig", lambda self, *_, **__: setattr(self, _KEPT, 1))


def _watch_pillow(module: Any) -> None:
    module.Image.show = lambda image, title=None: show(image)


def _watch_display(module: Any) -> None:
    def displaying(*values: Any, **_: Any) -> None:
        for value in () if _has_shell() else values:
            if picture_in(value) is not None:
                show(value)

    importing.call_before(module, "display", displaying)


def _png(picture: Any) -> bytes:
    buffer = io.BytesIO()
    if hasattr(picture, "savefig"):
        dpi = min(picture.dpi, LONGEST_SIDE / max(picture.get_size_inches()))
        picture.savefig(buffer, format="png", dpi=dpi, bbox_inches="tight")
        return buffer.getvalue()
    if picture.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        picture = picture.convert("RGB")
    if max(picture.size) > LONGEST_SIDE:
        picture = picture.copy()
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.save(buffer, format="PNG")
    return buffer.getvalue()


def _fit(name: str) -> str:
    """Make a relative path of a name. Its slashes make folders."""
    parts = [re.sub(r"[^\w.-]+", "_", part)[:60].strip(".") for part in name.split("/")[-5:]]
    return "/".join(filter(None, parts)) or "figure"


def _write(data: bytes, outputs: str, name: str, step: int | None) -> None:
    def file(number: int | None) -> str:
        if number is None:
            return f"{name}.png"
        return f"{name}-{'-' * (number < 0)}{abs(number):06d}.png"

    files = _files(outputs)
    others = {each: size for each, size in files.items() if each != file(step)}
    if len(others) >= MOST or sum(others.values()) + len(data) > MOST_BYTES:
        _warn(_FULL)
        if steps := _steps(others, name):  # the last figure of a name matters most
            os.remove(f"{outputs}/{FOLDER}/{file(max(steps))}")
        elif len(others) >= 2 * MOST or sum(others.values()) + len(data) > 2 * MOST_BYTES:
            return
    path = f"{outputs}/{FOLDER}/{file(step)}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # Write it elsewhere first: a trial that is killed must not leave half a file.
    draft = os.path.join(os.path.dirname(outputs), f"figure-{os.urandom(8).hex()}")
    with open(draft, "wb") as opened:
        opened.write(data)
    os.replace(draft, path)


def _files(outputs: str) -> dict[str, int]:
    """Return the size of each figure so far, from the disk, since any process may add one."""
    root = f"{outputs}/{FOLDER}/"
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names]
    return {path.removeprefix(root): os.lstat(path).st_size for path in paths}


def _steps(files: dict[str, int], name: str) -> list[int]:
    found = (re.fullmatch(rf"{re.escape(name)}-(-?\d{{6,}})\.png", file) for file in files)
    return [int(match[1]) for match in found if match]


def _warn(text: str) -> None:
    if text not in warnings and len(warnings) < 5:
        warnings.append(text)
        print(text, file=sys.stderr)
