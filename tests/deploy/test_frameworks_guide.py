"""Follow the guide to Hugging Face, Lightning and Keras.

Every trial imports its framework, which makes this page too slow for tests/docs.
"""

import numpy as np
import pytest

import jupyter_gpufarm as gf
from tests.docs.pages import GUIDES
from tests.docs.reader import reader_in
from tests.e2e.rig import Rig
from tests.standins.image import OFFLINE


def test_each_framework_is_ranked_by_its_own_metric(tmp_path):
    with Rig(tmp_path / "farm", env=OFFLINE), reader_in(tmp_path) as reader:
        notebook = reader.follow(GUIDES / "frameworks.md")
        for name, metric in [("bert", "eval_loss"), ("line", "val_loss"), ("dense", "val_loss")]:
            sweep = gf.get(name)
            assert sweep.to_pandas()[metric].nunique() == 4, "each value and seed must matter"
            assert list(sweep.history().groupby("trial")[metric].count()) == [3] * 4

        x = np.linspace(-1, 1, 64)[1::2, None]
        loss = notebook["model"].evaluate(x, 2 * x, verbose=0)
        assert loss == pytest.approx(gf.get("dense").trials()[0].metrics["val_loss"], rel=1e-3)
