import io

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from tensorboard.util.tensor_util import make_tensor_proto

from jupyter_gpufarm.capture.programs.kinds import Command, Script
from jupyter_gpufarm.remote.programs.metrics import tfevents
from tests.remote.bench import TORCH, until


def curves(attempt):
    assert attempt.outcome.error is None, attempt.log
    found = {}
    for step, _, metrics in attempt.reports:
        for name, value in metrics.items():
            found.setdefault(name, []).append((step, value))
    return found


def steps(attempt):
    return {name: [step for step, _ in points] for name, points in curves(attempt).items()}


def event_file(*events):
    file = io.BytesIO()
    for step, value in events:
        RecordWriter(file).write(Event(step=step, summary={"value": [value]}).SerializeToString())
    return file.getvalue()


def loss(value):
    return Summary.Value(tag="loss", simple_value=value)


def test_patterns_give_curves(project):
    text = r"loss 0.5,\rloss \033[1m1e-2\033[0m\nepoch 7 acc 97%%\nsize big\nloss nan"
    patterns = {
        "loss": r"loss (\S+)",
        "acc": r"epoch (?P<step>\d+) acc (\S+)",
        "size": r"size (\S+)",
        "f1": r"f1 (\S+)",
    }
    attempt = project.run(Command(("printf", text)), metrics=patterns)
    assert curves(attempt) == {
        "loss": [(0, 0.5), (1, 0.01), (2, {"$float": "nan"})],
        "acc": [(7, 97)],
    }
    not_a_number, never = attempt.outcome.warnings
    assert "'size' caught 'big'" in not_a_number
    assert "'f1' matched no line" in never


def test_a_match_is_reported_while_the_trial_runs(project):
    script = Script(project.write("train.py", "import signal; print('loss 1'); signal.pause()"))
    attempt = project.start(script, metrics={"loss": r"loss (\S+)"})
    until(lambda: attempt.folder.reports.exists() and attempt.reports)
    assert not attempt.process.ended.done()
    assert attempt.reports[0][2] == {"loss": 1}
    attempt.terminate(0)


def test_patterns_leave_a_functions_own_reports_alone(bench):
    source = """
        import jupyter_gpufarm as gf
        for n in range(2):
            gf.report(loss=n)
            print(f"loss 9 acc {n}")
    """
    program = {"run": "function", "patterns": {"loss": r"loss (\d)", "acc": r"acc (\d)"}}
    points = [(0, 0), (1, 1)]
    assert curves(bench.run(source, program=program)) == {"loss": points, "acc": points}


def test_scalars_are_read_in_each_form_that_tensorboard_has():
    tensors = [make_tensor_proto(0.1), make_tensor_proto(0.2, "float64"), make_tensor_proto([1.0])]
    values = [loss(0.3), loss(0), *(Summary.Value(tag="t", tensor=each) for each in tensors)]
    data = event_file(*enumerate(values))
    found = [tfevents.scalars(record) for record in tfevents.records(io.BytesIO(data), len(data))]
    assert found == [[(0, "loss", 0.3)], [(1, "loss", 0)], [(2, "t", 0.1)], [(3, "t", 0.2)], []]


def test_an_unfinished_record_is_read_once_it_is_whole():
    data = event_file((1, loss(1)), (2, loss(2)))
    for size in range(len(data)):
        file = io.BytesIO(data)
        records = [*tfevents.records(file, size), *tfevents.records(file, len(data))]
        assert [tfevents.scalars(record)[0][0] for record in records] == [1, 2]


@pytest.mark.parametrize("record", [b"\xff" * 30, b"\x2a\x05\x0a", b"\x28\x01", b"\x0b"])
def test_a_damaged_record_has_no_scalars(record):
    assert tfevents.scalars(record) == []


