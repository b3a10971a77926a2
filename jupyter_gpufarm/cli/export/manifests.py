"""Builds the Kubernetes objects of an export."""

import json
from dataclasses import dataclass
from typing import Any

from ...errors import InvalidSweep
from ...remote.job import LONGEST_VARIABLE
from ...remote.pod.pod_ranks import POD_HOSTS
from ...spec.api.launcher_models import PlannedTrial
from ...spec.options.launch_options import Options
from .layout import Layout

Object = dict[str, Any]
LABEL = "gpufarm/sweep"
KEPT_DAYS = 7
_FOLDER, _FILE = "/gpufarm", "sweep.zip"
_RUN = ["python3", f"{_FOLDER}/{_FILE}"]
_TO_SAVE = 600  # seconds that an evicted pod has for its checkpoint and files
_KEPT = {"ttlSecondsAfterFinished": KEPT_DAYS * 24 * 3600}
_TRAINER = "trainer.kubeflow.org"
_NODE = "node"  # Kubeflow Trainer finds its pods and their container by this name
# The training operator's kinds: each one's name, the key of its replicas, and its container's name.
_KINDS = {
    "pytorchjob": ("PyTorchJob", "pytorchReplicaSpecs", "pytorch"),
    "tfjob": ("TFJob", "tfReplicaSpecs", "tensorflow"),
    "mpijob": ("MPIJob", "mpiReplicaSpecs", "mpi"),
}


