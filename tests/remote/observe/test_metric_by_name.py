import pytest

from jupyter_gpufarm.capture.programs.kinds import Command, Script
from jupyter_gpufarm.remote.programs.metrics import folds, printed
from tests.remote.bench import TORCH, until
from tests.remote.programs.test_metrics import curves
from tests.standins.other_python import find_python

TWO_SPLITS = "Train Epoch: 1 Loss: 2.3\nValidation results - Avg loss: 1.8"


def run(project, source, metric="accuracy", **options):
    return project.ranked_by(metric).run(Script(project.write("train.py", source)), **options)


def result(attempt, name="accuracy"):
    """As the server works it out: a value of the outcome, or else the last that was reported."""
    value = attempt.metrics[name] if name in attempt.metrics else curves(attempt)[name][-1][1]
    return value, attempt.outcome.evidence["source"]["kind"]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("accuracy: 0.9 - val_accuracy: 0.6 - top5_accuracy: 0.99", "accuracy", 0.9),
        ("accuracy=0.9, val accuracy=0.6, val/accuracy=0.5, accuracy_std=0.1", "accuracy", 0.9),
        ("Epoch 3 | Accuracy : 91.5%", "accuracy", 91.5),
        ("Test set: Average loss: 0.03, Accuracy: 9876/10000 (99%)", "accuracy", 0.9876),
        ("{'loss': '1.5e-03', 'eval_loss': 2}", "loss", 0.0015),
        ("loss: tensor(0.25, grad_fn=<MseLossBackward0>)", "loss", 0.25),
        ("loss=np.float64(-1,234.5)", "loss", -1234.5),
        ("epoch 2 loss 0.5.", "loss", 0.5),
        ("loss 7\nloss: 0.5\nloss 8", "loss", 0.5),
        ("\x1b[1mVal Loss\x1b[0m: 0.5\rval_loss: 0.4\r", "val_loss", 0.4),
        ("step=9, episodic_return=[-15.5]", "episodic_return", -15.5),
        ("loss: [0.5, 0.4]", "loss", None),
        (TWO_SPLITS, "loss", None),
        (TWO_SPLITS, "val_loss", 1.8),
        (TWO_SPLITS, "train_loss", 2.3),
        ("train loss 0.3, val loss 0.4, train_loss: 9", "val_loss", 0.4),
        ("Test accuracy: 0.8", "accuracy", 0.8),
        ("train accuracy: 0.9, test accuracy: 0.8", "test_accuracy", 0.8),
        ("train accuracy: 0.9, test accuracy: 0.8", "accuracy", None),
        ("val_accuracy: 0.6 top-5-accuracy: 1 model.accuracy: 1", "accuracy", None),
        ("time: 12:30:01, time: 2026-01-02, time: 1.2.3, time: 3rd", "time", None),
    ],
)
def test_a_printed_number_is_found_by_its_whole_name(tmp_path, text, name, expected):
    (tmp_path / "log").write_text(text)
    lines = printed.Printed(name, str(tmp_path / "log"))
    lines.read(final=True)
    label = lines.label()
    assert (label and lines.series[label][-1].value) == expected


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import jupyter_gpufarm as gf; gf.report(accuracy=0.75); print('accuracy: 0.75')", "code"),
        ("accuracy = 0.75; print(f'accuracy: {accuracy:.0%}')", "variable"),
        ("def accuracy(): pass\nprint('accuracy: 0.5'); print('accuracy: 0.75')", "printed"),
        ("""open('r.json', 'w').write('{"test": {"accuracy": 0.75}}')""", "json"),
        ("""open('../r.jsonl', 'w').write('{"accuracy": 0.5}\\n{"accuracy": 0.75}\\n')""", "json"),
    ],
)
def test_each_source_gives_the_metric_and_an_echo_is_no_disagreement(project, source, kind):
    attempt = run(project, source)
    assert result(attempt) == (0.75, kind)
    assert "disagreeing" not in attempt.outcome.evidence


def test_sources_that_disagree_are_named(project):
    source = """
        accuracy = 0.754
        print("accuracy: 0.70")
        open("scores.json", "w").write('{"accuracy": 0.5}')
    """
    attempt = run(project, source)
    assert result(attempt) == (0.754, "variable")
    assert attempt.outcome.evidence["disagreeing"] == [
        {"kind": "printed", "value": 0.7},
        {"kind": "json", "value": 0.5, "detail": "scores.json"},
    ]


