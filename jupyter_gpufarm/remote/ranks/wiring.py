"""Works out the variables by which the ranks of a trial find each other."""

import ipaddress
import json
import socket
from contextlib import ExitStack
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What all the workers of a trial agree on. The lists have an item for each worker."""

    launcher: str
    run: str  # the same on every rank, and on no other attempt
    hosts: list[str]
    ports: list[list[int]]  # one for each rank
    daemons: list[str]  # for MPI, the shell commands that mpirun would have given to ssh

    @property
    def world_size(self) -> int:
        return sum(map(len, self.ports))

    def ranks(self, node: int) -> range:
        first = sum(map(len, self.ports[:node]))
        return range(first, first + len(self.ports[node]))


def free_ports(host: str, count: int) -> list[int]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with ExitStack() as stack:
        held = [stack.enter_context(socket.socket(family)) for _ in range(count)]
        for each in held:
            each.bind((host, 0))
        return [each.getsockname()[1] for each in held]


def is_loopback(host: str) -> bool:
    return ipaddress.ip_address(host).is_loopback


def variables(plan: Plan, node: int, rank: int) -> dict[str, str]:
    found: dict[str, object] = {"_GPUFARM_RUN": plan.run}
    if plan.launcher == "torch":
        found |= _torchrun(plan, node, rank)
    elif plan.launcher == "tensorflow":
        workers = [
            f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            for host, ports in zip(plan.hosts, plan.ports, strict=True)
            for port in ports
        ]
        task = {"type": "worker", "index": rank}
        found["TF_CONFIG"] = json.dumps({"cluster": {"worker": workers}, "task": task})
    return {name: str(value) for name, value in found.items()}


def defaults(host: str) -> dict[str, str]:
    """Return defaults for torch. Gloo needs the interface: a host's name may be its loopback."""
    import psutil  # only here: the pod of an exported sweep uses the rest, and may lack it

    found = {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "1"}
    for interface, addresses in psutil.net_if_addrs().items():
        if any(each.address == host for each in addresses):
            found["GLOO_SOCKET_IFNAME"] = interface
    return found


def _torchrun(plan: Plan, node: int, rank: int) -> dict[str, object]:
    here = plan.ranks(node)
    return {
        "MASTER_ADDR": plan.hosts[0],
        "MASTER_PORT": plan.ports[0][0],
        "RANK": rank,
        "WORLD_SIZE": plan.world_size,
        "LOCAL_RANK": rank - here.start,
        "LOCAL_WORLD_SIZE": len(here),
        "GROUP_RANK": node,
        "NODE_RANK": node,
        "GROUP_WORLD_SIZE": len(plan.hosts),
        "ROLE_NAME": "default",
        "ROLE_RANK": rank,
        "ROLE_WORLD_SIZE": plan.world_size,
        "TORCHELASTIC_RUN_ID": plan.run,
        "TORCHELASTIC_RESTART_COUNT": 0,
        "TORCHELASTIC_MAX_RESTARTS": 0,
    }
