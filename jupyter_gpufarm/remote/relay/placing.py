"""Fills free devices from the backlogs. The relay does this only while it works alone."""

import time
from collections import defaultdict
from typing import NamedTuple

from ..policy.room import with_room
from ..policy.runs import LOSSES_BEFORE_ALONE, original_of
from ..policy.time_limits import lasts
from ..wire.naming import Key, are_apart, device_ids, owner_of
from ..wire.protocol import LentTrial, Loan, Order, Terms
from .backlog import Backlog
from .ledger import Ledger
from .worker_proxy import WorkerProxy


class _Booking(NamedTuple):
    """What one trial, or one crowd of "auto", takes up of a device."""

    owner: str | None  # of its worker
    sweep: str
    share: float


class Placer:
    """Chooses lent trials and their devices, for the workers that there are at one moment."""

    def __init__(self, ledger: Ledger, workers: list[WorkerProxy], terms: Terms) -> None:
        self._ledger, self._workers, self._terms = ledger, workers, terms

    def startable(self) -> int:
        """Count the trials that wait only for a device."""
        return sum(each.startable(self._terms, len(self._workers)) for each in self._lending())

    def next_order(self) -> Order | None:
        bookings = self._bookings()
        for backlog in sorted(self._lending(), key=lambda each: each.held):
            is_allowed = backlog.startable(self._terms, len(self._workers))
            if is_allowed and (order := self._place(backlog, bookings)):
                return order
        return None

    def _bookings(self) -> dict[str, list[_Booking]]:
        found: defaultdict[str, list[_Booking]] = defaultdict(list)
        for proxy in self._workers:
            for order in proxy.holding():
                for device in order["devices"]:
                    share = 1 if device in proxy.exclusive else order["gpu_share"]
                    booking = _Booking(self._owner(proxy), order["sweep"], share)
                    if not (order.get("is_auto") and booking in found[device]):
                        found[device].append(booking)
        return found

    def _owner(self, proxy: WorkerProxy) -> str | None:
        return owner_of(proxy.joined, self._terms["paid_slots"]) if proxy.joined else None

    def _lending(self) -> list[Backlog]:
        return [backlog for backlog in self._ledger.backlogs.values() if backlog.queue]

    def _place(self, backlog: Backlog, bookings: dict[str, list[_Booking]]) -> Order | None:
        loan, watch = backlog.loan, backlog.watch
        assert loan is not None
        count, share = loan["devices_per_trial"], loan["order"]["gpu_share"]
        every = [booking for on_device in bookings.values() for booking in on_device]
        held = sum(each.share for each in every if each.sweep == loan["order"]["sweep"])
        room = (self._terms["max_gpus"] or float("inf")) - sum(each.share for each in every)
        room = min(room, loan["max_gpus"] - held)
        hosts = {
            proxy: self._devices(proxy) for proxy in self._workers if self._suits(proxy, backlog)
        }

        def fits_without(avoided: set[str]) -> bool:
            return any(len(set(devices) - avoided) >= count for devices in hosts.values())

        def vacant(proxy: WorkerProxy) -> list[str]:
            booked = {}
            for device in (d for d in hosts[proxy] if d not in proxy.taken):
                owner = None if device in proxy.exclusive else self._owner(proxy)
                ours = (b for b in bookings.get(device, ()) if not are_apart(owner, b.owner))
                booked[device] = sum(booking.share for booking in ours)
            return with_room(booked, proxy.exclusive, share, room / count, whole=1)

        # Busy workers and full devices first, so that the others can be given back.
        offers = {
            proxy: vacant(proxy)
            for proxy in sorted(hosts, key=lambda proxy: -len(proxy.orders))
            if not any(order["alone"] for order in proxy.orders.values())
        }
        open_ = {(p.id, d): p for p in offers for d in set(hosts[p]) - p.taken - p.exclusive}
        to_share = [place for place in backlog.crowds.with_room(backlog.per_gpu) if place in open_]
        for trial in backlog.candidates() if to_share or any(offers.values()) else ():
            if not self._has_checkpoint(trial):
                continue
            avoided, is_alone = watch.avoided(fits_without, trial["id"]), _must_run_alone(trial)
            for proxy, devices in offers.items():
                free = [device for device in devices if device not in avoided]
                if len(free) >= count and not (is_alone and proxy.orders):
                    cores = backlog.gpus / len(hosts[proxy])
                    return _order(backlog, loan, trial, proxy.id, free[:count], cores)
            for worker, device in () if _is_solo(trial) else to_share:
                if device not in avoided:
                    cores = backlog.gpus / len(hosts[open_[worker, device]])
                    return _order(backlog, loan, trial, worker, [device], cores)
            if not _is_solo(trial) and not watch.has_failed_before(trial["id"]):
                break  # the trials after it would find no place either
        return None

    def _devices(self, proxy: WorkerProxy) -> list[str]:
        found = device_ids(proxy.joined, self._terms["cpu_slots"]) if proxy.joined else []
        return [device for device in found if device not in proxy.lost]

    def _suits(self, proxy: WorkerProxy, backlog: Backlog) -> bool:
        """Tell whether a worker can get a sweep's files, run its code, and stay long enough."""
        loan = backlog.loan
        if loan is None or proxy.joined is None or proxy.dismissed:
            return False
        pack, python = loan["order"]["pack"], proxy.joined.get("python", "")
        saves = loan["saves_checkpoints"] or bool(backlog.checkpoints)
        return (
            (pack in proxy.has_files_of or self._ledger.packs.whole(pack) is not None)
            and (loan["python"] is None or python.startswith(f"{loan['python']}."))
            and lasts(proxy.expires - time.monotonic(), proxy.lifetime, backlog.longest, saves)
        )

    def _has_checkpoint(self, trial: LentTrial) -> bool:
        """A trial whose checkpoint only the server has waits for it, and does not begin anew."""
        known = trial["checkpoint"]
        return not known or known["stored"] or self._ledger.packs.whole(known["sha256"]) is not None


def _must_run_alone(trial: LentTrial) -> bool:
    return trial["losses"] >= LOSSES_BEFORE_ALONE or trial.get("apart") == "worker"


def _is_solo(trial: LentTrial) -> bool:
    return _must_run_alone(trial) or "apart" in trial or original_of(trial["id"]) is not None


def _order(
    backlog: Backlog, loan: Loan, trial: LentTrial, worker: str, devices: list[str], cores: float
) -> Order:
    return {
        **loan["order"],
        "key": str(Key(loan["name"], trial["id"], trial["attempt"], loan["token"])),
        "trial": trial["id"],
        "attempt": trial["attempt"],
        "config": trial["config"],
        "params": backlog.params[trial["config"]],
        "seed": trial["seed"],
        "is_last_try": trial["failures"] >= loan["retries"],
        "checkpoint": trial["checkpoint"],
        "versions_of": None if backlog.started or backlog.watch.worked else loan["versions_of"],
        "worker": worker,
        "devices": devices,
        "alone": _must_run_alone(trial),
        "is_solo": _is_solo(trial),
        "cpu_share": cores,
        "node": 0,
        "first_rank": 0,
        "others": [],
    }
