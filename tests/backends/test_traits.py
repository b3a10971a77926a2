"""Only `backends/` asks which backend a profile has. All other code reads `profile.traits`."""

import ast
import re
from pathlib import Path

import pytest

import jupyter_gpufarm
from jupyter_gpufarm.backends.choice import backend_for
from jupyter_gpufarm.spec.backend_traits import TRAITS
from jupyter_gpufarm.spec.profile import Profile

PACKAGE = Path(jupyter_gpufarm.__file__).parent


def questions(source):
    """The lines that compare a backend with a name, look it up, or use a list of backends."""

    def is_backend(node):
        return isinstance(node, ast.Attribute) and node.attr == "backend"

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare(left=left, comparators=others):
                found = [is_backend(side) for side in (left, *others)]
                if any(found) and not all(found):
                    yield node.lineno
            case ast.Match(subject=key) | ast.Subscript(slice=key) if is_backend(key):
                yield node.lineno
            case ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]) if is_backend(key):
                yield node.lineno
            case ast.ImportFrom(module=str(module)) if module.endswith("backend_traits"):
                yield node.lineno
            case ast.ImportFrom(module=str(module)) if module.startswith("backends."):
                if module not in ("backends.base", "backends.choice"):
                    yield node.lineno


@pytest.mark.parametrize(
    "source",
    [
        "profile.backend == 'local'",
        "profile.backend in BATCH",
        "TITLES[profile.backend]",
        "TITLES.get(profile.backend)",
        "from ..backends.gateway import GatewayBackend",
    ],
)
def test_a_question_is_found(source):
    assert list(questions(source)) == [1]


def test_nothing_outside_backends_asks_which_one_it_has():
    files = {*PACKAGE.rglob("*.py")} - {*PACKAGE.glob("backends/**/*.py")}
    files.remove(PACKAGE / "spec" / "profile.py")  # which looks up the traits
    assert not [f"{file}:{line}" for file in files for line in questions(file.read_text())]


def test_the_frontend_does_not_ask_either():
    asks = re.compile(r"\bbackend\s*(\]|[=!]==)|[=!]==\s*[\w.?]*\bbackend\b")
    files = [*(Path(__file__).parents[2] / "src").rglob("*.ts*")]
    assert files
    assert not [file for file in files if asks.search(file.read_text())]


def test_every_backend_in_the_table_is_served():
    """A name that is in the table, but not in `backend_for`, would run on this machine."""
    classes = {name: type(backend_for(Profile(name="p", backend=name))) for name in TRAITS}
    assert [name for name in TRAITS if classes[name] is classes["local"]] == ["local"]