@dataclass(frozen=True)
class Manifests:
    """Makes a job for each trial, and the objects that those share."""

    name: str
    secret: str  # the Secret that the user makes
    image: str
    layout: Layout
    options: Options

    def shared(self, zip_as_base64: str) -> list[Object]:
        """Return the ConfigMap with the code, and whatever else the jobs refer to."""
        code = {"immutable": True, "binaryData": {_FILE: zip_as_base64}}
        objects = [self._object("v1", "ConfigMap", self.name, **code)]
        if self.layout.kind == "trainjob":
            objects.append(self._runtime())
        elif self.layout.kind == "job" and len(self.layout.split) > 1:
            # It gives each pod the name by which the others find it.
            spec = {"clusterIP": "None", "publishNotReadyAddresses": True}
            spec["selector"] = {LABEL: self.name}
            objects.append(self._object("v1", "Service", self.name, spec=spec))
        return objects

    def job(self, trial: PlannedTrial) -> Object:
        name, env = f"{self.name}-{trial.id}", self._env(trial)
        if self.layout.kind == "job":
            return self._plain_job(name, env)
        if self.layout.kind == "trainjob":
            return self._train_job(name, env)
        kind, key, _ = _KINDS[self.layout.kind]
        # "All" would delete the logs with the pods. One that has ended holds no GPU.
        policy = {"cleanPodPolicy": "Running", **_KEPT}
        settings, replicas = self._mpi(env) if kind == "MPIJob" else self._peers(env)
        spec = {"runPolicy": policy, **settings, key: replicas}
        return self._object("kubeflow.org/v1", kind, name, spec=spec)

    def _object(self, version: str, kind: str, name: str, **rest: object) -> Object:
        about = {"name": name, "labels": {LABEL: self.name}}
        return {"apiVersion": version, "kind": kind, "metadata": about, **rest}

    def _plain_job(self, name: str, env: list[Object]) -> Object:
        count = len(self.layout.split)
        spec = self._once("trial", [*env, self._hosts(f"{name}-{{}}.{self.name}")])
        spec |= _KEPT
        if count > 1:
            spec |= {"completionMode": "Indexed", "completions": count, "parallelism": count}
            spec["template"]["spec"]["subdomain"] = self.name
        return self._object("batch/v1", "Job", name, spec=spec)

    def _runtime(self) -> Object:
        """Describe the pods of the TrainJobs.

        Kubeflow's stock runtimes would run a failed trial again and again, and a TrainJob cannot
        turn that off. There is no time to live: Trainer 2.0 makes a deleted JobSet anew.
        """
        about = {"labels": {f"{_TRAINER}/trainjob-ancestor-step": "trainer"}}
        template = {"metadata": about, "spec": self._once(_NODE, [])}
        spec = {
            "mlPolicy": {"numNodes": len(self.layout.split)},
            "template": {
                "spec": {"replicatedJobs": [{"name": _NODE, "replicas": 1, "template": template}]}
            },
        }
        return self._object(f"{_TRAINER}/v1alpha1", "TrainingRuntime", self.name, spec=spec)

    def _train_job(self, name: str, env: list[Object]) -> Object:
        split = self.layout.split
        trainer = {"image": self.image, "args": self._command(), "numNodes": len(split)}
        trainer["env"] = [*env, self._hosts(f"{name}-{_NODE}-0-{{}}.{name}")]
        if split[0]:
            trainer["resourcesPerNode"] = _resources(split[0])
        runtime = {"apiGroup": _TRAINER, "kind": "TrainingRuntime", "name": self.name}
        spec = {"runtimeRef": runtime, "trainer": trainer}
        return self._object(f"{_TRAINER}/v1alpha1", "TrainJob", name, spec=spec)

    def _once(self, container: str, env: list[Object]) -> Object:
        """Return the spec of a Job that ends all its pods when one fails."""
        template = self._template(container, env, self.layout.split[0], self._command())
        template["spec"]["restartPolicy"] = "Never"
        return {"backoffLimit": 0, "template": template}

    def _hosts(self, pattern: str) -> Object:
        return {"name": POD_HOSTS, "value": pattern if len(self.layout.split) > 1 else "localhost"}

    def _command(self) -> list[str]:
        if self.layout.launcher != "mpi":
            return _RUN
        ranks = sum(self.layout.split)
        mpirun = ["mpirun", "--allow-run-as-root", "-np", str(ranks)]
        if self.layout.kind != "mpijob":  # in one pod, which may have no ssh and few cores
            mpirun += ["--host", f"localhost:{ranks}", "--mca", "plm_rsh_agent", "false"]
        return [*mpirun, "--bind-to", "none", "--map-by", "slot", *_RUN]

    def _peers(self, env: list[Object]) -> tuple[Object, Object]:
        layout, (first, *rest) = self.layout, self.layout.split
        is_torch = layout.kind == "pytorchjob"
        replicas = {"Master" if is_torch else "Chief": self._replicas(env, 1, first, _RUN)}
        if rest:
            replicas["Worker"] = self._replicas(env, len(rest), rest[0], _RUN)
        if layout.servers:
            replicas["PS"] = self._replicas(env, layout.servers, 0, _RUN)
        even = is_torch and layout.launcher and len(set(layout.split)) == 1
        return {"nprocPerNode": str(first)} if even else {}, replicas

    def _mpi(self, env: list[Object]) -> tuple[Object, Object]:
        split = self.layout.split
        # Ranks start by `kubectl exec`, so they have the variables of their worker's container.
        return {"slotsPerWorker": split[0], "cleanPodPolicy": "Running"}, {
            "Launcher": self._replicas(env, 1, 0, self._command()),
            "Worker": self._replicas(env, len(split), split[0], ["sleep", "infinity"]),
        }

    def _replicas(self, env: list[Object], count: int, gpus: int, command: list[str]) -> Object:
        template = self._template(_KINDS[self.layout.kind][2], env, gpus, command)
        return {"replicas": count, "restartPolicy": "Never", "template": template}

    def _template(self, name: str, env: list[Object], gpus: int, command: list[str]) -> Object:
        container: Object = {
            "name": name,
            "image": self.image,
            "args": command,  # not `command`, which would skip the image's own entry point
            "env": env,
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
            container["resources"] = _resources(gpus)
            pod["tolerations"] = [{"key": "nvidia.com/gpu", "operator": "Exists"}]
        # An Istio sidecar would keep the pod from ending, and Kubeflow's namespaces add one.
        about = {"labels": {LABEL: self.name}, "annotations": {"sidecar.istio.io/inject": "false"}}
        return {"metadata": about, "spec": pod}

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


def _resources(gpus: int) -> Object:
    return {"limits": {"nvidia.com/gpu": gpus}}
