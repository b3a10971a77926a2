"""What was decided on a machine with no GPU is decided again on the worker."""

import pytest

from ..conftest import TrialFailed, infos_of, warnings_of

IMPORTS = """
    import argparse, copy, dataclasses, functools, os, types, typing, torch
    from dataclasses import dataclass, field
    from torch import nn
"""
PICK = '"cuda" if torch.cuda.is_available() else "cpu"'
DEVICE = f"DEVICE = {PICK}"


def returning(expression):
    return f"def train(): return str({expression})"


# Each sets D, in one or more cells.
CHOICES = {
    "object": [f"D = torch.device({PICK})"],
    "string": [f"D = {PICK}"],
    "flag": ["use_cuda = torch.cuda.is_available()", "D = 'cuda' if use_cuda else 'cpu'"],
    "alias": ["from torch.cuda import is_available as ok", "D = ['cpu', 'cuda'][ok()]"],
    "count": ["n = torch.cuda.device_count()\nD = 'cuda' if n > 0 else 'cpu'"],
    "if": [
        """
        if torch.backends.mps.is_available():
            D = torch.device("mps")
        elif torch.cuda.is_available():
            D = torch.device("cuda")
            print(torch.cuda.get_device_name(0))
        else:
            D = torch.device("cpu")
        """
    ],
    "default then if": ["D = 'cpu'", "if torch.cuda.is_available(): D = 'cuda'"],
    "try assert": ["try:\n assert torch.cuda.is_available()\n D = 'cuda'\nexcept: D = 'cpu'"],
    "try tensor": ["try:\n torch.zeros(1).cuda()\n D = 'cuda'\nexcept Exception: D = 'cpu'"],
    "try raise": [
        """
        try:
            if not torch.cuda.is_available():
                raise RuntimeError
            D = "cuda"
        except RuntimeError:
            D = "cpu"
        """
    ],
    "helper": [
        """
        def get_device(force=False):
            if force or not torch.cuda.is_available():
                return torch.device("cpu")
            return torch.device("cuda")
        """,
        "D = get_device()",
    ],
    "helper with a loop": [
        """
        def get_device():
            for name, found in [("cuda", torch.cuda.is_available()), ("cpu", True)]:
                if found:
                    return name
        D = get_device()
        """
    ],
    "global statement": [f"def setup():\n global D\n D = {PICK}", "setup()"],
    "accelerator": [
        "a = torch.accelerator\nD = a.current_accelerator().type if a.is_available() else 'cpu'"
    ],
    "setting": [
        "args = argparse.Namespace(no_cuda=False)",
        "use = not args.no_cuda and torch.cuda.is_available()\nD = 'cuda' if use else 'cpu'",
    ],
    "own setting": [
        "cfg = {'gpu': True}\ncfg['gpu'] = cfg['gpu'] and torch.cuda.is_available()",
        "D = 'cuda' if cfg['gpu'] else 'cpu'",
    ],
    "settings made again": [
        "cfg = {'gpu': True}",
        "D = 'cuda' if cfg['gpu'] and torch.cuda.is_available() else 'cpu'",
        "cfg = {'gpu': False}",
    ],
    "own flag": [
        """
        parser = argparse.ArgumentParser()
        parser.add_argument("--gpu", default=True)
        args = parser.parse_args([])
        if args.gpu:
            args.gpu = torch.cuda.is_available()
        D = "cuda" if args.gpu else "cpu"
        """
    ],
    "property": [f"class C:\n @property\n def d(self): return {PICK}", "D = C().d"],
    "getattr": ["D = 'cuda' if getattr(torch, 'cuda').is_available() else 'cpu'"],
    "environment": [f"D = os.environ.get('NO_SUCH_DEVICE', {PICK})"],
    "reused name": [f"D = {PICK}\nD = torch.device(D)"],
    "unpacked": [f"D, n = {PICK}, 3"],
    "timed cell": [f"%%time\nD = {PICK}"],
    "run twice": [f"D = {PICK}", "D = 'cpu'", f"D = {PICK}"],
}


@pytest.mark.parametrize("name", CHOICES)
def test_every_way_to_choose_a_device_is_evaluated_again(lab, name):
    code = lab.freeze(IMPORTS, *CHOICES[name], returning("D"))
    assert lab.run(code, gpus=1) == "cuda"
    assert lab.run(code) == "cpu"
    assert "will be set again on each worker" in infos_of(code)
    assert warnings_of(code) == []


