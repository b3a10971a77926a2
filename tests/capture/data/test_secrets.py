"""Credentials in captured objects stay off the disk, and trials get them all the same."""

import json

import pytest

from tests.capture.conftest import TrialFailed, warnings_of

# The values are put together here, so that the cells' source does not have them.
START = """
    import json, os, pickle, aiohttp, fsspec, numpy as np, pyarrow.fs, s3fs, zarr
    from jupyter_gpufarm.capture.data.credentials import Secrets
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    def hidden(n): return "hid" + f"den/{n}+" + "x" * LENGTH
    secrets, LENGTH, HERE = Secrets({"TOKEN": "nam" + "ed-token"}), 3, "http://127.0.0.1:9"
    take = snapshot
    def snapshot(*arguments):
        with secrets.in_force():
            code = take(*arguments)
        json.dump(secrets.found, open("../../found.json", "w"))
        return code
"""
# How each is made, and where the trial finds the credential.
HOLDERS = {
    "s3fs.S3FileSystem(key='id', secret={})": "x.secret",
    "s3fs.S3FileSystem(client_kwargs=dict(aws_session_token={}))": (
        "x.client_kwargs['aws_session_token']"
    ),
    "s3fs.S3FileSystem(token={}).get_mapper('bucket/store')": "x.fs.token",
    "zarr.storage.FsspecStore.from_url('s3://b/s', dict(key='id', secret={}))": "x.fs.secret",
    "fsspec.filesystem('http', headers={{'X-API-Key': {}}})": "x.kwargs['headers']['X-API-Key']",
    "fsspec.filesystem('http', auth=aiohttp.BasicAuth('me', {}))": "x.kwargs['auth'].password",
    "fsspec.filesystem('simplecache', target_protocol='s3', target_options=dict(secret={}))": (
        "x.fs.secret"
    ),
    "pyarrow.fs.S3FileSystem(access_key='id', secret_key={}, region='r', endpoint_override=HERE)": (
        "x.__reduce__()[1][0]['secret_key']"
    ),
    "dict(key='id', secret={})": "x['secret']",
}
BUCKET = """
    KEY = hidden(0)
    fs = s3fs.S3FileSystem(key="id", secret=KEY)
    def train(): return KEY, fs.secret
"""


def setting(variables):
    return f"import os; os.environ.update({variables!r})"


def found_by(lab):
    return json.loads((lab.root / "found.json").read_text())


def on_disk(lab, code):
    return b"".join(map(type(lab.root).read_bytes, lab.staging.iterdir())) + repr(code).encode()


def test_the_keys_of_file_systems_travel_in_variables(lab):
    pairs = (
        f"({making.format(f'hidden({n})')}, lambda x: {reading})"
        for n, (making, reading) in enumerate(HOLDERS.items())
    )
    cell = f"PAIRS = [{', '.join(pairs)}]\ndef train(): return [read(x) for x, read in PAIRS]"
    code = lab.freeze(START, cell)
    assert b"hidden/" not in on_disk(lab, code)
    assert code.secrets.keys() == found_by(lab).keys()
    expected = [f"hidden/{n}+xxx" for n in range(len(HOLDERS))]
    assert lab.run(code, prepare=setting(found_by(lab))) == expected
    assert warnings_of(code) == []


def test_a_named_secret_is_taken_out_wherever_it_occurs(lab):
    cell = """
        TOKEN = "nam" + "ed-token"
        HELD = {TOKEN: [f"https://host/?t={TOKEN}", TOKEN.encode(), pickle.dumps(TOKEN)]}
        ARRAY = np.array([TOKEN])
        def train(): return HELD, ARRAY.tolist(), "named-token"
    """
    code = lab.freeze(START, cell)
    stored = on_disk(lab, code)
    assert b"named-token" not in stored
    assert "named-token".encode("utf-32-le") not in stored
    held, array, literal = lab.run(code, prepare=setting({"TOKEN": "named-token"}))
    assert held["named-token"][:2] == ["https://host/?t=named-token", b"named-token"]
    assert [*array, literal] == ["named-token"] * 2
    with pytest.raises(TrialFailed, match=r"Pause: .*TOKEN.*another length"):
        lab.run(code, prepare=setting({"TOKEN": "a-longer-token"}))


def test_a_renewed_key_is_the_same_launch_and_reaches_the_stored_code(lab):
    code = lab.freeze(START, BUCKET)
    assert lab.freeze(START, "LENGTH = 5", BUCKET).digest == code.digest
    assert lab.run(code, prepare=setting(found_by(lab))) == ("hidden/0+xxxxx",) * 2


def test_code_without_a_secret_keeps_its_digest(lab):
    cell = "WORDS = ['a', 'b'], {'key': 'value'}, {1, 2}\ndef train(): return WORDS"
    plain = lab.freeze(START, "snapshot = take", cell)
    assert lab.freeze(START, cell).digest == plain.digest
