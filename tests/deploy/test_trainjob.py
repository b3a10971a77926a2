"""Exported TrainJobs, against the API types that Kubeflow Trainer publishes."""

import json
import os
import sys

import pytest

from tests.cli.calling import gpufarm
from tests.cli.export.pods import objects_in
from tests.deploy.image.commands import CACHE, run

# The types drop a field that they don't know, so what they give back must be what they were given.
ROUND_TRIP = """
import json, sys
from kubeflow_trainer_api import models
def read(each):
    return getattr(models, "TrainerV1alpha1" + each["kind"]).from_dict(each).to_dict()
print(json.dumps([read(each) for each in json.load(sys.stdin)]))
"""


@pytest.mark.parametrize("version", ["2.0.1", "2.3.0"])
def test_trainer_knows_every_field(version, tmp_path):
    folder = CACHE / f"trainer-{version}"
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder]
        run(*install, f"kubeflow-trainer-api=={version}")
    (script := tmp_path / "train.py").write_text("print()")
    many = "--gpus-per-trial=20", "--gpus-per-node=8", "--secrets=KEY", "--storage=s3://bucket"
    objects = []
    for args in (many, ["--gpus-per-trial=0"], ["--launcher=mpi"]):
        _, *ours = objects_in(gpufarm("export", script, "--as=trainjob", *args).stdout)
        objects += ours
    assert [each["kind"] for each in objects] == ["TrainingRuntime", "TrainJob"] * 3

    env = {**os.environ, "PYTHONPATH": str(folder)}
    known = run(sys.executable, "-c", ROUND_TRIP, input=json.dumps(objects), env=env)
    assert json.loads(known) == objects
