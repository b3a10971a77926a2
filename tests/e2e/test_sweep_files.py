"""Sweep files of every kind, run to their results."""

import textwrap
import uuid

import fsspec
import pytest

import jupyter_gpufarm as gf
from tests.standins.s3 import s3_endpoint

SCRIPT = """
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float)
    parser.add_argument("--width", type=int, default=1)
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--seed", type=int, default=99)
    args = parser.parse_args()
    print(f"score: {args.lr * args.width + args.offset + args.seed}")
"""
SCORE = {"score": r"score: (\S+)"}
MODEL = """
    import os, sys
    from pathlib import Path

    from tensorboard.summary import Writer

    import arithmetic

    writer = Writer(os.path.join(os.environ["JOB_STATE_DIR"], "logs/tb"))
    writer.add_scalar("total", arithmetic.total(Path(sys.argv[1]).read_text()), step=0)
    writer.close()
    assert os.getcwd() == os.environ["MODEL_DIR"]
    assert all(os.path.isdir(os.environ[name]) for name in ("LOG_DIR", "CHECKPOINT_DIR"))
"""
MANIFEST = """
    name: sums
    gpus: 1
    learners: 1
    data_stores:
      - id: store
        training_data:
          container: inputs
        training_results:
          container: results
        connection:
          auth_url: ENDPOINT
          user_name: someone
          password: hunter2hunter2
    framework:
      name: pytorch
      command: >
        python3 model.py
          ${DATA_DIR}/part/numbers.txt &&
        echo "$GPU_COUNT $LEARNER_ID/$NUM_LEARNERS $TRAINING_ID" > $RESULT_DIR/job.txt;
        echo "secret: $FFDL_PASSWORD"
    evaluation_metrics:
      type: tensorboard
      in: "$JOB_STATE_DIR/logs/tb"
"""


