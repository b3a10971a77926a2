"""Each cloud's pods before a real API server and scheduler, on nodes marked as that cloud's are."""

import pytest

from tests.cli.calling import gpufarm
from tests.cli.export.pods import objects_in
from tests.kubernetes.api import Refused, eventually, gpus_of, is_unschedulable
from tests.kubernetes.pods import backend_for, cluster_config, make_pods
from tests.kubernetes.values import CLOUDS, FOLDER, read

pytestmark = pytest.mark.timeout(600)  # the first also waits for the installation

# The label that tells GPU nodes apart, its values for T4 and A100, and their further taints.
NODES = {
    None: ("accelerator", "nvidia-t4", "nvidia-a100", ["k8s.dask.org/dedicated=worker"]),
    "gke": (
        *("cloud.google.com/gke-accelerator", "nvidia-tesla-t4", "nvidia-tesla-a100"),
        ["cloud.google.com/gke-spot=true", "k8s.dask.org_dedicated=worker"],
    ),
    "eks": ("k8s.amazonaws.com/accelerator", "nvidia-tesla-t4", "nvidia-tesla-a100", []),
    "aks": (
        *("kubernetes.azure.com/agentpool", "t4", "a100"),
        ["sku=gpu", "kubernetes.azure.com/scalesetpriority=spot"],
    ),
}


@pytest.fixture
def namespace(api):
    """The path of a new one, whose pods the stand-in kubelet and the controller leave alone."""
    name = api.create("/api/v1/namespaces", {"metadata": {"generateName": "own-"}})["metadata"]
    path = f"/api/v1/namespaces/{name['name']}"
    api.create(f"{path}/serviceaccounts", read(FOLDER / "manifests" / "service-account.yaml"))
    yield path
    api.call("DELETE", f"{path}/pods?gracePeriodSeconds=0")


def submit(api, namespace, pod):
    del pod["metadata"]["labels"]["gateway.dask.org/instance"]
    return f"{namespace}/pods/{api.create(f'{namespace}/pods', pod)['metadata']['name']}"


def placed(api, path):
    return eventually(lambda: api.call("GET", path)["spec"].get("nodeName"), f"a node for {path}")


@pytest.mark.parametrize("cloud", CLOUDS)
def test_workers_land_on_the_gpus_that_were_picked_and_schedulers_never(api, namespace, cloud):
    label, t4, a100, marks = NODES[cloud]
    pairs = [mark.split("=") for mark in marks]
    taints = [{"key": key, "value": value, "effect": "NoSchedule"} for key, value in pairs]
    api.add_node("t4", 4, {label: t4}, taints)
    api.add_node("a100", 4, {label: a100}, taints)
    backend = backend_for(cloud)
    for gpu_type, count in [("T4", 4), ("A100", 1)]:
        config = cluster_config(backend, gpu_type=gpu_type, gpu_count=count)
        scheduler, worker = make_pods(config, gpu_type.lower())
        path = submit(api, namespace, worker)
        assert placed(api, path) == gpu_type.lower()
        assert gpus_of(api.call("GET", path)) == count

    scheduler["spec"]["nodeSelector"] = {label: a100}  # as if there were no other node
    path = submit(api, namespace, scheduler)
    eventually(lambda: is_unschedulable(api.call("GET", path)), "the scheduler to be kept off")
    assert "untolerated taint" in api.call("GET", path)["status"]["conditions"][0]["message"]


def test_an_exported_job_gets_pods_that_know_each_others_names(api, namespace, tmp_path):
    (script := tmp_path / "train.py").write_text("print()")
    api.add_node("gpus", 4)
    api.create(f"{namespace}/serviceaccounts", {"metadata": {"name": "default"}})
    args = "--gpus-per-trial=4", "--gpus-per-node=2", "--secrets=KEY", "--name", "x" * 80
    code, service, job = objects_in(gpufarm("export", script, "--as=job", *args).stdout)
    api.create(f"{namespace}/configmaps", code)
    selector = api.create(f"{namespace}/services", service)["spec"]["selector"]
    jobs = namespace.replace("/api/v1", "/apis/batch/v1") + "/jobs"
    path = f"{jobs}/{api.create(jobs, job)['metadata']['name']}"

    def pods():
        return api.call("GET", f"{namespace}/pods")["items"]

    eventually(lambda: [pod["spec"].get("nodeName") for pod in pods()] == ["gpus"] * 2, "the pods")
    for index, pod in enumerate(sorted(pods(), key=lambda pod: pod["spec"]["hostname"])):
        env = {each["name"]: each.get("value") for each in pod["spec"]["containers"][0]["env"]}
        host = "{hostname}.{subdomain}".format(**pod["spec"])
        assert env["GPUFARM_POD_HOSTS"].format(index) == host
        assert pod["spec"]["subdomain"] == service["metadata"]["name"]
        assert selector.items() <= pod["metadata"]["labels"].items()
        assert ("JOB_COMPLETION_INDEX" in env, gpus_of(pod)) == (True, 2)

    failed = {"status": {"phase": "Failed"}}
    api.call("PATCH", f"{namespace}/pods/{pod['metadata']['name']}/status", failed)
    eventually(lambda: any("deletionTimestamp" in p["metadata"] for p in pods()), "the other's end")
    assert api.call("GET", path)["status"]["conditions"][0]["reason"] == "BackoffLimitExceeded"
    assert len(pods()) == 2


def test_a_typo_in_a_pods_settings_would_be_caught(api, namespace):
    _, worker = make_pods(cluster_config(backend_for()))
    worker["spec"]["toleration"] = worker["spec"].pop("tolerations")
    with pytest.raises(Refused, match=r"unknown field .*spec\.toleration"):
        submit(api, namespace, worker)


def test_the_network_policy_of_gke_is_valid(api, namespace):
    path = namespace.replace("/api/v1", "/apis/networking.k8s.io/v1") + "/networkpolicies"
    assert api.create(path, read(FOLDER / "gke" / "network-policy.yaml"))["spec"]["egress"]
