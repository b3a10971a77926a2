import json
import math
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from jupyter_gpufarm.capture.programs.configs.formats import ConfigFile
from jupyter_gpufarm.capture.programs.kinds import Command, Script
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.remote.programs.passing.config_files import render, value_text

YAML_TEXT = """\
# é comment
lr: &lr 1e-3  # the rate
same: *lr
switch: on
path: ${oc.env:HOME}/x
empty:
note: |
  two
  lines

sizes:
- 1
- 2
base: &base
  depth: 1
  wide: no
merged:
  <<: *base
  own: 1
alias: *base
flow: {a: 1, b: [1, {c: 2}], <<: *base}
layers:
  - size: 1
  - size: !!float 2
last:
"""
READS_ARGUMENT = "import sys\nopen(sys.argv[1])"


def rendered(path, values, absent=()):
    file = ConfigFile(path)
    return render(file.template({name: name for name in (*values, *absent)}), file.format, values)


def with_values(data, values):
    data = json.loads(json.dumps(data))  # so that no two keys share a value
    for name, value in values.items():
        *parents, last = [int(key) if key.isdigit() else key for key in name.split(".")]
        holder = data
        for key in parents:
            holder = holder[key]
        holder[last] = value
    return data


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "values",
    [
        {"same": 1e-5, "empty": "on", "last": [1]},
        {"note": "a: b", "sizes": [3]},
        {"sizes.1": None, "layers.0.size": 5, "layers.1.size": "x"},
        {"merged.depth": 7, "merged.wide": True, "merged.own": 2},
        {"alias.depth": 7, "alias.wide": True},
        {"flow.a": {"k": 1}, "flow.b.1.c": 3, "flow.depth": 4},
        {"merged": 1, "layers": [], "flow": "1e-3"},
    ],
)
def test_only_the_swept_keys_of_a_yaml_file_change(root, values, line_end):
    text = YAML_TEXT.replace("\n", line_end)
    (root / "c.yaml").write_bytes(text.encode())
    after = rendered(root / "c.yaml", values)
    assert yaml.safe_load(after) == with_values(yaml.safe_load(text), values)
    assert "# é comment" in after
    assert yaml.safe_load(rendered(root / "c.yaml", {}, absent=values)) == yaml.safe_load(text)


def test_aliases_follow_their_anchor_and_tags_stay(write):
    path = write("c.yaml", "lr: &lr 1\nsame: *lr\nturn: !degrees 90\nb: !ref <lr>\nc: !new:a.B {}")
    assert rendered(path, {"lr": 2, "turn": 45, "b": 3}) == (
        "lr: &lr 2\nsame: *lr\nturn: !degrees 45\nb: 3\nc: !new:a.B {}"
    )


@pytest.mark.parametrize(
    ("name", "text", "load"),
    [
        ("c.json", '\ufeff{"a": {"b": 1e-3, "c": "é"},\t"d": [1, {"e": 2}]}', json.loads),
        ("c.toml", 'd = [1, {e = 2}]\n[a]  # table\nb = 1e-3\nc = "é"\n', tomllib.loads),
    ],
)
def test_only_the_swept_keys_of_json_and_toml_change(write, name, text, load):
    before, values = load(text.lstrip("\ufeff")), {"a.b": [1e-5, 'q"'], "d.1.e": {"k": True}}
    assert load(rendered(write(name, text), values)) == with_values(before, values)
    assert load(rendered(write(name, text), {"a": 1}, absent=["d"])) == {**before, "a": 1}


TEXTS = st.text(st.characters(exclude_categories=["Cs", "Cn"]))
VALUES = st.recursive(
    st.booleans() | st.integers(-(2**60), 2**60) | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(st.text("ab. "), inner),
    max_leaves=5,
)


@given(VALUES)
def test_every_loader_reads_the_value_that_was_written(value):
    for load in (yaml.safe_load, YAML(typ="safe", pure=True).load):
        assert load(f"k: {value_text(value, 'yaml')}") == {"k": value}
    assert tomllib.loads(f"k = {value_text(value, 'toml')}") == {"k": value}
    assert math.isnan(yaml.safe_load(value_text(math.nan, "yaml")))


@pytest.mark.parametrize(
    ("name", "text", "grid", "words"),
    [
        ("c.yaml", "opt: {rate: 1}", {"opt.rat": 1}, "no key 'opt.rat'. Did you mean 'opt.rate'"),
        ("c.yaml", "optimizer: {lr: 1}", {"lr": 1}, "Did you mean 'optimizer.lr'"),
        ("c.yaml", "a: {b: 1}", {"a": 1, "a.b": 2}, "a part of 'a'"),
        ("c.yaml", "a: &a {b: {c: 1}}\nd: *a", {"d.b.c": 1}, "comes from an anchor"),
        ("c.yaml", "a: [1", {}, "not valid YAML"),
        ("c.yaml", "a: 1\n---\na: 2", {}, "several documents"),
        ("c.yaml", "", {}, "has no keys"),
        ("c.json", "{'a': 1}", {}, "not valid JSON"),
        ("c.toml", "a = 1", {"a": [None]}, "TOML has no null"),
        ("c.ini", "a = 1", {}, "is a .yaml"),
        ("../c.yaml", "a: 1", {}, "is outside"),
    ],
)
def test_refusals(freeze, write, name, text, grid, words):
    write(name, text)
    for program in (Script(write("t.py", READS_ARGUMENT), (name,)), Command(("cat", name))):
        with pytest.raises(InvalidSweep, match=words):
            freeze(program, grid, config=name)


def test_a_key_of_two_files_needs_config(freeze, write):
    write("a.yaml", "lr: 1")
    write("b.yaml", "lr: 1")
    script = Script(write("t.py", READS_ARGUMENT), ("a.yaml", "b.yaml"))
    with pytest.raises(InvalidSweep, match="Say with config="):
        freeze(script, {"lr": 2})
    assert [c["path"] for c in freeze(script, {"lr": 2}, config="b.yaml").program["configs"]] == [
        "b.yaml"
    ]


def test_each_file_that_is_swept_over_needs_the_key(freeze, write):
    write("a.yaml", "lr: 1")
    write("b.yaml", "rate: 1")
    with pytest.raises(InvalidSweep, match=r"b\.yaml has no key 'lr'"):
        freeze(Command(("cat", "{file}.yaml")), {"file": ["a", "b"], "lr": 2})


def test_an_option_goes_before_a_file_that_is_only_named(freeze, write):
    write("c.yaml", "lr: 1\nseed: 1")
    source = "p.add_argument('--lr'); p.add_argument('--seed'); p.add_argument('c')"
    assert "configs" not in freeze(Script(write("t.py", source), ("c.yaml",)), {"lr": 2}).program


def test_modules_and_files_that_only_a_config_or_an_argument_names_are_shipped(freeze, write):
    write("c.yaml", "base: base.yaml\nmodel: {_target_: models.net.Net}\n# old: models.old.Net")
    write("base.yaml", "loss: {class_path: losses.Focal}\noptimizer: torch.optim.Adam")
    for name in ("models/net.py", "models/old.py", "models/b.py", "losses.py", "hooks.py"):
        write(name)
    script = Script(write("t.py", "p.add_argument('--net')"), ("c.yaml", "--hook=hooks:run"))
    assert set(freeze(script, {"net": "models.b"}).files) == {
        *("t.py", "c.yaml", "base.yaml"),
        *("models/net.py", "models/b.py", "losses.py", "hooks.py"),
    }
