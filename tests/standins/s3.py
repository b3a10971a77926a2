"""A real S3 server on loopback."""

import contextlib
import socket
import subprocess
import sys

import fsspec
import psutil
import pytest

from .ledger import wait_for


@contextlib.contextmanager
def s3_server():
    """Set and give the variables that lead to a new server with the bucket `scratch`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    env = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "stand-in",
        "AWS_SECRET_ACCESS_KEY": "stand-in-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in env.items():
            patch.setenv(name, value)
        try:
            wait_for(lambda: psutil.Process(server.pid).net_connections(), "S3 to listen")
            fsspec.get_filesystem_class("s3").clear_instance_cache()
            fsspec.filesystem("s3").mkdir("scratch")
            yield env
        finally:
            server.terminate()