def test_a_test_score_after_the_curve_is_named_beside_it(project):
    attempt = run(project, "print('accuracy: 0.5\\naccuracy: 0.9\\nTest accuracy: 0.7')")
    assert result(attempt) == (0.9, "printed")
    (other,) = attempt.outcome.evidence["disagreeing"]
    assert other == {"kind": "printed", "value": 0.7, "detail": "test"}


def test_a_trial_without_the_metric_lists_the_names_that_it_has(project):
    project.write("old.json", '{"accuracy": 1}')
    source = "score = 0.5; print('val_accuracy: 0.6, Test loss = 2')"
    attempt = run(project, source, include=["old.json"])
    assert attempt.metrics == {}
    assert attempt.outcome.evidence["names"] == ["val_accuracy", "test_loss", "score"]


def test_a_printed_curve_grows_while_the_trial_runs(project):
    script = Script(project.write("train.py", "import signal; print('loss: 1'); signal.pause()"))
    attempt = project.ranked_by("loss").start(script)
    until(lambda: attempt.folder.reports.exists() and attempt.reports)
    assert attempt.reports[0][::2] == [0, {"loss": 1}]
    attempt.terminate(0)


def test_what_a_function_returns_leaves_its_prints_alone(bench):
    attempt = bench.run("print('loss: 3'); return {'loss': 1}", metric="loss")
    assert (attempt.metrics, attempt.outcome.evidence) == ({"loss": 1}, {})
    assert not attempt.folder.reports.exists()


def test_a_commands_python_is_watched_too(project):
    source = """
        import wandb
        wandb.init()
        for epoch in range(3):
            wandb.log({"accuracy": epoch / 4, "val": {"loss": 1}, "note": "text"})
        wandb.summary["best"] = 7
        accuracy = 0.1
    """
    project.write("train.py", source)
    command = Command(("sh", "-c", "python train.py"))
    attempt = project.ranked_by("accuracy").run(command, runtime=TORCH)
    assert result(attempt) == (0.5, "wandb")
    assert curves(attempt) == {
        "accuracy": [(0, 0), (1, 0.25), (2, 0.5)],
        "val.loss": [(0, 1), (1, 1), (2, 1)],
    }
    assert attempt.metrics == {"best": 7}
    assert attempt.outcome.evidence["disagreeing"] == [{"kind": "variable", "value": 0.1}]


def test_a_command_is_watched_in_an_older_python(project):
    project.write("train.py", "accuracy = 0.1")
    command = Command((str(find_python(["3.10"])), "train.py"))
    assert result(project.ranked_by("accuracy").run(command)) == (0.1, "variable")


def test_a_disabled_wandb_run_still_gives_its_metric(project):
    source = "import wandb; wandb.init(mode='disabled').log({'accuracy': 0.5}, step=3)"
    assert curves(run(project, source, runtime=TORCH)) == {"accuracy": [(3, 0.5)]}


def test_mlflows_metrics_are_curves(project):
    source = """
        import mlflow
        mlflow.set_tracking_uri("sqlite:///runs.db")
        mlflow.log_metric("accuracy", 0.5)
        mlflow.log_metric("accuracy", 0.75)
        mlflow.log_metrics({"loss": 2}, step=10)
    """
    attempt = run(project, source, runtime=TORCH)
    assert result(attempt) == (0.75, "mlflow")
    assert curves(attempt) == {"accuracy": [(0, 0.5), (1, 0.75)], "loss": [(10, 2)]}


def test_the_trainer_has_the_trials_seed_and_its_best_checkpoint_ranks(project):
    source = """
        import torch, transformers
        class Net(torch.nn.Linear):
            def forward(self, x, labels):
                return {"loss": super().forward(x).sum(), "logits": x}
        rows, scores = [{"x": torch.ones(1), "labels": 0}], iter([0.25, 0.75, 0.5])
        options = transformers.TrainingArguments(
            "out", eval_strategy="epoch", save_strategy="epoch", num_train_epochs=3,
            load_best_model_at_end=True, metric_for_best_model="accuracy",
        )
        transformers.Trainer(
            Net(1, 1), options, train_dataset=rows, eval_dataset=rows,
            compute_metrics=lambda _: {"accuracy": next(scores)},
        ).train()
        print("seeds", torch.initial_seed(), transformers.Seq2SeqTrainingArguments("out").seed)
    """
    attempt = run(project, source, seed=7, runtime=TORCH)
    assert result(attempt) == (0.75, "trainer")
    assert attempt.metrics["eval_accuracy"] == 0.75
    assert curves(attempt)["eval_accuracy"] == [(1, 0.25), (2, 0.75), (3, 0.5)]
    assert "seeds 7 7" in attempt.log
    assert not attempt.outcome.evidence.keys() & {"seeds", "written", "disagreeing", "last_of"}


