"""What `Sweep.prune` and `gpufarm prune` ask of the server, and how they word its answer."""

from numbers import Integral

from ..capture.wording import listed
from ..errors import InvalidSweep
from ..spec.api.prune_models import Pruned, PruneRequest
from ..spec.api.views import SweepView
from ..spec.byte_sizes import size_text
from .handle import Handle


def prune(sweep: Handle, keep: int) -> int:
    """Prune, print what that freed, and return its bytes."""
    pruned = request(sweep, keep)
    print(outcome(pruned))
    return pruned.freed + pruned.freed_in_storage


def request(sweep: Handle, keep: object, dry_run: bool = False) -> Pruned:
    if isinstance(keep, bool) or not isinstance(keep, Integral) or int(keep) < 0:
        raise InvalidSweep(
            f"keep is how many of the best configurations keep their outputs: a whole number "
            f"from 0, not {keep!r}.",
            "keep",
        )
    body = PruneRequest(keep=int(keep), dry_run=dry_run, secrets=sweep._secrets())
    path = f"{sweep._route}/prune"
    answer, _ = sweep._connection.send("POST", path, body.model_dump(), may_take_long=True)
    return Pruned.model_validate(answer)


def question(name: str, planned: Pruned) -> str:
    return f"{_staying(planned)}Delete the outputs of {_trials(planned)} of '{name}' for good?"


def outcome(pruned: Pruned) -> str:
    freed = pruned.freed + pruned.freed_in_storage
    stored = f" ({size_text(pruned.freed_in_storage)} in storage)" * bool(pruned.freed_in_storage)
    if not freed:
        start = "There were no outputs to delete."
    elif pruned.trials:
        start = f"Freed {size_text(freed)}{stored}: the outputs of {_trials(pruned)}."
    else:
        start = f"Freed {size_text(freed)}{stored} that an earlier prune had left."
    return f"{start}\n{_staying(pruned)}".rstrip()


def size_of(view: SweepView) -> str:
    """Word a sweep's size for a list."""
    here = "n/a" if view.size is None else size_text(view.size)
    return f"{here} + {size_text(view.stored_size)} in storage" if view.stored_size else here


def _trials(pruned: Pruned) -> str:
    return f"{pruned.trials:,} trial{'s' * (pruned.trials != 1)}"


def _staying(pruned: Pruned) -> str:
    lines = [f"The best keep their outputs: {listed(pruned.kept, most=5)}.\n"] * bool(pruned.kept)
    if pruned.waiting:
        lines.append(
            f"Configurations with trials to run or to retry keep theirs too: {pruned.waiting:,}.\n"
        )
    return "".join(lines)
