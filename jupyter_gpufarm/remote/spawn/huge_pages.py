"""Makes a template with large libraries cheaper to fork. None of it changes what a trial does."""

import ctypes
import linecache
import re
import sys
from contextlib import suppress
from pathlib import Path

_MADV_COLLAPSE = 25  # since Linux 6.1; an older one refuses it
_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")
_HEAP = re.compile(
    r"^(\w+)-(\w+) rw-p \w+ \S+ 0 *(?:\[heap\])?\n(?:.*\n)*?Anonymous: +(\d+) kB", re.MULTILINE
)
_LARGE = 4 << 20
_SEEDING = (
    *("torch._compile", "torch._dynamo.eval_frame", "torch.random"),
    *("torch.cuda", "torch.cuda.random", "torch.xpu", "torch.xpu.random", "torch.mtia"),
)


def pack() -> None:
    """Prepare this process for forking. Call it after the last import."""
    _read_sources()
    with suppress(OSError):
        if "[never]" not in _HUGE_PAGES.read_text():
            _use_huge_pages()


def _read_sources() -> None:
    """Cache the sources that PyTorch quotes when it is seeded, or each trial would read them."""
    ours = [name for name in sys.modules if name.startswith("jupyter_gpufarm.remote.")]
    for name in (*_SEEDING, *ours):
        if file := getattr(sys.modules.get(name), "__file__", None):
            linecache.getlines(file)


def _use_huge_pages() -> None:
    """Put the heap on huge pages, since a fork and an exit take time for each page."""
    advise = ctypes.CDLL(None).madvise
    for start, end, used in _HEAP.findall(Path("/proc/self/smaps").read_text(errors="replace")):
        address, size = int(start, 16), int(end, 16) - int(start, 16)
        if size >= _LARGE and int(used) * 1024 >= 0.8 * size:  # a sparse range would be filled
            advise(ctypes.c_void_p(address), ctypes.c_size_t(size), _MADV_COLLAPSE)
