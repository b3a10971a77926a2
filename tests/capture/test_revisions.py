"""What is read back from frozen code, to freeze it again or to notice an edit."""

import pytest

from jupyter_gpufarm.capture.functions.definitions import definitions, redefined
from jupyter_gpufarm.capture.programs.commands.placeholders import joined, split

SOURCE = """
import functools
class Net:
    calls = 0
    @staticmethod
    def size(): return 1
@functools.cache
def load(name="a"): return name in {"a", "b"}
"""


@pytest.mark.parametrize(
    "word", ["--lr={lr}", "{@args}", "{{lr}}", '{"a": {"b": {lr}}}', "${HOME}", "${{lr}}", "{}"]
)
def test_an_argument_is_written_back_with_its_meaning(word):
    pieces = split(word, ["lr"])
    assert split(joined(pieces, ["lr"]), ["lr"]) == pieces


@pytest.mark.parametrize(
    ("edit", "names"),
    [
        (f"# moved down\n{SOURCE}", []),
        ("Net.calls += 1; del load", []),
        (SOURCE.replace("return 1", "return 2"), ["Net"]),
        (SOURCE.replace('name="a"', 'name="b"'), ["load"]),
    ],
)
def test_only_another_definition_is_an_edit(edit, names):
    exec(SOURCE, main := {})
    frozen = definitions([main["Net"], main["load"].__wrapped__], main)
    exec(edit, main)
    assert redefined(frozen, main) == names
