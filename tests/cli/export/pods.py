"""A stand-in for Kubernetes' controllers, Kubeflow's and the kubelet: a pod is a local process.

The variables follow the training operator's pkg/controller.v1: pytorch/envvar.go,
tensorflow/tensorflow.go and mpi/mpijob_controller.go. A TrainJob's host names follow JobSet's.
Every host name is 127.0.0.1.
"""

import base64
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.cli.calling import gpufarm
from tests.standins.loopback import free_ports

_MPI_ON_LOOPBACK = {
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}


def objects_in(text):
    """Parse as YAML 1.1, as Kubernetes does. The C loader is far quicker on the zipped code."""
    return list(yaml.load_all(text, yaml.CSafeLoader))


def export(*args):
    """The ConfigMap and the jobs."""
    config_map, *others = objects_in(gpufarm("export", *args).stdout)
    return config_map, [each for each in others if each["kind"].endswith("Job")]


def replicas(job):
    """Its kinds of pod, in the form that the training operator's jobs have."""
    spec = job["spec"]
    if job["kind"] == "Job":
        return {"Pod": {"replicas": spec.get("completions", 1), "template": spec["template"]}}
    if trainer := spec.get("trainer"):
        node = trainer | {"resources": trainer.get("resourcesPerNode")}
        template = {"spec": {"containers": [node]}}
        return {"Pod": {"replicas": trainer["numNodes"], "template": template}}
    return next(value for key, value in job["spec"].items() if key.endswith("ReplicaSpecs"))


def container(replica):
    return replica["template"]["spec"]["containers"][0]


def gpus_of_pods(job):
    return [
        container(replica)["resources"]["limits"]["nvidia.com/gpu"]
        for replica in replicas(job).values()
        if "resources" in container(replica)
        for _ in range(replica["replicas"])
    ]


@dataclass
class Cluster:
    folder: Path
    python: Path

    def run(self, config_map, job, secrets=None):
        """Until the job has ended. Gives its exit status and each pod's log."""
        self.folder.mkdir(exist_ok=True)
        for name, data in config_map["binaryData"].items():
            (self.folder / name).write_bytes(base64.b64decode(data))
        pods = {
            name: self._start(name, container(replica), env, secrets)
            for name, replica, env in getattr(self, f"_{job['kind'].lower()}")(job)
        }
        try:
            deciding = list(pods.values())[: None if "pod-0" in pods else 1]
            status = next(filter(None, (pod.wait(200) for pod in deciding)), 0)
        finally:
            for pod in pods.values():  # cleanPodPolicy
                pod.terminate()
                pod.wait()
        return status, {name: (self.folder / f"{name}.log").read_text() for name in pods}

    def _start(self, name, spec, given, secrets):
        scratch = tempfile.mkdtemp(dir=self.folder)
        env = {"PATH": f"{self.python.parent}{os.pathsep}{os.defpath}", "TMPDIR": scratch}
        for variable in spec["env"]:
            if "valueFrom" in variable:
                env[variable["name"]] = secrets[variable["valueFrom"]["secretKeyRef"]["key"]]
            else:
                expand = lambda m: "$" if m[1] is None else env.get(m[1], m[0])  # noqa: E731
                env[variable["name"]] = re.sub(r"\$\$|\$\((\w+)\)", expand, variable["value"])
        argv = [word.replace("/gpufarm/", f"{self.folder}/") for word in spec["args"]]
        with open(self.folder / f"{name}.log", "wb") as log:
            return subprocess.Popen(argv, env=env | given, cwd=self.folder, stdout=log, stderr=log)

    def _pods(self, job):
        return [
            (kind.lower(), index, replica)
            for kind, replica in replicas(job).items()
            for index in range(replica["replicas"])
        ]

    def _job(self, job):
        subdomain = job["spec"]["template"]["spec"].get("subdomain")
        return self._indexed(job, f"{job['metadata']['name']}-{{}}.{subdomain}")

    def _trainjob(self, job):
        return self._indexed(job, "{0}-node-0-{{}}.{0}".format(job["metadata"]["name"]))

    def _indexed(self, job, hosts):
        pods, [port] = self._pods(job), free_ports(1)
        for kind, index, replica in pods:
            env = {"MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo", **_MPI_ON_LOOPBACK}
            if len(pods) > 1:
                assert {"name": "GPUFARM_POD_HOSTS", "value": hosts} in container(replica)["env"]
                env |= {"JOB_COMPLETION_INDEX": str(index), "GPUFARM_POD_HOSTS": "127.0.0.1"}
            yield f"{kind}-{index}", replica, env

    def _pytorchjob(self, job):
        pods, [port] = self._pods(job), free_ports(1)
        for kind, index, replica in pods:
            env = {
                "MASTER_ADDR": "127.0.0.1",
                "MASTER_PORT": str(port),
                "WORLD_SIZE": str(len(pods) * int(job["spec"].get("nprocPerNode", 1))),
                "RANK": str(index + (kind == "worker")),
                "GLOO_SOCKET_IFNAME": "lo",
            }
            yield f"{kind}-{index}", replica, env

    def _tfjob(self, job):
        pods, cluster = self._pods(job), {}
        for kind, index, _ in pods:
            cluster.setdefault(kind, []).append(f"{kind}-{index}.invalid:2222")  # never dialled
        for kind, index, replica in pods:
            config = json.dumps({"cluster": cluster, "task": {"type": kind, "index": index}})
            yield f"{kind}-{index}", replica, {"TF_CONFIG": config} if len(pods) > 1 else {}

    def _mpijob(self, job):
        """All ranks start beside the launcher, on as many slots as the workers have together."""
        slots = job["spec"]["slotsPerWorker"] * replicas(job)["Worker"]["replicas"]
        (self.folder / "hostfile").write_text(f"localhost slots={slots}\n")
        env = {
            "OMPI_MCA_orte_default_hostfile": str(self.folder / "hostfile"),
            "OMPI_MCA_plm": "isolated",
            **_MPI_ON_LOOPBACK,
        }
        yield "launcher", replicas(job)["Launcher"], env


def result(log):
    return json.loads(log.rpartition("gpufarm: ")[2].splitlines()[0])