# The cell that holds DEVICE somewhere, and how the function gets at it.
HOLDERS = {
    "helper": ("def helper(): return DEVICE", "helper()"),
    "method": ("class A:\n def where(self): return DEVICE", "A().where()"),
    "class attribute": ("class A: device = DEVICE", "A.device"),
    "default": ("def helper(x, device=DEVICE): return device", "helper(1)"),
    "decorated default": ("@torch.no_grad()\ndef helper(*, d=DEVICE): return d", "helper()"),
    "method default": ("class A:\n def f(self, d=DEVICE): return d", "A().f()"),
    "closure": ("def make(d): return lambda: d\nhelper = make(DEVICE)", "helper()"),
    "probing closure": (f"def make():\n d = {PICK}\n return lambda: d\ng = make()", "g()"),
    "dict": ("cfg = {'run': os.urandom(4), 'gpu': {'on': DEVICE}}", "cfg['gpu']['on']"),
    "dict item": ("cfg = dict(lr=1)\ncfg['device'] = DEVICE", "cfg['device']"),
    "dict update": ("cfg = {}\ncfg.update(device=DEVICE)", "cfg['device']"),
    "dict copy": ("a = {'d': DEVICE}\nb = {**copy.deepcopy(a), 'x': 1}", "b['d']"),
    "tuple": ("pair = (object, DEVICE)", "pair[1]"),
    "list": ("all_ = []\nall_.append(DEVICE)", "all_[0]"),
    "namespace": ("cfg = types.SimpleNamespace()\ncfg.device = DEVICE", "cfg.device"),
    "dataclass default": ("@dataclass\nclass C:\n lr: float = 1\n d: str = DEVICE", "C().d"),
    "slots": ("@dataclass(slots=True)\nclass C:\n d: str = DEVICE", "C().d"),
    "frozen dataclass": ("@dataclass(frozen=True)\nclass C:\n d: str\nc = C(DEVICE)", "c.d"),
    "factory": (
        f"@dataclass\nclass C:\n d: str = field(default_factory=lambda: {PICK})\nc = C()",
        "c.d",
    ),
    "named tuple": ("class C(typing.NamedTuple):\n d: str\nc = C(d=DEVICE)", "c.d"),
    "constructor": (f"class C:\n def __init__(self): self.d = {PICK}\nc = C()", "c.d"),
    "base constructor": (
        "class B:\n def __init__(self, d): self.d = d\n"
        "class C(B):\n def __init__(self, d): super().__init__(d)\nc = C(DEVICE)",
        "c.d",
    ),
    "library object": ("import collections\nc = collections.OrderedDict(d=DEVICE)", "c['d']"),
    "autocast": (
        "import contextlib\n"
        "ctx = contextlib.nullcontext() if DEVICE == 'cpu' else torch.autocast(DEVICE)",
        "ctx.device",
    ),
    "partial": ("helper = functools.partial(dict, d=DEVICE)", "helper()['d']"),
    "positional partial": ("helper = functools.partial(str, DEVICE)", "helper()"),
    "argparse": (
        "p = argparse.ArgumentParser()\np.add_argument('--on', default=DEVICE)\n"
        "args = p.parse_args([])",
        "args.on",
    ),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_a_device_is_followed_into_what_holds_it(lab, name):
    cell, expression = HOLDERS[name]
    code = lab.freeze(IMPORTS, DEVICE, cell, returning(expression))
    assert lab.run(code, gpus=1) == "cuda"
    assert "will be set again" in infos_of(code)
    assert warnings_of(code) == []


@pytest.mark.parametrize(
    "launch", ["functools.partial(fit, device=DEVICE)", "Job(DEVICE)", "job.run", "make(DEVICE)"]
)
def test_a_device_in_the_launched_callable(lab, launch):
    cell = """
        def fit(device): return device
        def make(device): return lambda: device
        class Job:
            def __init__(self, device): self.device = device
            def __call__(self): return self.device
            def run(self): return self.device
        job = Job(DEVICE)
    """
    assert lab.run(lab.freeze(IMPORTS, DEVICE, cell, launch=launch), gpus=1) == "cuda"


def test_a_device_among_the_objects_of_the_grid(lab):
    cells = IMPORTS, f"D = torch.device({PICK})", "def train(): pass"
    code = lab.freeze(*cells, launch="train; objects={'d': D}")
    assert lab.run(code, "str(objects['d'])", gpus=1) == "cuda"


def test_settings_that_follow_from_the_device(lab):
    cell = """
        BATCH = 32
        BATCH *= max(1, torch.cuda.device_count())
        AMP = DEVICE.startswith("cuda")
        TAG = f"run-{DEVICE}"
        options = {"batch_size": BATCH}
        if AMP:
            options.update({"num_workers": 1, "pin_memory": True})
            ONLY_HERE = 7
        loader = torch.utils.data.DataLoader(list(range(100)), **options)
        def train():
            return BATCH, AMP, TAG, options, ONLY_HERE, len(loader), loader.pin_memory
    """
    code = lab.freeze(IMPORTS, DEVICE, cell)
    options = {"batch_size": 64, "num_workers": 1, "pin_memory": True}
    assert lab.run(code, gpus=2) == (64, True, "run-cuda", options, 7, 2, True)
    assert warnings_of(code) == []


@pytest.mark.parametrize(
    ("cell", "expression"),
    [
        ("DEVICE = 'cpu'", "DEVICE"),
        ("cfg = {'d': DEVICE}\ncfg['d'] = 'cpu'", "cfg['d']"),
        (f"off = os.path.exists('/')\nD = 'cpu' if off else {PICK}", "D"),
        ("other = 'cpu'", "other"),
        (f"FORCE = True\nD = 'cpu' if FORCE else {PICK}", "D"),
        (f"os.environ['D'] = 'cpu'\nD = os.getenv('D', {PICK})", "D"),
    ],
)
def test_a_value_set_by_hand_is_kept(lab, cell, expression):
    code = lab.freeze(IMPORTS, DEVICE, cell, returning(expression))
    assert lab.run(code, gpus=1) == "cpu"
    assert warnings_of(code) == []


def test_a_cell_that_is_kept_out_of_the_history_counts(lab):
    code = lab.freeze(IMPORTS, "DEVICE = 'cpu'", DEVICE, returning("DEVICE"), silent=[2])
    assert lab.run(code, gpus=1) == "cuda"
    code = lab.freeze(IMPORTS, DEVICE, "DEVICE = 'cpu'", returning("DEVICE"), silent=[1])
    assert lab.run(code, gpus=1) == "cpu"


@pytest.mark.parametrize(
    "cell",
    [
        "X = torch.randn(64 if DEVICE == 'cuda' else 8)",
        "import re\nX = re.compile(DEVICE)",
        "X = [f'cuda:{i}' for i in range(torch.cuda.device_count())]",
        "X = os.path.exists('/')\nX = X and torch.cuda.is_available()",
        "X = os.system('nvidia-smi-stand-in') == 0",
        "X = 8 if DEVICE == 'cuda' else 4\nglobals()['X'] = 5",
        f"exec('''X = torch.device({PICK})''')",
    ],
)
def test_what_cannot_be_evaluated_again_is_warned_of(lab, cell):
    (warning,) = warnings_of(lab.freeze(IMPORTS, DEVICE, cell, returning("X")))
    assert "'X'" in warning
    assert "inside the function" in warning


def test_nothing_is_said_or_run_again_for_what_the_function_does_not_use(lab):
    cell = """
        def evaluate(device):
            open("calls", "a").write("x")
            return torch.ones(2).to(device).sum().item()
        baseline = evaluate(DEVICE)
        unused = torch.randn(64 if DEVICE == "cuda" else 8)
    """
    code = lab.freeze(IMPORTS, DEVICE, cell, returning("baseline"))
    assert lab.run(code, gpus=1) == "2.0"
    assert code.notes == []
    assert (lab.cwd / "calls").read_text() == "x"


def test_a_device_from_a_local_module(lab):
    lab.write({"config.py": f"import torch\n{DEVICE}\ndef pick(): return {PICK}"})
    cells = "import config\nfrom config import DEVICE, pick\nD = pick()"
    code = lab.freeze(cells, "def train(): return DEVICE, D, config.DEVICE")
    assert lab.run(code, gpus=1) == ("cuda",) * 3


def test_a_device_from_a_script_run_in_the_notebook(lab):
    lab.write({"setup_all.py": f"import torch\n{DEVICE}\ndef helper(): return DEVICE"})
    code = lab.freeze("%run setup_all.py", "def train(): return DEVICE, helper()")
    assert lab.run(code, gpus=1) == ("cuda", "cuda")


def test_devices_in_a_script(lab):
    script = f"""
        import functools, torch
        def fit(given, closed): return TOP, given, closed()
        def main(passed):
            local = {PICK}
            def closed(): return local
            launch(functools.partial(fit, given=passed, closed=closed))
        if __name__ == "__main__":
            TOP = {PICK}
            main(TOP)
            TOP = "cpu"
    """
    assert lab.run(lab.script("train.py", script), gpus=1) == ("cuda",) * 3


def test_probes_of_other_frameworks(lab):
    site = lab.root / "site-packages"
    probe = "import torch\ndef probe(*_): return ['gpu'] * torch.cuda.device_count()\n"
    lab.write(
        {
            site / "jax.py": f"{probe}devices = probe",
            site / "tensorflow/__init__.py": "from . import config",
            site / "tensorflow/config.py": f"{probe}list_physical_devices = probe",
            site / "cupy.py": "import torch\nif not torch.cuda.is_available(): raise ImportError",
        }
    )
    cell = f"""
        import sys; sys.path.append({str(site)!r})
        import jax, tensorflow as tf
        N, M = len(jax.devices()), len(tf.config.list_physical_devices("GPU"))
        try:
            import cupy as xp
        except ImportError:
            import numpy as xp
        def train(): return N, M, xp.__name__
    """
    code = lab.freeze(cell)
    assert lab.run(code, gpus=2, prepare=f"sys.path.append({str(site)!r})") == (2, 2, "cupy")


def test_a_formula_that_fails_on_the_worker_names_its_variable(lab):
    cell = "NAME = torch.cuda.get_device_name(0) if torch.cuda.is_available() else 'none'"
    with pytest.raises(TrialFailed, match="'NAME' could not be fitted"):
        lab.run(lab.freeze(IMPORTS, cell, returning("NAME")), gpus=1)
