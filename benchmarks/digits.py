"""One real sweep three times: the full grid, as a race, and with early stopping.

Run it as `python -m benchmarks.digits`. It uses four CPU slots of this machine and a scratch home.
To run only some ways, name them.
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits  # type: ignore[import-untyped]
from sklearn.neural_network import MLPClassifier  # type: ignore[import-untyped]

import jupyter_gpufarm as gf
from tests.e2e.rig import Rig

GRID: dict[str, list[Any]] = {
    "lr": [1e-4, 1e-3, 1e-2, 1e-1],
    "width": [8, 64],
    "alpha": [1e-4, 1.0],
}
SEEDS, EPOCHS = 10, 36
WAYS: dict[str, dict[str, Any]] = {"full grid": {}, "race": {"race": True}}
WAYS["early_stop"] = {"early_stop": True}


def train(lr: float, width: int, alpha: float, seed: int) -> None:
    """The seed picks the split, the first weights and the order of the batches."""
    started, chance = time.process_time(), np.random.RandomState(seed)
    images, labels = load_digits(return_X_y=True)
    known, held_out = np.split(chance.permutation(len(labels)), [1200])
    model = MLPClassifier(
        (width,), learning_rate_init=lr, alpha=alpha, batch_size=100, random_state=chance
    )
    for _ in range(EPOCHS):
        model.partial_fit(images[known] / 16, labels[known], classes=range(10))
        accuracy = np.mean(model.predict(images[held_out] / 16) == labels[held_out])
        gf.report(accuracy=accuracy, cpu=time.process_time() - started)


def measure(options: dict[str, Any]) -> dict[str, Any]:
    sweep = gf.launch(train, GRID, seeds=SEEDS, maximize="accuracy", **options).wait()
    history, summary = sweep.history(), sweep.summary()
    return {
        "trials started": history["trial"].nunique(),
        "epochs": len(history),
        "CPU seconds": round(history.groupby("trial")["cpu"].max().sum(), 1),
        "slot-seconds": round((sweep.usage()["used_hours"] or 0) * 3600),
        "winner": sweep.best(),
        "accuracy": round(summary["mean"][0], 4),
        "tied": int(summary["tied"].eq(True).sum()),
    }


def main() -> None:
    profiles = {"cpu": {"backend": "local", "cpu_slots": 4}}
    with tempfile.TemporaryDirectory() as scratch, Rig(Path(scratch), profiles):
        for way in sys.argv[1:] or WAYS:
            print(f"{way}: {json.dumps(measure(WAYS[way]))}", flush=True)


if __name__ == "__main__":
    main()
