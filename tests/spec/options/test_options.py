import re
from pathlib import Path

import pytest

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.code import Code, Signature
from jupyter_gpufarm.spec.options.launch_options import Options, read_options
from jupyter_gpufarm.spec.profile import Profile, read_profiles
from jupyter_gpufarm.spec.sweep_spec import SweepSpec


@pytest.mark.parametrize(
    ("name", "given", "stored"),
    [
        ("seeds", 3, [0, 1, 2]),
        ("seeds", [42, 7, 42], [42, 7]),
        ("timeout", "1h 30 min", 5400),
        ("timeout", "01:00:05", 3605),
        ("include", Path("data"), ["data"]),
        ("env", {"N": 4}, {"N": "4"}),
        ("metrics", "accuracy", ["accuracy"]),
        ("metrics", {"loss": re.compile(r"loss (\S+)")}, {"loss": r"loss (\S+)"}),
        ("metrics", {"loss": re.compile("loss (.+)", re.I)}, {"loss": "(?i)loss (.+)"}),
        ("pip", ["timm>=1,<2", "a[b] @ https://example.org/a.whl"], None),
        ("retries", None, 0),
    ],
)
def test_options_are_stored_in_one_form(name, given, stored):
    options = read_options({name: given})
    assert getattr(options, name) == (given if stored is None else stored)
    assert read_options(options.model_dump()) == options


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("seed", 3, "Did you mean 'seeds'"),
        ("seeds", 0, "1 to 100,000"),
        ("seeds", True, "count or a list"),
        ("seeds", {1: 2}, "count or a list"),
        ("seeds", range(10**30), "1 to 100,000"),
        ("seeds", [-1], "from 0"),
        ("gpus_per_trial", 1.5, "fraction"),
        ("max_gpus", True, "give a number"),
        ("timeout", "500ms", "give seconds"),
        ("name", "../up", "names a folder"),
        ("env", {"CUDA_VISIBLE_DEVICES": "0"}, "gpus_per_trial"),
        ("metrics", {"loss": "("}, "regular expression"),
        ("metrics", [1], "list of variable names"),
        ("pip", "--index-url=x", "none of pip's flags"),
        ("pip", "requirements.txt", "no files"),
        ("where", "a ==", "cannot be read"),
    ],
)
def test_a_bad_option_is_refused_under_its_name(name, given, cause):
    with pytest.raises(InvalidSweep, match=cause) as refusal:
        read_options({name: given})
    assert refusal.value.field == name


@pytest.mark.parametrize(
    "given",
    [
        {"storage": "s3://me:hunter2@bucket"},
        {"pip": "a @ https://me:hunter2@example.org/a.whl"},
        {"secrets": "TOKEN=hunter2"},
        {"secrets": {"TOKEN": "hunter2"}},
    ],
)
def test_a_credential_that_would_be_stored_is_refused_and_not_repeated(given):
    with pytest.raises(InvalidSweep) as refusal:
        read_options(given)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["search", "samples", "early_stop", "race", "max_gpu_hours"])
def test_the_ways_of_spending_less_can_be_off(name):
    for off in (None, False, "off"):
        assert read_options({name: off}) == Options()


def test_there_is_one_goal():
    with pytest.raises(InvalidSweep, match="not both"):
        read_options({"maximize": "a", "minimize": "b"})


def test_profiles_from_json():
    text = '\ufeff{"cpu": {"backend": "local", "cpu_slots": 4, "linger": "2m"}}'
    (profile,) = read_profiles(text, "here").values()
    assert (profile.name, profile.kind, profile.slots, profile.linger) == ("cpu", "cpu", 4, 120)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "here is not JSON"),
        ('{"backend": "local"}', "must map names"),
        ('{"a": {"backend": "local", "max_gpu": 1}}', "'a' in here.*Did you mean 'max_gpus'"),
        ('{"a": {}}', "'backend' is missing"),
    ],
)
def test_a_bad_profile_says_where_it_is(text, cause):
    with pytest.raises(InvalidSweep, match=cause):
        read_profiles(text, "here")


def test_a_launch_differs_by_its_content_and_not_by_its_order():
    signature = Signature(name="train", parameters=[])
    spec = SweepSpec(
        id="1",
        name="a",
        created=0,
        code=Code(signature=signature, digest="d", python="", executable="", payload={}),
        grid=[[{"a": 1}, {"a": 2}], [{"b": 1}]],
        seeds=[0, 1],
        options=Options(),
        profile=Profile(name="cpu", backend="local"),
        storage=None,
        notes=[],
    )
    again = {"grid": [[{"b": 1.0}], [{"a": 2}, {"a": 1}]], "seeds": [1, 0], "id": "2"}
    assert spec.differences(spec.model_copy(update=again)) == []
    other = spec.model_copy(update={"seeds": [0], "options": Options(where="a > 1")})
    assert spec.differences(other) == ["the seeds", "where (None then, 'a > 1' now)"]
