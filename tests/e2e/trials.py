"""What the end-to-end tests train. Every trial imports this, so it stays light."""

import functools
import json
import os
import random
import signal
import time

import jupyter_gpufarm as gf


def train(lr, width, seed):
    for epoch in range(3):
        print("epoch", epoch)
        gf.report(loss=lr / (epoch + 1), step=epoch)
    with open("model.txt", "w") as file:
        file.write(f"seed {seed}")
    return {"score": lr * sum(width) + random.random(), "pred": [1, 2, 3]}


def echo(x):
    return x


def describe(x):
    return {"text": repr(x), "size": len(repr(x))}


def stamp(a, b, c=0):
    return time.time()


def misbehave(how):
    if how == "abort":
        os.abort()
    if how == "raise":
        raise ValueError("no good")
    return float("nan") if how == "nan" else 1


def slowly_fail(seed):
    """Later seeds take longer, so that the first three end before the queue is empty."""
    time.sleep(0.5 * (seed >= 3))
    raise ValueError(f"bad batch {seed}")


def succeed_at(attempt):
    assert gf.trial().attempt >= attempt
    return 1


def return_early_at_sigterm():
    stop = []
    signal.signal(signal.SIGTERM, lambda *_: stop.append(True))
    while not stop:
        time.sleep(0.02)
    return 0.5


def held(hold, x):
    """Reports and prints on both sides of the gate, and leaves a file."""
    gf.report(x=x, step=0)
    print("before")
    hold(x)
    gf.report(x=x, step=1)
    print("after")
    (gf.trial().output_dir / "x.txt").write_text(str(x))
    return x


def stubborn(hold, x):
    if x:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if os.fork() == 0:
            os.setsid()
            if os.fork():
                os._exit(0)
        hold()


def leak():
    print(os.environ["MY_TOKEN"])
    raise RuntimeError(f"token {os.environ['MY_TOKEN']} and {os.environ['PLAIN']}")


def resumable(hold, epochs=10):
    """Saves after each epoch, and waits at the gate with the number of its attempt."""
    state = gf.trial().checkpoint_dir / "epoch"
    first = int(state.read_text()) + 1 if state.exists() else 0
    gf.report(step=first, attempt=gf.trial().attempt)
    state.write_text(str(first))
    hold(gf.trial().attempt)
    return first


def save_at_sigterm(hold):
    state = gf.trial().checkpoint_dir / "state"
    if state.exists():
        return {"state": state.read_text()}

    def save(*_):
        state.write_text("saved at the end")
        raise SystemExit

    signal.signal(signal.SIGTERM, save)
    hold()


def half_write(hold):
    state = gf.trial().checkpoint_dir / "state"
    if state.exists():
        return {"state": state.read_text()}
    state.write_text("good")
    hold("first")
    with open(state, "w", buffering=1) as file:
        file.write("half\n")
        gf.report(step=0, half=1)
        hold()


def big_file(megabytes):
    with open("big.bin", "wb") as file:
        for index in range(megabytes):
            file.write(index.to_bytes(4) * (1 << 18))
    return megabytes


def _pause(hurry):
    if not os.path.exists(hurry):
        time.sleep(0.25)


def pause_in(folder):
    """A `pause` for `epochs`, which lasts until that folder has the file `hurry`."""
    return functools.partial(_pause, f"{folder}/hurry")


def gain(lr, seed, epoch):
    return lr * random.Random(f"{seed}/{epoch}").random()


def files_of(total, pieces):
    return {"total.txt": repr(total), **{f"{n}.txt": repr(total + n) * 500 for n in range(pieces)}}


def epochs(lr, seed, count, begin, pause, pieces=0):
    """Deterministic, and resumes from its checkpoint."""
    begin()
    state = gf.trial().checkpoint_dir / "state"
    first, total = map(float, state.read_text().split()) if state.exists() else (0, 0.0)
    for epoch in range(int(first), count):
        total += gain(lr, seed, epoch)
        gf.report(step=epoch, total=total)
        state.write_text(f"{epoch + 1} {total!r}")
        pause()
    for name, text in files_of(total, pieces).items():
        (gf.trial().output_dir / name).write_text(text)
    return {"score": total, "pid": os.getpid()}


def page():
    with open("page.html", "w") as file:
        file.write("<script>alert(1)</script>")
    return float("nan")


def visible(hold):
    hold()
    return {"visible": os.environ["CUDA_VISIBLE_DEVICES"], "ids": ",".join(gf.trial().devices)}


def flood(hold, name):
    for step in range(70_000):
        gf.report(**{name: step})
        if step % 10_000 == 0:
            gf.report(epoch=step // 10_000)
    for _ in range(400):
        print("x" * (1 << 20))
    print("the end")
    hold()


def overfits(width, fold, hold=None):
    """The wide model is best at its second epoch, and worst at its last."""
    for epoch, loss in enumerate([5, 1, 9] if width == 64 else [5, 4, 3]):
        gf.report(val_loss=loss + fold / width, test_loss=10 * loss, step=epoch)
        print(f"epoch {epoch} f1: {1 / loss:.3f} took {width}ms")
    with open("scores.json", "w") as file:
        json.dump({"test": {"bias": fold - width}}, file)
    if hold and fold == 2:
        hold()
