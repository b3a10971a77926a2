"""The package as users get it: built from the committed files, and installed somewhere else."""

import sys
import zipfile

import pytest

from tests.install.site import ROOT, Site, run, snapshot

pytestmark = pytest.mark.timeout(900)  # it builds the front end


def test_the_wheel_holds_everything_and_needs_no_node(tmp_path):
    repository = snapshot(tmp_path)
    # The checkout's npm packages, to save a minute. tests/deploy starts from none.
    same_disk = ROOT.stat().st_dev == repository.stat().st_dev
    run("cp", "-al" if same_disk else "-a", ROOT / "node_modules", repository, cwd=ROOT)
    (repository / "node_modules/.package-lock.json").unlink()  # npm would write through the link
    run(sys.executable, "-m", "build", cwd=repository)  # an sdist, and from that the wheel
    [wheel] = (repository / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    for part in [
        "/etc/jupyter/jupyter_server_config.d/",
        "/share/jupyter/labextensions/jupyter-gpufarm/static/remoteEntry.",
        "jupyter_gpufarm/client/display/static/widget.js",
        "jupyter_gpufarm/client/display/static/widget.css",
        "/licenses/LICENSE",
    ]:
        assert any(part in name for name in names), part
    assert all(name.startswith("jupyter_gpufarm") for name in names)

    site = Site(tmp_path / "site")
    site.run("-m", "pip", "install", "--no-index", "--no-compile", "--no-warn-conflicts", wheel)
    site.check()