def test_keras_ranks_by_the_restored_epoch_and_counts_its_models(project):
    source = """
        import keras, numpy
        x = numpy.ones((4, 1), "float32")
        for fold in range(2):
            layer = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
            model = keras.Sequential([keras.Input((1,)), layer])
            model.compile(keras.optimizers.SGD(0.25), "mse")
            model.fit(x, 0 * x, verbose=0)
            stop = keras.callbacks.EarlyStopping(patience=2, restore_best_weights=True)
            model.fit(x, 2 * x, validation_data=(x, x), epochs=8, callbacks=[stop])
    """
    attempt = run(project, source, "val_loss", runtime=TORCH)
    assert result(attempt, "val_loss") == (0, "keras")
    assert curves(attempt)["val_loss"][-1][1] > 0.5
    assert not attempt.outcome.evidence.keys() & {"seeds", "written", "disagreeing"}
    assert attempt.outcome.evidence["last_of"] == 2


FOLDS = """
    import torch, jupyter_gpufarm as gf
    model = torch.nn.Linear(1, 1)
    for score in (0.25, 0.5, 0.9):
        {model}
        torch.optim.SGD(model.parameters(), 0.1)
        {say}
    {end}
"""
NEW, PRINT = "model = torch.nn.Linear(1, 1)", "print('accuracy:', score)"


@pytest.mark.parametrize(
    ("model", "say", "end", "last_of"),
    [
        (NEW, PRINT, "", 3),
        (NEW, "gf.report(accuracy=score)", "", 3),
        (NEW, PRINT, "print('accuracy: 0.55')", None),
        (NEW, PRINT, "accuracy = 0.55", None),
        ("pass", PRINT, "", None),
    ],
    ids=["printed", "reported", "mean-printed", "mean-in-a-variable", "one-model-in-phases"],
)
def test_a_result_of_only_the_last_model_is_noticed(project, model, say, end, last_of):
    attempt = run(project, FOLDS.format(model=model, say=say, end=end), runtime=TORCH)
    assert attempt.outcome.evidence.get("last_of") == last_of, attempt.log


@pytest.mark.parametrize(("scoring", "last_of"), [("", 3), ("cross_val_score", None)])
def test_a_loop_over_scikit_learn_fits_is_noticed(project, scoring, last_of):
    source = f"""
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        x, y = [[1], [2], [3], [4]], [1, 2, 3, 4]
        for accuracy in (0.25, 0.5, 0.9):
            {"cross_val_score(Ridge(), x, y, cv=2)" if scoring else "Ridge().fit(x, y)"}
            print("accuracy:", accuracy)
    """
    assert run(project, source).outcome.evidence.get("last_of") == last_of


def test_steps_that_start_again_are_another_model(bench):
    source = """
        import jupyter_gpufarm as gf
        for fold in range(3):
            for epoch in range(2):
                gf.report(loss=fold**2 + epoch / 10, step=epoch)
    """
    assert bench.run(source, metric="loss").outcome.evidence["last_of"] == 3


def test_two_networks_that_train_together_are_not_folds():
    assert folds.count([(10, 0.5), (20, 0.4)], starts=[0, 0], final=None) == 0


@pytest.mark.parametrize(
    ("line", "pattern", "warned"),
    [
        ("accuracy: 0.9 - val_accuracy: 0.6", r"accuracy: (\S+)", "'accuracy', 'val_accuracy'"),
        ("train loss 1\\nval loss 2", r"loss (\S+)", "'train loss', 'val loss'"),
        ("accuracy: 0.9 - val_accuracy: 0.6", r"\baccuracy: (\S+)", None),
    ],
)
def test_a_pattern_that_matches_two_metrics_is_warned_of(project, line, pattern, warned):
    warnings = project.run(Command(("printf", line)), metrics={"m": pattern}).outcome.warnings
    assert [warned in text for text in warnings] == [True] * bool(warned)
