import pytest

from jupyter_gpufarm.capture.request import prepare
from jupyter_gpufarm.client.launching import preview
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.files.reading import read_sweep_file
from tests.spec.conftest import configs, notes, same

HEAD = "program: train.py\nmethod: grid\n"
RANDOM = "program: train.py\nmethod: random\nmetric: {name: loss}\n"
ONE = "parameters: {lr: {values: [1, 2]}}\n"


def test_the_sample_grid_has_27_trials(shared, write):
    found = preview(shared / "samples/wandb/sweep-grid.yaml", None, {})
    assert (len(found.trials), found.options.minimize) == (27, "loss_metric")
    assert "no file 'train.py'" in notes(found, "warning")
    assert "description, project" in notes(found, "info")


def test_the_bayes_and_hyperband_samples_map_onto_options(shared, write):
    bayes = preview(shared / "samples/wandb/sweep-bayes.yaml", None, {})
    assert (bayes.options.search, bayes.plan.configurations) == ("tpe", 27)
    hyperband = preview(shared / "samples/wandb/sweep-local-hyperband.yaml", None, {})
    assert hyperband.options.early_stop == {"after": [1, 3], "factor": 3}


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("min: 1, max: 8", "uniform(1,8,1)"),
        ("min: 0, max: 0.5", "uniform(0,0.5)"),
        ("distribution: q_uniform, min: 0.12, max: 0.49, q: 0.1", "uniform(0.1,0.5,0.1)"),
        ("distribution: log_uniform, min: 0, max: 1", "loguniform(1.0,2.71828182846)"),
        ("distribution: inv_log_uniform, min: -1, max: 0", "loguniform(1.0,2.71828182846)"),
        ("distribution: log_uniform_values, min: 1e-4, max: 0.1", "loguniform(0.0001,0.1)"),
        ("distribution: q_log_uniform_values, min: 32, max: 256, q: 8", "loguniform(32,256,8)"),
        ("distribution: normal, sigma: 2", "normal(0,2)"),
        ("distribution: q_log_normal, mu: 3", "lognormal(3,1,1)"),
    ],
)
def test_distributions(plan, parameter, expected):
    found = plan(f"{RANDOM}run_cap: 3\nparameters: {{lr: {{{parameter}}}}}")
    assert (found.plan.axes[0].values, len(found.trials)) == ([expected], 3)


def test_run_cap_counts_runs_and_min_iter_is_the_first_check(plan):
    lists = "parameters: {lr: {values: [1, 2]}, width: {values: [3, 4]}, seed: {values: [7, 8]}}"
    assert configs(plan(f"{HEAD}run_cap: 7\n{lists}")) == [
        {"lr": 1, "width": 3},
        {"lr": 1, "width": 4},
        {"lr": 2, "width": 3},
    ]
    found = plan(f"{RANDOM}run_cap: 4\nearly_terminate: {{type: hyperband, min_iter: 4}}\n{lists}")
    assert (len(found.trials), found.options.early_stop) == (4, {"after": 4, "factor": 3})
    assert "draws 50" in notes(plan(f"{RANDOM}parameters: {{lr: {{min: 0, max: 0.5}}}}"))


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("{value: [1, 2]}", [[1, 2]]),
        ("{value: null}", [None]),
        ("{values: [1e-3, no], distribution: categorical}", [0.001, "no"]),
        ("{min: 1, max: 3}", [1, 2, 3]),
        ("{min: 0, max: 0.3, q: 0.1, distribution: q_uniform}", [0.0, 0.1, 0.2]),
    ],
)
def test_parameters(plan, parameter, expected):
    found = plan(f"{HEAD}parameters: {{width: {parameter}}}")
    assert same([config["width"] for config in configs(found)], expected)


def test_nested_parameters_the_seed_and_the_goal(plan):
    found = plan(
        f"{HEAD}metric: {{name: acc, goal: maximize, target: 1}}\nrun_cap: 2\n"
        "parameters: {model: {parameters: {depth: {value: 2}}}, seed: {values: [4, 5]}}"
    )
    assert [(t.params, t.seed) for t in found.trials] == [({"model.depth": 2}, s) for s in (4, 5)]
    assert found.options.maximize == "acc"
    assert found.options.target == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD.replace("grid", "bayes") + ONE, "line 2: `search` needs a metric"),
        (HEAD.replace("grid", "best") + ONE, "line 2: The method is grid, random or bayes"),
        (RANDOM + "parameters: {lr: {distribution: zipf}}", "line 4: .*'lr' from zipf"),
        (RANDOM + "parameters: {lr: {values: [1], probabilities: [1, 2]}}", "line 4: .*as many"),
        (RANDOM + "parameters: {lr: {min: 2, max: 1}}", "line 4: .*high > low"),
        (HEAD + ONE + "early_terminate: {type: hyperband}", "line 4: .*`min_iter`"),
        ("program: train.py\n" + ONE, "needs a `method`"),
        (HEAD, "needs `parameters`"),
        (HEAD + ONE + "run_cap: 0", "line 4: `run_cap`"),
        (HEAD + ONE + "shedule: {}", "line 4: .*no key 'shedule'"),
        (HEAD + ONE + "metric: {name: a, goal: best}", "line 4: .*minimize or maximize"),
        (HEAD + ONE + "command: ['${arg}']", r"line 4: \${arg} is not a macro"),
        (HEAD + "parameters: {lr: {min: 0.1, max: 1}}", "cannot take 'lr' from min, max"),
        (HEAD + "parameters: {lr: {distribution: log_uniform, min: 1, max: 2}}", "log_uniform"),
        (HEAD + "parameters: {lr: {values: [1], probabilities: [1]}}", "probabilities"),
        (HEAD + "parameters: {lr: {min: 0, max: 1000000000}}", "1,000,000,001 values"),
        (HEAD + "parameters: {rate: {value: 1}}", "line 3: .*no parameter 'rate'"),
    ],
)
def test_what_cannot_be_honoured_is_named(plan, content, cause):
    with pytest.raises(InvalidSweep, match=cause):
        plan(content)