def test_runs_stay_apart_and_shipped_events_are_not_news(project):
    project.write("a", event_file((5, loss(1))))
    project.write("b", event_file((5, loss(2))))
    project.write("old/events.out.tfevents.0", event_file((1, loss(9))))
    script = (
        'mkdir -p train "$1/validation"; cp a train/x.tfevents; cp b "$1/validation/x.tfevents"'
    )
    attempt = project.run(Command(("sh", "-c", script, "sh", "{@output_dir}")), include=["old"])
    assert curves(attempt) == {"train/loss": [(5, 1)], "validation/loss": [(5, 2)]}


def test_a_writer_that_is_never_closed_loses_nothing(project):
    source = """
        from torch.utils.tensorboard import SummaryWriter
        writer = SummaryWriter()
        writer.add_scalars("acc", {"train": 0.9, "test": 0.8}, 3)
        writer.add_text("note", "words")
        for step in range(50):
            writer.add_scalar("Loss/train", 0.1, step)
    """
    assert curves(project.run(Script(project.write("train.py", source)), runtime=TORCH)) == {
        "Loss/train": [(step, 0.1) for step in range(50)],
        "acc_train": [(3, 0.9)],
        "acc_test": [(3, 0.8)],
    }


def test_keras_fits_are_reported_around_what_the_code_reports(project):
    source = """
        import keras, numpy, jupyter_gpufarm as gf
        x = numpy.ones((4, 1))
        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
        model.compile("sgd", "mse", metrics=["mae"])
        own = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: gf.report(loss=-1))
        model.fit(x, x, epochs=2, validation_data=(x, x), callbacks=[own], verbose=0)
        model.fit(x, x, epochs=1, validation_data=(x, x), verbose=0)
        gf.report(
            mae=float(-2),
        )
    """
    attempt = project.run(Script(project.write("train.py", source)), runtime=TORCH)
    assert steps(attempt) == {
        "loss": [0, 1],
        "mae": [2],
        "val_loss": [0, 1, 2],
        "val_mae": [0, 1, 2],
    }
    assert {value for name in ("loss", "mae") for _, value in curves(attempt)[name]} == {-1, -2}


def test_a_lightning_fit_is_reported_once_an_epoch_despite_its_logger(project):
    source = """
        import lightning, torch
        class Net(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(1, 1)
            def training_step(self, batch):
                self.log("train_epoch", float(self.current_epoch))
                return self.layer(batch).sum()
            def on_train_epoch_end(self):
                self.log("late", float(self.current_epoch))
                self.logger.experiment.add_scalar("only_logged", 1, self.global_step)
            def validation_step(self, batch):
                self.log("val_epoch", float(self.current_epoch))
            def test_step(self, batch):
                self.log("test_score", 0.5)
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), 0.1)
        data = torch.utils.data.DataLoader(torch.ones(3, 1))
        trainer = lightning.Trainer(max_epochs=4, check_val_every_n_epoch=2, log_every_n_steps=1)
        trainer.fit(net := Net(), data, data)
        trainer.test(net, data)
    """
    found = curves(project.run(Script(project.write("train.py", source)), runtime=TORCH))
    assert found["train_epoch"] == found["late"] == [(n, n) for n in range(4)]
    assert found["val_epoch"] == [(1, 1), (3, 3)]
    assert found["test_score"] == [(4, 0.5)]
    assert found["only_logged"] == [(step, 1) for step in (3, 6, 9, 12)]
    assert "hp_metric" not in found


@pytest.mark.parametrize("start", ["import wave", "os.system('true')"])
def test_a_functions_events_are_read_while_it_runs(bench, start):
    source = f"""
        import os, signal
        {start}
        with open("events.out.tfevents.1", "wb") as file:
            file.write({event_file((3, loss(0.5)))!r})
        signal.pause()
    """
    attempt = bench.start(source)
    until(lambda: attempt.folder.reports.exists() and attempt.reports)
    assert not attempt.process.ended.done()
    assert attempt.reports[0][::2] == [3, {"loss": 0.5}]
    attempt.terminate(0)
