"""Make the benchmark's farm in the given folder: 64 stand-in GPUs, and a sweep that is nearly over.

`gpus` prints the environment that shows the GPUs. `sweep` needs the server to be running. It
launches 10,000 trials, and stores a paused copy in which the first 9,000 are done. Their records
are made up, since to run them would take minutes. The other 1,000 are real.
"""

import json
import os
import random
import sys
import time
from pathlib import Path

import jupyter_gpufarm as gf
from jupyter_gpufarm.store.sweep_folder import SweepFolder
from tests.standins.gpus import StandInGpus

GPUS, DONE, STEPS = 64, 9000, 30
GRID = {"lr": [10 ** (-5 + index / 10) for index in range(40)], "width": range(8, 408, 8)}


def score(lr, width, seed):
    return lr**0.1 + width / 2000 + random.Random(f"{lr}{width}{seed}").gauss(0, 0.02)


def train(lr, width, seed):
    """The page tells the age of a report from `clock`. The best configuration outlasts the run."""
    steps = 10**6 if (lr, width) == (GRID["lr"][0], 8) else random.Random().randint(20, 60)
    for step in range(steps):
        gf.report(clock=1000 + round(1000 * time.time()) % 900_000, loss=1 / (1 + step), step=step)
        time.sleep(0.1 if steps > 60 else 0.5)
    return {"score": score(lr, width, seed)}


def gpus(folder: Path) -> None:
    made = StandInGpus(folder / "gpus", GPUS)
    print(json.dumps(made.env))


def sweep(folder: Path) -> None:
    os.environ["GPUFARM_HOME"] = str(folder / "gpufarm")
    model = gf.launch(train, GRID, seeds=5, maximize="score", name="model")
    model.cancel()
    draft, uuids = (
        folder / "large",
        [path.read_text().strip() for path in folder.glob("gpus/*/uuid")],
    )
    (draft / "snapshot").mkdir(parents=True)
    for path in [Path(model.path, "spec.json"), *Path(model.path).glob("snapshot/*")]:
        (draft / path.relative_to(model.path)).write_bytes(path.read_bytes())
    stored = SweepFolder(draft)
    large, records, began = stored.load(), [], time.time() - 20 * (DONE // GPUS + 1)
    # All but the last seed of every configuration, and that too of half of them.
    trials = sorted(large.trials.values(), key=lambda t: (t.seed, -t.config))[:DONE]
    for number, trial in enumerate(trials):
        about = {"trial": trial.id, "attempt": 1, "t": began + 20 * (number // GPUS)}
        place = {"cluster": "earlier", "worker": "w", "devices": [uuids[number % GPUS]]}
        value = score(seed=trial.seed, **large.configs[trial.config])
        result = {
            "seconds": 19.5,
            "duration": 19.5,
            "metrics": {"score": value + 1 * (trial.config == 0)},
        }
        records += [
            {"type": "start", **about, **place},
            {"type": "end", **about, "outcome": "done", "state": "done", **result},
        ]
        if trial.config < 3 or trial.config >= len(large.configs) - 8:
            rows = [
                [step, about["t"], {"clock": 0, "loss": 1 / (1 + step)}] for step in range(STEPS)
            ]
            text = "".join(json.dumps(row) + "\n" for row in rows)
            files = stored.trial(trial.id)
            files.write(files.stream(1, "reports"), 0, text.encode())
    stored.append([*records, {"type": "intent", "intent": "paused", "t": time.time()}], epoch=1)
    draft.rename(Path(model.path).with_name("large"))


if __name__ == "__main__":
    {"gpus": gpus, "sweep": sweep}[sys.argv[1]](Path(sys.argv[2]))