def test_the_macros_of_a_command(write):
    macros = ["${env}", "${interpreter}", "${program}", "{a}", "${envvar:X}", "${args_no_hyphens}"]
    recipe = read_sweep_file(write("a.yaml", f"{HEAD}{ONE}command: {macros}"))
    expected = ["env", "{@interpreter}", "train.py", "{{a}}", "{@env:X}", "{@args_no_hyphens}"]
    assert (recipe.kind, recipe.words) == ("command", expected)


def test_a_program_that_talks_to_wandb_gets_no_warning(plan, write):
    write("train.py", "import wandb\nlr = 1\nwandb.log({'loss': wandb.config.lr})")
    found = plan(HEAD + ONE)
    assert [file.name for file in found.files] == ["train.py"]
    assert notes(found, "warning") == ""


def test_a_random_search_needs_neither_a_metric_nor_a_cap(plan):
    found = plan("program: train.py\nmethod: random\nparameters: {lr: {min: 0.01, max: 0.1}}")
    assert (len(found.trials), found.options.metric) == (50, None)


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ("job: team/project/job:latest", "job only matter to W&B"),
        ("scheduler: {job: 'wandb/sweep-jobs/optuna:latest', num_workers: 2}", "scheduler"),
        (
            "apiVersion: v1\nkind: sweep\nimage_uri: a\nqueue: b",
            "apiVersion, kind, image_uri, queue",
        ),
        ("metric: {name: a, impute: worst}", "`metric.impute` is not used"),
        ("metric: {name: a, impute_while_running: 'false'}", "`metric.impute_while_running`"),
    ],
)
def test_keys_that_change_no_result_are_named_in_a_note(plan, more, named):
    found = plan(HEAD + ONE + more)
    assert (len(found.trials), notes(found, "warning")) == (2, "")
    assert named in notes(found, "info")


@pytest.mark.parametrize("command", ["", "command: ['${env}', python, '${program}', '${args}', a]"])
def test_a_job_with_no_program_is_planned_and_not_run(plan, tmp_path, command):
    found = plan(f"job: team/project/job:latest\nmethod: grid\n{ONE}{command}")
    assert len(found.trials) == 2
    assert "Add `program`" in notes(found, "warning")
    with pytest.raises(InvalidSweep, match=r"line 1: `job` names code that W&B keeps"):
        prepare("sweep.yaml", None, {}, (), tmp_path).freeze(tmp_path)


@pytest.mark.parametrize(
    ("keys", "after", "unused"),
    [
        ("min_iter: 2, max_iter: 27, s: 2", [3, 9], "`min_iter`"),
        ("min_iter: 2, max_iter: 27", 2, "`max_iter`"),
        ("min_iter: 2, s: 2, strict: true", 2, "`s`, `strict`"),
    ],
)
def test_hyperband_takes_the_keys_that_wandb_would(plan, keys, after, unused):
    found = plan(f"{RANDOM}{ONE}early_terminate: {{type: hyperband, {keys}}}")
    assert found.options.early_stop["after"] == after
    assert f"Not used: {unused}." in notes(found)


@pytest.mark.parametrize(
    ("parameter", "values", "warning"),
    [
        ("values: [1, 2, 3], probabilities: [0.5, 0, 0.5]", ["1", "3"], ""),
        ("values: [1, 2], probabilities: [0.9, 0.1]", ["1", "2"], "are equally likely"),
        ("distribution: beta", ["uniform(0,1)"], ""),
        ("distribution: q_beta, a: 2, b: 5, q: 0.1", ["uniform(0,1,0.1)"], "`a` and `b` are not"),
    ],
)
def test_weights_that_a_search_cannot_honour_are_a_warning(plan, parameter, values, warning):
    found = plan(f"{RANDOM}run_cap: 2\nparameters: {{lr: {{{parameter}}}}}")
    assert found.plan.axes[0].values == values
    assert warning in notes(found, "warning") if warning else not notes(found, "warning")


def test_the_keys_of_a_dict_value_keep_their_types(plan):
    found = plan(f"{HEAD}parameters: {{width: {{values: [{{0: 1, '1': 5}}]}}}}")
    assert same(configs(found), [{"width": {0: 1, "1": 5}}])
