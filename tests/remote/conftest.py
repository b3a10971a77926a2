import pytest

from jupyter_gpufarm.remote.spawn import launcher

from .bench import Bench


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """Shared, so that PyTorch is imported once."""
    shared = Bench(tmp_path_factory.mktemp("trials"))
    yield shared
    shared.close()


@pytest.fixture
def own_bench(tmp_path):
    """For tests that kill templates, or change the environment that they inherit."""
    own = Bench(tmp_path)
    yield own
    own.close()


@pytest.fixture(autouse=True)
def _keep_every_template(monkeypatch):
    monkeypatch.setattr(launcher, "IDLE_TEMPLATES", 100)
