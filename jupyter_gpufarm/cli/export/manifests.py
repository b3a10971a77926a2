"""Splits the GPUs of a trial over pods, and builds the Kubernetes objects of an export."""

import base64
import json
import math
from dataclasses import dataclass
from typing import Any

from ...errors import InvalidSweep
from ...remote.job import LONGEST_VARIABLE
from ...spec.api.launcher_models import PlannedTrial
from ...spec.options.launch_options import Options

Object = dict[str, Any]
LABEL = "gpufarm/sweep"
KEPT_DAYS = 7
_FOLDER, _FILE = "/gpufarm", "sweep.zip"
_RUN = ["python3", f"{_FOLDER}/{_FILE}"]
_TO_SAVE = 600  # seconds that an evicted pod has for its checkpoint and files
LAUNCHERS = {"pytorchjob": "torch", "tfjob": "tensorflow", "mpijob": "mpi"}
_MOST_GPUS = 10_000
# Each kind, the key of its replicas, and the name by which the operator finds the container.
_KINDS = {
    "pytorchjob": ("PyTorchJob", "pytorchReplicaSpecs", "pytorch"),
    "tfjob": ("TFJob", "tfReplicaSpecs", "tensorflow"),
    "mpijob": ("MPIJob", "mpiReplicaSpecs", "mpi"),
}


@dataclass(frozen=True)
class Layout:
    """The kind of job that runs a trial, and its pods."""

    kind: str
    launcher: str | None  # None for one process that sees every GPU
    split: list[int]  # the GPUs of each pod; only the first may differ from the rest
    servers: int


def lay_out(kind: str, options: Options, per_node: int | None, servers: int) -> Layout:
    gpus, launcher = math.ceil(options.trial_gpus), LAUNCHERS[kind]
    if options.launcher not in (None, launcher):
        [fitting] = [name for name in LAUNCHERS if LAUNCHERS[name] == options.launcher]
        raise InvalidSweep(
            f"The sweep's launcher is {options.launcher}, so it cannot run as a {kind}. "
            f"Export it --as {fitting}."
        )
    if servers and kind != "tfjob":
        raise InvalidSweep("--parameter-servers goes with --as tfjob.")
    if not gpus and (servers or kind == "mpijob"):
        raise InvalidSweep("Its processes are counted by GPU, so --gpus-per-trial is 1 or more.")
    if gpus > _MOST_GPUS:
        raise InvalidSweep(f"A trial takes at most {_MOST_GPUS:,} GPUs, not {gpus:,}.")
    if gpus > 1 and per_node is None:
        raise InvalidSweep(
            f"Each trial needs {gpus} GPUs. Say how many a node has, as in --gpus-per-node 8."
        )
    if per_node is None or gpus <= per_node:
        wired = options.launcher or servers or kind == "mpijob"
        return Layout(kind, launcher if wired else None, [gpus], servers)
    # An MPIJob's workers are all alike. A size that divides the node's leaves no GPU stranded.
    size = math.gcd(gpus, per_node) if kind == "mpijob" else per_node
    full = (gpus - 1) // size
    return Layout(kind, launcher, [gpus - full * size, *[size] * full], servers)