@pytest.fixture
def write(cpu_farm, tmp_path, monkeypatch):
    """Writes into a folder under the working one, so that paths must start at the sweep file."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    write("train.py", SCRIPT)
    write("model.py", MODEL)
    write("arithmetic.py", "def total(text): return sum(map(float, text.split()))")
    return write


@pytest.fixture
def s3(cpu_farm):
    with s3_endpoint() as url:
        options = {"endpoint_url": url, "key": "a", "secret": "b"}
        yield url, fsspec.filesystem("s3", **options, skip_instance_cache=True)


def scores(sweep):
    return sorted(sweep.wait(120).to_pandas()["score"])


def test_our_file_runs_and_its_where_holds_for_what_is_added(write, capsys):
    path = write(
        "sweep.yaml",
        r"""
        script: train.py
        args: [--offset, 100]
        name: ours
        grid:
          lr: [1e0, 2e0]
          width: range(1,3)
        where: lr <= width
        metrics: {score: '\bscore: (\S+)'}
        maximize: score
        """,
    )
    sweep = gf.launch("project/sweep.yaml")
    assert "Shipped: train.py (" in "".join(capsys.readouterr())
    assert scores(sweep) == [101, 102, 104]
    assert sweep.best() == {"lr": 2.0, "width": 2}
    assert gf.launch(path).path == sweep.path
    assert scores(sweep.extend({"lr": [3.0], "width": [3]})) == [101, 102, 103, 104, 106, 109]


def test_a_spreadsheets_table_and_a_function_as_where(write):
    table = write("runs.csv", "\ufeffRuns;\r\nLR;Width\r\n0,5;2\r\n;\r\n0,25;8\r\n9;9\r\n")

    def train(lr, width, model):
        return {"score": lr * width + model["depth"]}

    def fixed(lr, width):
        return train(lr, width, {"depth": 0})

    assert scores(gf.launch(fixed, table, where=lambda lr: lr < 1)) == [1, 2]
    assert scores(gf.launch(train, {"lr": 1, "width": 1, "model.depth": [1, 2]})) == [2, 3]


@pytest.mark.parametrize(
    "command", ["", "command: ['${env}', '${interpreter}', '${program}', '${args_no_equals}']"]
)
def test_a_wandb_sweep_runs(write, command):
    path = write(
        "wandb.yaml",
        f"""
        program: train.py
        method: grid
        metric: {{name: score}}
        parameters:
          lr: {{values: [0.5, 1e0]}}
          width: {{value: 2}}
          seed: {{values: [10]}}
        {command}
        """,
    )
    sweep = gf.launch(path, metrics=SCORE)
    assert scores(sweep) == [11, 12]
    assert sweep.best()["lr"] == 0.5


def test_a_random_search_with_no_metric_runs(write):
    text = "program: train.py\nmethod: random\nrun_cap: 3\nparameters: {lr: {min: 0.1, max: 0.9}}"
    table = gf.launch(write("wandb.yaml", text), metrics=SCORE).wait(120).to_pandas()
    assert list(table["score"]) == list(table["lr"])
    assert table["lr"].nunique() == 3


def test_a_variable_and_a_pattern_are_read_together(write):
    path = write("both.py", "lr = 1\ndouble = 2 * lr\nprint('score:', 3 * lr)")
    [trial] = gf.launch(path, {"lr": 2}, metrics=["double", SCORE]).wait(120).trials()
    assert trial.metrics == {"double": 4, "score": 6}


@pytest.mark.parametrize("kind", ["function", "script", "argparse", "hydra"])
def test_the_keys_of_a_dict_arrive_with_their_types(write, kind):
    write("app.yaml", "weights: null")
    code = {
        "function": lambda weights: print("score:", weights[1]),
        "script": write("fit.py", "weights = {}\nprint('score:', weights[1])"),
        "argparse": write(
            "parses.py",
            """
            import argparse, ast
            parser = argparse.ArgumentParser()
            parser.add_argument("--weights", type=ast.literal_eval)
            print("score:", parser.parse_args().weights[1])
            """,
        ),
        "hydra": write(
            "app.py",
            """
            import hydra
            @hydra.main(config_path=".", config_name="app", version_base=None)
            def main(cfg):
                print("score:", cfg.weights[1])
            main()
            """,
        ),
    }[kind]
    sweep = gf.launch(code, {"weights": [{0: 1, 1: 5}]}, metrics=SCORE, maximize="score")
    assert scores(sweep.extend({"weights": [{0: 1, 1: 5}, {0: 1, 1: 9}]})) == [5, 9]
    assert gf.get(sweep.name).best() == {"weights": {0: 1, 1: 9}}
    assert len(sweep.trials(weights={0: 1, 1: 5})) == 1


def test_a_manifest_runs_in_model_files_on_a_mounted_volume(write, tmp_path):
    write("model-files/model.py", MODEL)
    write("model-files/arithmetic.py", "def total(text): return len(text)")
    (tmp_path / "project/model.py").unlink()
    write("../volume/inputs/numbers.txt", "1234")
    write("../volume/results/earlier.txt", "")
    manifest = f"""
        gpus: 1
        framework: {{command: python model.py $DATA_DIR/numbers.txt}}
        data_stores:
          - type: mount_volume
            training_data: {{container: inputs}}
            training_results: {{container: results}}
            connection: {{type: host_mount, name: host-mount, path: {tmp_path}/volume}}
        """
    (trial,) = gf.launch(write("manifest.yml", manifest)).wait(120).trials()
    assert trial.metrics["total"] == 4
    assert len(list(tmp_path.glob(f"volume/results/{trial.id}-*/logs/tb/*"))) == 1


@pytest.mark.filterwarnings("error::jupyter_gpufarm.errors.GpuFarmWarning")
def test_a_manifest_runs_on_a_folder(write):
    write("inputs/part/numbers.txt", "1 2 3")
    results = write("results/earlier.txt", "").parent
    path = write("manifest.yml", MANIFEST.replace("ENDPOINT", "http://127.0.0.1:9"))
    (trial,) = gf.launch(path).wait(120).trials()
    assert trial.metrics["total"] == 6
    job = trial.outputs()["job.txt"].read_text()
    assert job.startswith(f"1.000000 1/1 {trial.id}")
    assert (results / job.split()[-1] / "job.txt").read_text() == job


@pytest.mark.parametrize(
    ("command", "cause"), [("exit 3", "status 3"), ("kill -SEGV $$", "segmentation")]
)
def test_a_manifests_command_fails_as_itself(write, command, cause):
    sweep = gf.launch(write("manifest.yml", f"gpus: 1\nframework:\n  command: {command}"))
    with pytest.raises(gf.GpuFarmError, match=cause):
        sweep.wait(120)


def test_a_manifest_runs_on_buckets_and_its_password_is_written_nowhere(
    write, s3, cpu_farm, capsys
):
    (url, store), password = s3, uuid.uuid4().hex
    store.mkdir("inputs")
    store.mkdir("results")
    store.pipe("inputs/part/numbers.txt", b"4 5")
    path = write(
        "manifest.yml", MANIFEST.replace("ENDPOINT", url).replace("hunter2hunter2", password)
    )
    (trial,) = gf.launch(path, include=path.parent).wait(120).trials()

    assert trial.metrics["total"] == 9
    assert "secret: " in trial.logs()
    store.invalidate_cache()
    stored = store.cat(store.find("results"))
    job = trial.outputs()["job.txt"].read_text()
    assert stored[f"results/{job.split()[-1]}/job.txt"] == job.encode()
    written = [file.read_bytes() for file in cpu_farm.home.rglob("*") if file.is_file()]
    assert not any(password.encode() in data for data in [*written, *stored.values()])
    assert password not in "".join(capsys.readouterr())


@pytest.mark.parametrize(("there", "absent"), [("results", "inputs"), ("inputs", "results")])
def test_a_bucket_that_is_not_there_is_named(write, s3, there, absent):
    url, store = s3
    store.mkdir(there)
    sweep = gf.launch(write("manifest.yml", MANIFEST.replace("ENDPOINT", url)))
    with pytest.raises(gf.GpuFarmError, match=f"s3://{absent} cannot"):
        sweep.wait(120)
