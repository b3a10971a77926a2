import base64
import io
import json
import os
import zipfile
from pathlib import Path

import jsonschema
import pytest
import yaml

from jupyter_gpufarm.cli.export.layout import LAUNCHERS, lay_out
from jupyter_gpufarm.cli.export.writing import _ZIP
from jupyter_gpufarm.spec.options.launch_options import Options
from tests.cli.calling import answer, gpufarm
from tests.cli.export.pods import container, export, gpus_of_pods, objects_in, replicas

TWENTY = ("--gpus-per-trial", 20, "--gpus-per-node", 8)


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUFARM_HOME", str(tmp_path / "home"))
    Path("train.py").write_text("lr = 0.1\nprint(lr)\n")


@pytest.mark.parametrize("kind", ["job", "trainjob", *LAUNCHERS])
def test_pods_add_up_to_the_total_and_fit_a_node(kind):
    for total in range(1, 70):
        for node in range(1, 17):
            split = lay_out(kind, Options(gpus_per_trial=total), node, 0).split
            assert sum(split) == total
            assert 1 <= min(split) <= max(split) <= node
            if kind not in ("pytorchjob", "tfjob"):
                assert len(set(split)) == 1
            else:
                assert len(set(split[1:])) <= 1
                assert len(split) == -(-total // node)


@pytest.mark.parametrize(
    ("kind", "pods"), [("pytorchjob", [4, 8, 8]), ("tfjob", [4, 8, 8]), ("mpijob", [4] * 5)]
)
def test_each_trial_is_a_job_of_twenty_gpus_that_is_cleaned_up(kind, pods):
    _, jobs = export("train.py", "lr=0.1,0.2", "--seeds", 2, "--as", kind, *TWENTY)
    assert [gpus_of_pods(job) for job in jobs] == [pods] * 4
    assert len({job["metadata"]["name"] for job in jobs}) == 4
    assert {job["spec"]["runPolicy"]["cleanPodPolicy"] for job in jobs} == {"Running"}


@pytest.mark.parametrize(("kind", "other"), [("job", "Service"), ("trainjob", "TrainingRuntime")])
def test_the_pods_of_a_job_are_alike_and_all_that_is_made_can_be_removed(kind, other):
    done = gpufarm("export", "train.py", "lr=0.1,0.2", "--as", kind, *TWENTY)
    config_map, shared, *jobs = objects_in(done.stdout)
    assert [gpus_of_pods(job) for job in jobs] == [[4] * 5] * 2
    assert shared["kind"] == other
    name = config_map["metadata"]["name"]
    assert [each["metadata"]["labels"] for each in (shared, *jobs)] == [{"gpufarm/sweep": name}] * 3
    assert f"delete {kind},configmap,{other.lower()} -l gpufarm/sweep={name}" in done.stderr
    assert "torchrun's variables" in done.stderr


def test_a_random_search_exports_the_trials_of_its_plan():
    args = "train.py", "lr=loguniform(1e-4,1)", "--samples=5", "--maximize=lr", "--metrics=lr"
    _, jobs = export(*args, "--search=random", "--as=tfjob")
    given = [{v["name"]: v["value"] for v in container(replicas(j)["Chief"])["env"]} for j in jobs]
    planned = answer("plan", *args, "--search=random")["trials"]
    assert [json.loads(env["GPUFARM_PARAMS"]) for env in given] == [t["params"] for t in planned]
    assert len(jobs) == 5
    assert (
        "random or sobol" in gpufarm("export", *args, "--search=tpe", "--as=tfjob", status=2).stderr
    )


def strictly(schema):
    """An API server drops a field that the schema lacks, so a typo must fail here."""
    if isinstance(schema, dict):
        closed = {"additionalProperties": False} if "properties" in schema else {}
        named = {name: strictly(part) for name, part in schema.get("properties", {}).items()}
        parts = {key: strictly(part) for key, part in schema.items() if key != "properties"}
        return closed | parts | ({"properties": named} if named else {})
    return schema


@pytest.mark.parametrize("kind", LAUNCHERS)
def test_jobs_validate_against_the_operators_schemas(shared, kind):
    crd = yaml.load((shared / f"charts/kubeflow/{kind}s.yaml").read_text(), yaml.CSafeLoader)
    [version] = crd["spec"]["versions"]
    validator = jsonschema.Draft4Validator(strictly(version["schema"]["openAPIV3Schema"]))
    more = ["--env", "A=no", "--secrets", "KEY", *["--parameter-servers", 2] * (kind == "tfjob")]
    for args in ([], [*TWENTY, *more], ["--gpus-per-trial", 16, "--gpus-per-node", 8]):
        _, [job] = export("train.py", "--as", kind, *args)
        assert job["apiVersion"] == f"{crd['spec']['group']}/{version['name']}"
        assert job["kind"] == crd["spec"]["names"]["kind"]
        validator.validate(job)
    container(replicas(job)["Worker"])["imagee"] = "typo"
    assert not validator.is_valid(job)


def test_any_name_becomes_one_that_kubernetes_takes():
    for name in ("2 Été, run_A", "学习", "x" * 80):
        _, [job] = export("train.py", "--as", "trainjob", "--name", name)
        pod = f"{job['metadata']['name']}-node-0-9999-abcde"  # the longest of any kind
        assert len(pod) <= 63
        assert pod[0].isalpha()
        assert set(pod) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")


def test_a_secret_is_named_and_never_written(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-hunter2")
    args = "train.py", "--as", "tfjob", "--secrets", "KEY"
    done = gpufarm("export", *args)
    config_map, _ = objects_in(done.stdout)
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(config_map["binaryData"]["sweep.zip"])))
    assert "hunter2" not in done.output
    assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())
    assert 'secret generic train-secrets --from-literal=KEY="$KEY"' in done.stderr

    Path("keys.txt").write_text("key: hunter2-hunter2")
    for leak in (["--include", "keys.txt"], ["lr=hunter2-hunter2"], ["--env=A=hunter2-hunter2"]):
        refused = gpufarm("export", *args, *leak, status=2)
        assert "secret KEY is in" in refused.stderr
        assert "hunter2" not in refused.output


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("train.py --as tfjob --gpus-per-trial 20", "--gpus-per-node 8"),
        ("train.py --as tfjob --launcher torch", "--as pytorchjob"),
        ("train.py --as mpijob --parameter-servers 1", "goes with --as tfjob"),
        ("train.py --as mpijob --gpus-per-trial 0", "1 or more"),
        ("train.py --as job --launcher mpi --gpus-per-trial 3 --gpus-per-node 2", "--as mpijob"),
        ("train.py --as trainjob --parameter-servers 1", "goes with --as tfjob"),
        ("train.py --as tfjob --include big.bin", "big.bin (2 MB)"),
        ("train.py --as tfjob --seeds 5001", "in parts"),
        ("train.py --as tfjob --storage $UNSET_BUCKET/x", "UNSET_BUCKET is not set"),
        ("train.py --as tfjob -o no/folder.yaml", "cannot be written"),
        ("trian.py --as tfjob", "Did you mean 'train.py'"),
        ("stored lr=1,2 --as tfjob", "'lr' cannot be given"),
    ],
)
def test_what_cannot_be_exported_is_refused(args, said):
    Path("big.bin").write_bytes(os.urandom(2_000_000))
    refused = gpufarm("export", *args.split(), status=2)
    assert said in refused.stderr
    assert not refused.stdout


def test_exports_that_differ_do_not_share_names():
    changes = [[], ["lr=1,2"], ["--storage=/kept"], ["--timeout=60"], ["--secrets=KEY"]]
    names = [export("train.py", "--as=tfjob", *more)[0]["metadata"]["name"] for more in changes * 2]
    assert len(set(names)) == len(changes)


def test_the_zip_goes_into_the_config_map_alone():
    config_map, [job] = export("train.py", "--as=tfjob", f"--name={_ZIP}", f"--env=A={_ZIP}")
    assert zipfile.is_zipfile(io.BytesIO(base64.b64decode(config_map["binaryData"]["sweep.zip"])))
    assert {"name": "A", "value": _ZIP} in container(replicas(job)["Chief"])["env"]


def test_text_that_kubernetes_would_take_for_a_number_is_quoted():
    texts = ["08", "0o17", "-.5", "1e3", "0b1"]
    given = [f"--env=V{n}={text}" for n, text in enumerate(texts)]
    written = gpufarm("export", "train.py", "--as=tfjob", *given).stdout
    assert [text for text in texts if f'value: "{text}"' not in written] == []
