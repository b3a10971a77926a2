"""Counting and freeing files in a `storage` that is a folder."""

import asyncio
import sys

from jupyter_gpufarm.remote import storage


def test_only_the_named_outputs_and_checkpoints_are_freed(tmp_path):
    root = tmp_path / "runs [1]"
    going = ["a/attempt-1/outputs/sub/m*.pt", "a/checkpoint-1-1.tar", "a/checkpoint-1-1.json"]
    staying = ["a/attempt-1/log.txt", "a/attempt-10/outputs/checkpoint-5", "ab/checkpoint-1-1.tar"]
    for file in (root / name for name in going + staying):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("12345")
    names = ["a/attempt-1/outputs", "a/attempt-2/outputs", "a/checkpoint-"]
    steps = [["size", ""], ["free", *names], ["free", *names], ["size", ""]]
    assert asyncio.run(storage.run(sys.executable, {}, str(root), steps, 60)) == [30, 15, 0, 15]
    assert all((root / name).exists() for name in staying)
    assert not (root / "a/attempt-1/outputs").exists()
