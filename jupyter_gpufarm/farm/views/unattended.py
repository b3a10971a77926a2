"""Tells the user whether it is safe to leave: what a sweep would do if the server stopped now."""

import os

from ...spec.api.views import Unattended
from ...spec.profile import Profile
from ..cluster.controller import Controller
from ..sweeps.open_sweeps import OpenSweep


def unattended(controller: Controller, entry: OpenSweep) -> Unattended:
    sweep, session, profile = entry.sweep, controller.session, controller.pool.profile
    if not profile.traits.has_own_scheduler and "KUBERNETES_SERVICE_HOST" in os.environ:
        return _unsafe("Its cluster runs in your server's pod, and would end with it.")
    left_out = session.lender.unlent.get(entry.id) if session and session.ready else None
    has_asked = controller.pool.usable() or (
        controller.pool.requested and not controller.is_resizing
    )
    if session is None or left_out is None or not has_asked:
        return _not_yet("The cluster does not have its queue yet.")
    if waiting := min(left_out.waiting, sweep.to_start):
        rest = "The others would run." if waiting < sweep.to_start else "Running trials finish."
        return _unsafe(f"{_count(waiting)} would wait, since {left_out.why}. {rest}")
    if sweep.to_start and not session.lender.is_current(entry):
        return _not_yet("Its queue and files are on their way to the cluster.")
    if sweep.to_start and entry.pack() in session.shipping.too_large:
        return _unsafe(
            "Its files are too large for the scheduler to keep, so queued trials would run only "
            "on the workers that have them already."
        )
    if sweep.to_start and entry.id in session.shipping.has_large_checkpoints:
        return _unsafe("Queued trials whose checkpoints the scheduler cannot keep would wait.")
    what = "The queued trials run" if sweep.to_start else "The running trials finish"
    return Unattended(
        safe=True,
        headline="Safe to leave",
        detail=f"{what} even if your server stops{_proviso(profile)}. {_kept(entry, profile)}",
    )


def _unsafe(detail: str) -> Unattended:
    return Unattended(safe=False, headline="Needs your server", detail=detail)


def _not_yet(detail: str) -> Unattended:
    return Unattended(safe=False, headline="Not yet safe to leave", detail=detail)


def _count(trials: int) -> str:
    return f"{trials:,} queued trial{'s' * (trials > 1)}"


def _proviso(profile: Profile) -> str:
    return "" if profile.traits.has_own_scheduler else ", as long as this machine stays on"


def _kept(entry: OpenSweep, profile: Profile) -> str:
    if entry.storage():
        return "Results go to `storage`."
    hours = profile.keep_results / 3600
    span = f"{hours / 24:.3g} days" if hours >= 48 else f"{hours:.2g} h"
    return f"Up to 2 GB of results wait on the cluster for {span}, with no GPU held."
