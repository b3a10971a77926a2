import dataclasses
import json
import threading

import numpy as np
import pandas as pd
import pytest

from jupyter_gpufarm.remote.trial import frames
from jupyter_gpufarm.remote.trial.masking import Mask

from ..bench import TORCH


def frames_of(source, mask=None, **given):
    try:
        exec(compile(source, "<cell>", "exec"), {"__name__": "__main__", **given})
    except ZeroDivisionError as error:
        return frames.describe(error, mask or Mask())[1:]


def texts(mask=None, **given):
    return frames_of("1 / 0", mask, **given)[0]["variables"]


@dataclasses.dataclass
class Settings:
    lr: float
    api_key: str


class Hostile(list):
    def __repr__(self):
        threading.Event().wait()

    __iter__ = __len__ = __getattr__ = __repr__
    shape = property(__repr__)


def test_values_are_short_and_code_is_left_out_of_a_module():
    given = {"x": np.zeros((3, 2), "float32"), "t": pd.DataFrame({"a": [1]}), "n": np.int64(3)}
    found = texts(**given, np=np, f=texts, long="é" * 10**7, many=[[0] * 9] * 10**6, h=Hostile([1]))
    assert len(found.pop("long")) == frames.LONGEST
    assert found.pop("many").endswith("... 1,000,000 in all]")
    assert found == {
        "x": "ndarray(shape=(3, 2), dtype=float32)",
        "t": "DataFrame(shape=(1, 1))",
        "n": "int64(3)",
        "h": "Hostile()",
    }


def test_credentials_are_hidden_by_value_by_name_and_inside_other_text(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hush-from-the-environment")
    found = texts(
        Mask(["hush-declared"]),
        at_the_cut="x" * 190 + "hush-declared",
        accessToken="hush-named",
        copy="got hush-named",
        other="hush-from-the-environment",
        options={"s3": {"key": "hush1234567890ABCD", "secret": "hush"}, "anon": False},
        settings=Settings(0.1, "hush-field"),
        url="postgres://me:hush@db/x?token=hush&page=2",
        key="learning_rate",
        tokens=3,
    )
    assert "hush" not in json.dumps(found)
    assert found["settings"] == "Settings(lr=0.1, api_key=<hidden>)"
    assert found["url"] == "'postgres://me:***@db/x?token=***&page=2'"
    assert (found["key"], found["tokens"]) == ("'learning_rate'", "3")


def test_a_library_that_hangs_costs_only_the_details(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(frames, "_array", lambda _: release.wait())
    monkeypatch.setattr(frames, "_TIMEOUT", 0.01)
    assert texts(x=np.ones(1)) == {"x": "<ndarray>"}
    release.set()


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_the_size_is_bounded_and_the_innermost_frame_goes_first(letter):
    names = " = ".join(f"v{number}" for number in range(100))
    source = f"def f(n):\n {names} = '{letter}' * 500\n return f(n - 1) if n else 1 / n\nf(50)"
    found = frames_of(source)
    assert len(json.dumps(found)) <= frames.MOST_BYTES
    assert len(found) < frames.MOST_FRAMES
    assert found[-1]["variables"]["n"] == "0"


def test_a_trial_has_the_users_frames_and_no_librarys(bench):
    source = """
        def step(batch):
            import torch
            loss = batch.sum() / 0
            return torch.nn.Linear(3, 1)(batch)
        def train(lr=0.1):
            import torch
            step(torch.ones(4, 2))
    """
    outer, inner = bench.run(source, TORCH).outcome.frames
    assert (outer["function"], outer["variables"]["lr"], inner["line"]) == ("train", "0.1", 5)
    assert inner["variables"]["batch"] == "Tensor(shape=(4, 2), dtype=float32, device=cpu)"
    assert inner["variables"]["loss"].startswith("Tensor(inf, ")
