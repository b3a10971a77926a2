"""When a test may be skipped.

A test that lacks a program skips and names it. Under CI=true that is a failure, so that a green
run means everything ran. Only tests marked `gpu` or `shared` may skip there.
"""

import functools
import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis.internal.conjecture import providers

from jupyter_gpufarm.remote.gpu.devices import discover
from tests import groups
from tests.standins.image import QUIET

SHARED = Path(__file__).resolve().parents[2] / "shared"
MAY_SKIP = ("gpu", "shared")


@pytest.fixture
def shared() -> Path:
    """Reference files kept beside the checkout. Asking for them marks a test `shared`."""
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared, beside the checkout")
    return SHARED


def pytest_configure(config):
    # A shell's background job starts with Ctrl-C ignored, and would pass that on to what we test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(QUIET | os.environ)  # for local and batch clusters
    config.addinivalue_line("markers", "shared: reads ../shared, which a clone need not have")
    # dask-gateway's blocking client closes itself a second time when collected, and that raises.
    config.addinivalue_line("filterwarnings", "ignore:Exception ignored .*Gateway.__del__")


@pytest.fixture(autouse=True, scope="session")
def _same_examples_in_every_run():
    """Keep hypothesis from drawing constants out of whichever modules other tests have imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if config.pluginmanager.has_plugin("xdist"):
        groups.arrange(items)


def pytest_collection_finish():
    gc.freeze()  # or every full collection goes through PyTorch and all else that tests import


@pytest.fixture(autouse=True, scope="module")
def _freeze_what_a_file_has_imported():
    """Keep later garbage collections from going through the libraries that its tests loaded."""
    yield
    gc.collect()
    gc.freeze()


def pytest_itemcollected(item):
    if "shared" in getattr(item, "fixturenames", ()):
        item.add_marker("shared")
    if item.get_closest_marker("gpu") and not _has_real_gpu():
        item.add_marker(pytest.mark.skip(reason="needs a real NVIDIA GPU"))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if not any(map(item.get_closest_marker, MAY_SKIP)):
        _forbid_skip(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    _forbid_skip(report)
    return report


def _forbid_skip(report) -> None:
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"Under CI=true no test may be skipped. {report.longrepr[2]}"


@functools.cache
def _has_real_gpu() -> bool:
    return any(device.model and "Stand-in" not in device.model for device in discover())
