"""Sweeps for tests that run no code."""

from jupyter_gpufarm.core.sweep import Sweep
from jupyter_gpufarm.spec.code import Code, Signature
from jupyter_gpufarm.spec.grid.configurations import read_grid
from jupyter_gpufarm.spec.options.launch_options import read_options, read_seeds
from jupyter_gpufarm.spec.profile import Profile
from jupyter_gpufarm.spec.sweep_spec import SweepSpec

CODE = Code(
    signature=Signature(name="train", parameters=[], takes_any=True),
    digest="0",
    python="3.11",
    executable="python",
    payload={},
)


def profile(**settings):
    return Profile(**{"name": "t4", "backend": "gateway", **settings})


def spec(name="a", grid=None, seeds=1, **options):
    return SweepSpec(
        id=name,
        name=name,
        created=0,
        code=CODE,
        grid=read_grid(grid),
        seeds=read_seeds(seeds),
        options=read_options(options),
        profile=profile(),
        storage=None,
        notes=[],
        samples=options.get("samples", 0),
    )


def sweep(*args, **options):
    return Sweep(spec(*args, **options))
