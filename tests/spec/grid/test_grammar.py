import contextlib
import math

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.types import Transformer
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.remote.values import decode, encode
from jupyter_gpufarm.spec.grid.configurations import canonical
from jupyter_gpufarm.spec.grid.grammar import parse_values, spell
from jupyter_gpufarm.spec.options.typed_words import read_form, words_of
from tests.spec.conftest import same

quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)
tricky = st.text("0019.,e-+_ ;:'\"\\()[]{}#=$nul\n\u2212", max_size=8)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | tricky
keys = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | tricky
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e-3,1E-2, .5,1_000,\u22122", [0.001, 0.01, 0.5, 1000, -2]),
        ("01022500,1980-10-01,no,1.2.3", ["01022500", "1980-10-01", "no", "1.2.3"]),
        ("TRUE,false,None,null,inf", [True, False, None, None, math.inf]),
        ('"1,2",\'3\',"",it\'s', ["1,2", "3", "", "it's"]),
        ("[1,2],[3,4]", [[1, 2], [3, 4]]),
        ("{a:1,b:[x]},(1,)", [{"a": 1, "b": ["x"]}, (1,)]),
        ('{7:1,1.5:2,false:3,null:4,"5":5}', [{7: 1, 1.5: 2, False: 3, None: 4, "5": 5}]),
        ("{none:1,01:2}", [{"none": 1, "01": 2}]),
        (r"C:\data,\d+,Adam(lr=1)", [r"C:\data", r"\d+", "Adam(lr=1)"]),
        ("choice(1,a),range(2),", [1, "a", 0, 1]),
        ("range(0,0.4,0.1)", [0.0, 0.1, 0.2, 0.3]),
        ("range(3,0,-1)", [3, 2, 1]),
        ("linspace(0,1,3),np.logspace(-4,-2,3)", [0.0, 0.5, 1.0, 1e-4, 1e-3, 1e-2]),
        ("\uff10\uff0e\uff15", [0.5]),
        ("linspace(-0.1,0.2,4)", [-0.1, 0.0, 0.1, 0.2]),
        ("11532500,01022500", [11532500, "01022500"]),
    ],
)
def test_text_gives_typed_values(text, expected):
    assert same(parse_values(text), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,,2", "comma with no value"),
        ("[1,2", "lacks a closing ]"),
        ("1)", "closes nothing"),
        ("1 2 3", "as in 1,2,3"),
        ("0,001", "would be two"),
        ("10,000", "would be two"),
        ("1e999", "too large"),
        ("{a}", "key:value"),
        ("{a:1,a:2}", "twice"),
        ("{1:1,1.0:2}", "twice"),
        ("{(1,2):3}", "cannot be a key"),
        ("{[1]:2}", "cannot be a key"),
        ("[1][2]", "closes nothing"),
        ("[" * 30 + "]" * 30, "nest"),
        ("range(1,5,0)", "cannot be 0"),
        ("range(5,1),7", "no values"),
        ("range(a)", "with numbers"),
        ("range(1000000000)", "1,000,000,000 values"),
        ("range(0,1,1e-300)", "values"),
        ("range(99999)," * 1000, "values"),
        ("linspace(0,1,2.5)", "whole number"),
        ("logspace(1e-4,1e-2,3)", "powers of ten"),
        ("[range(3)]", "inside"),
        ("arange(0,1,0.1)", "range, linspace"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_unclear_or_endless_is_refused(text, cause):
    with pytest.raises(InvalidSweep, match=cause):
        parse_values(text)


def hydras_values(text):
    override = OverridesParser.create().parse_override(f"k={text}")
    if override.is_sweep_override():
        return list(override.sweep_iterator(Transformer.identity))
    return [override.value()]


@pytest.mark.parametrize(
    "text",
    [
        *(r"a\,b", r"a\,b,c", r"1\,2", r"a\ b", "a\\ ,b", r"\ a", r"a\\,b", r"a\\\,b", r"a\b"),
        *(r"f\(x\)", r"sort\(3\,1\)", r"\[1\]", r"\{a\:1\}", r"a\=b", r"[a\,b,c]", r"{a\:b:c\,d}"),
        *("{0:1,1:5}", "{0.5:a,true:b,null:c}", "[{1:{2:3}}]", "{a:b:c}", "1e1_0,1_0.0_1,1.,+1"),
        *("${a.b}", "${oc.env:A,b},c", "range (3)", "range(1.0,3)", "choice (a, b)", "a b,*.txt"),
    ],
)
def test_text_that_hydra_reads_gives_hydras_values(text):
    assert same(parse_values(text), hydras_values(text))


@pytest.mark.parametrize("function", [*create_functions().functions, "extend_list", "json_str"])
@pytest.mark.parametrize("form", ["{}(1,3)", "{} (1,3)", "7,{}(1,3)", "[{}(1,3)]", "{{a:{}(1,3)}}"])
def test_each_function_of_hydra_gives_its_values_or_is_refused(function, form):
    text = form.format(function)
    if function in ("choice", "range") and text[0] not in "[{":
        assert parse_values(text)[-2:] == hydras_values(f"{function}(1,3)")
    else:
        with pytest.raises(InvalidSweep, match="Quote it if it is text"):
            parse_values(text)


def test_a_dict_with_numbers_for_keys_has_the_id_that_stored_sweeps_gave_it():
    assert canonical(encode({0: 1, 1: 5.0})) == canonical({"$object": "{0: 1, 1: 5.0}"})
    assert canonical(encode({0: 1})) != canonical(encode({"0": 1}))


@quick
@given(st.lists(values, min_size=1, max_size=3))
def test_spelled_values_parse_to_themselves(items):
    assert same(parse_values(",".join(map(spell, items))), items)


@quick
@given(st.lists(values, min_size=1, max_size=3))
def test_spelled_values_survive_a_typed_line(items):
    line = f"a={', '.join(map(spell, items))} b=1 --seeds 2"
    grid, options = read_form(words_of(line)).read()
    assert same(grid, {"a": items, "b": [1]})
    assert options == {"seeds": 2}


@quick
@given(st.lists(tricky | st.sampled_from(["range(", "linspace(", "choice(", ")"])).map("".join))
def test_any_text_is_refused_or_gives_values_that_can_be_stored(text):
    with contextlib.suppress(InvalidSweep):
        found = parse_values(text)
        assert same(decode(encode(found)), found)


@quick
@given(st.integers(-50, 50), st.integers(1, 50), st.integers(1, 9), st.sampled_from([1, -1]))
def test_a_range_of_whole_numbers_is_pythons(start, length, step, sign):
    ends = (start, start + sign * length, sign * step)
    assert parse_values("range({},{},{})".format(*ends)) == list(range(*ends))


@quick
@given(st.integers(-(2**53), 2**53))
def test_a_whole_float_is_the_same_configuration_and_a_flag_is_not(number):
    assert canonical({"a": [number]}) == canonical({"a": [float(number)]})
    assert canonical(number) not in (canonical(bool(number)), canonical(str(number)))
