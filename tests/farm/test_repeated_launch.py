import asyncio
from unittest.mock import AsyncMock, Mock

import pytest

from jupyter_gpufarm.farm.repeated_launch import repeat_notes
from jupyter_gpufarm.spec.api.views import Counts, SweepView
from jupyter_gpufarm.store.home import Home
from tests import specs

GRID = {"lr": [1, 2]}


def launch(name=None, grid=GRID, **options):
    """A spec whose options have a name only if one is given."""
    spec = specs.spec("new", grid, **options)
    spec.options = spec.options.model_copy(update={"name": name})
    return spec


@pytest.fixture
def notes(tmp_path):
    def find(new, **earlier):
        views = []
        for created, (name, (spec, done)) in enumerate(earlier.items()):
            (tmp_path / name).mkdir()
            (tmp_path / name / "spec.json").write_text(spec.model_dump_json() if spec else "{")
            fields = {"code": new.code.signature.name, "counts": Counts.model_construct(done=done)}
            views.insert(0, SweepView.model_construct(name=name, created=created, **fields))
        farm = Mock(home=Home(tmp_path), sweeps=AsyncMock(return_value=views))
        return [note.text for note in asyncio.run(repeat_notes(new, farm))]

    return find


def test_the_first_repeated_sweep_with_most_results_is_named(notes):
    [text] = notes(
        launch(),
        cancelled=(launch(), 0),
        damaged=(None, 9),
        whole=(launch("whole", {"lr": [2, 1]}), 2),
        again=(launch(), 2),
    )
    assert text.startswith("This repeats the sweep 'whole'")


@pytest.mark.parametrize(
    "new",
    [
        launch("on-purpose"),
        launch(grid={"lr": [1, 3]}),
        launch(seeds=2),
        launch(minimize="loss"),
        launch().model_copy(update={"code": specs.CODE.model_copy(update={"digest": "edited"})}),
    ],
)
def test_a_named_or_different_launch_is_no_repeat(notes, new):
    assert notes(new, earlier=(launch(), 2)) == []
