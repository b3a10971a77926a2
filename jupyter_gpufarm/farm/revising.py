"""Checks a new revision and stores its files, and tells clients what one must take."""

from ..core import messages as m
from ..core.sweep import Sweep
from ..errors import Conflict, InvalidSweep
from ..spec.grid.configurations import Grid, canonical, distinct
from ..spec.options.launch_options import read_options
from ..spec.planning.design import check_parameters
from ..spec.revision import REVISED, Revision, is_same_code
from ..spec.sweep_spec import ControlRequest, SweptValues
from ..store.home import Home
from . import admission
from .sweeps.open_sweeps import OpenSweep


def admit(home: Home, entry: OpenSweep, request: ControlRequest, grid: Grid) -> m.Revise | None:
    """Return the event for the request's revision, once its files are on the disk.

    Return None if there is none, or if it would change nothing. In any case, check and take the
    secrets that trials will need.
    """
    revision = _checked(entry, request, grid)
    newest = revision or entry.sweep.revisions[-1]
    names = {*newest.options.secrets, *newest.code.secrets}
    secrets = entry.secrets | {k: v for k, v in request.secrets.items() if k in names}
    admission.check_secrets(newest.options, newest.code, secrets)
    if revision and request.revision:
        home.add_blobs(entry.folder, revision.code, request.revision.upload)
    entry.secrets = secrets
    return m.Revise(entry.sweep.name, revision) if revision else None


def swept_values(sweep: Sweep) -> SweptValues:
    known = {canonical({n: v}) for axis in sweep.grid for row in axis for n, v in row.items()}
    given = (
        {n: v} for config in ([] if sweep.samples else sweep.configs) for n, v in config.items()
    )
    others = [row for row in distinct(given) if canonical(row) not in known]
    spec = sweep.spec
    has_seeds = spec.seeds != [0] or (spec.code.program or {}).get("seed_in_args")
    if spec.options.seeds is None and has_seeds:
        others += [{"seed": seed} for seed in sweep.seeds]
    return SweptValues(grid=sweep.grid, others=others, seeds=sweep.seeds)


def _checked(entry: OpenSweep, request: ControlRequest, grid: Grid) -> Revision | None:
    revisions, asked = entry.sweep.revisions, request.revision
    if asked is None:
        return None
    if asked.after != len(revisions):
        raise Conflict(f"Sweep '{entry.sweep.name}' got another revision meanwhile. Try again.")
    if fixed := sorted(asked.options.keys() - set(REVISED)):
        raise InvalidSweep(f"A revision cannot change {fixed[0]}. Launch a new sweep.", fixed[0])
    last, code = revisions[-1], asked.code
    given = read_options(asked.options)
    options = last.options.model_copy(update={name: getattr(given, name) for name in asked.options})
    if last.runs_like(code, options):
        return None
    check_parameters(code.signature, grid, code.kind)
    code_from = last.code_from if is_same_code(last.code, code) else len(revisions) + 1
    return Revision(code=code, options=options, origin=asked.origin, code_from=code_from)