@dataclass(frozen=True)
class Manifests:
    """Makes one ConfigMap with the code, and a kubeflow.org/v1 job for each trial."""

    name: str
    secret: str  # the Secret that the user makes
    image: str
    layout: Layout
    options: Options

    def config_map(self, archive: bytes) -> Object:
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": self.name, "labels": {LABEL: self.name}},
            "immutable": True,
            "binaryData": {_FILE: base64.b64encode(archive).decode()},
        }

    def job(self, trial: PlannedTrial) -> Object:
        kind, key, _ = _KINDS[self.layout.kind]
        # "All" would delete the logs with the pods. One that has ended holds no GPU.
        policy = {"cleanPodPolicy": "Running", "ttlSecondsAfterFinished": KEPT_DAYS * 24 * 3600}
        settings, replicas = self._mpi(trial) if kind == "MPIJob" else self._peers(trial)
        return {
            "apiVersion": "kubeflow.org/v1",
            "kind": kind,
            "metadata": {"name": f"{self.name}-{trial.id}", "labels": {LABEL: self.name}},
            "spec": {"runPolicy": policy, **settings, key: replicas},
        }

    def _peers(self, trial: PlannedTrial) -> tuple[Object, Object]:
        layout, (first, *rest) = self.layout, self.layout.split
        is_torch = layout.kind == "pytorchjob"
        replicas = {"Master" if is_torch else "Chief": self._pods(trial, 1, first, _RUN)}
        if rest:
            replicas["Worker"] = self._pods(trial, len(rest), rest[0], _RUN)
        if layout.servers:
            replicas["PS"] = self._pods(trial, layout.servers, 0, _RUN)
        even = is_torch and layout.launcher and len(set(layout.split)) == 1
        return {"nprocPerNode": str(first)} if even else {}, replicas

    def _mpi(self, trial: PlannedTrial) -> tuple[Object, Object]:
        split = self.layout.split
        mpirun = ["mpirun", "--allow-run-as-root", "-np", str(sum(split))]
        mpirun += ["--bind-to", "none", "--map-by", "slot", *_RUN]
        # Ranks start by `kubectl exec`, so they have the variables of their worker's container.
        return {"slotsPerWorker": split[0], "cleanPodPolicy": "Running"}, {
            "Launcher": self._pods(trial, 1, 0, mpirun),
            "Worker": self._pods(trial, len(split), split[0], ["sleep", "infinity"]),
        }

    def _pods(self, trial: PlannedTrial, count: int, gpus: int, command: list[str]) -> Object:
        container: Object = {
            "name": _KINDS[self.layout.kind][2],
            "image": self.image,
            "args": command,  # not `command`, which would skip the image's own entry point
            "env": self._env(trial),
            "volumeMounts": [
                {"name": "code", "mountPath": _FOLDER, "readOnly": True},
                {"name": "shm", "mountPath": "/dev/shm"},
            ],
        }
        if self.layout.kind == "mpijob" and gpus:  # without one, the operator replaces `args`
            container["command"] = container.pop("args")
        pod: Object = {
            "containers": [container],
            "volumes": [
                {"name": "code", "configMap": {"name": self.name}},
                {"name": "shm", "emptyDir": {"medium": "Memory"}},
            ],
        }
        if self.options.storage and self.layout.kind != "mpijob":  # whose `sleep` ignores SIGTERM
            pod["terminationGracePeriodSeconds"] = _TO_SAVE
        if gpus:
            container["resources"] = {"limits": {"nvidia.com/gpu": gpus}}
            pod["tolerations"] = [{"key": "nvidia.com/gpu", "operator": "Exists"}]
        # An Istio sidecar would keep the pod from ending, and Kubeflow's namespaces add one.
        about = {"labels": {LABEL: self.name}, "annotations": {"sidecar.istio.io/inject": "false"}}
        template = {"metadata": about, "spec": pod}
        return {"replicas": count, "restartPolicy": "Never", "template": template}

    def _env(self, trial: PlannedTrial) -> list[Object]:
        values = {
            **self.options.env,
            "GPUFARM_TRIAL_ID": trial.id,
            "GPUFARM_PARAMS": json.dumps(trial.params),
            "GPUFARM_SEED": str(trial.seed),
        }
        if len(values["GPUFARM_PARAMS"]) > LONGEST_VARIABLE:
            raise InvalidSweep(
                f"The parameters of trial {trial.id} are over 100 kB, too much for a pod's "
                "variables. Put the long value in a file, and pass its name."
            )
        # Kubernetes expands $(NAME) in a value, and turns $$ into $.
        plain = [{"name": name, "value": text.replace("$", "$$")} for name, text in values.items()]
        hidden = [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": self.secret, "key": name}}}
            for name in self.options.secrets
        ]
        return [*plain, *hidden]
