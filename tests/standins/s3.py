"""A real S3 server on loopback."""

import contextlib
import http.client

import fsspec
import pytest


@contextlib.contextmanager
def s3_endpoint():
    """Give the URL of a server with no buckets. It takes any key, and runs in this process."""
    from moto.server import ThreadedMotoServer  # test_oldest.py imports this file without moto

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = server.get_host_and_port()
    try:
        yield "http://{}:{}".format(*address)
    finally:
        with contextlib.closing(http.client.HTTPConnection(*address)) as connection:
            connection.request("POST", "/moto-api/reset")  # or the next server has its buckets
            connection.getresponse().read()
        server.stop()


@contextlib.contextmanager
def s3_server():
    """Set and give the variables that lead to a new server with the bucket `scratch`."""
    with s3_endpoint() as url, pytest.MonkeyPatch.context() as patch:
        env = {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "stand-in",
            "AWS_SECRET_ACCESS_KEY": "stand-in-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        for name, value in env.items():
            patch.setenv(name, value)
        fsspec.get_filesystem_class("s3").clear_instance_cache()
        fsspec.filesystem("s3").mkdir("scratch")
        yield env
