"""Which tests share one of pytest's processes, and in which order they run.

Servers, clusters and templates take seconds to start, so the tests that can share one form a group.
Any other file is a group of its own. Slow groups go first, and quick ones fill the gaps at the end.
"""

import pytest

# Fixtures that serve several files: of tests/e2e, tests/kubernetes, tests/remote and tests/capture.
SHARED = ("cpu_farm", "gpu_farm", "api", "bench", "sides")
SLOW_FOLDERS = ("docs", "install", "e2e", "standins", "farm", "cli", "remote", "capture")


def arrange(items: list[pytest.Item]) -> None:
    items.sort(key=_turn)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))


def _group(item: pytest.Item) -> str:
    file = item.nodeid.partition("::")[0].removeprefix("tests/")
    return next((name for name in SHARED if name in item.fixturenames), file)


def _turn(item: pytest.Item) -> int:
    order, name = (*SHARED, *SLOW_FOLDERS), _group(item).partition("/")[0]
    return order.index(name) if name in order else len(order)
