"""Process-wide settings of the notebook reach trials, or are named in a warning."""

import pytest

from tests.capture.conftest import warnings_of

PLAIN = "import numpy as np\ndef train(): return np.pi"
OPTIONS = {
    "np.seterr(divide='raise')": "np.geterr()['divide'] == 'raise'",
    "torch.set_default_dtype(torch.float64)": "torch.ones(1).dtype == torch.float64",
    "torch.backends.cuda.matmul.allow_tf32 = True": "torch.backends.cuda.matmul.allow_tf32",
    "torch.backends.cudnn.benchmark = True": "torch.backends.cudnn.benchmark",
    "torch.backends.cudnn.conv.fp32_precision = 'ieee'": (
        "torch.backends.cudnn.conv.fp32_precision == 'ieee'"
    ),
    "xr.set_options(arithmetic_join='outer')": "xr.get_options()['arithmetic_join'] == 'outer'",
    "pd.set_option('future.infer_string', False)": "pd.Series(['a']).dtype == object",
    "dask.config.set({'array.chunk-size': '1MB'})": "dask.config.get('array.chunk-size') == '1MB'",
    "sklearn.set_config(assume_finite=True)": "sklearn.get_config()['assume_finite']",
}
IMPORTS = "import dask.dataframe, numpy as np, pandas as pd, sklearn, torch, xarray as xr"


def test_library_options_reach_the_trial(lab):
    function = f"def train(): return [{', '.join(OPTIONS.values())}]"
    code = lab.freeze(IMPORTS, *OPTIONS, function)
    assert dict(zip(OPTIONS, lab.run(code), strict=True)) == dict.fromkeys(OPTIONS, True)
    assert warnings_of(code) == []


def test_importing_libraries_changes_nothing(lab):
    plain = lab.freeze(PLAIN)
    code = lab.freeze(IMPORTS, "pd.set_option('display.max_rows', 3)", PLAIN)
    assert (code.digest, code.env, code.notes) == (plain.digest, {}, [])
    assert lab.freeze(PLAIN, "np.seterr(all='raise')").digest != plain.digest


def test_variables_that_the_user_set_are_carried(lab):
    lab.write({"setup_run.py": "import os\nos.environ['SPLIT'] = 'b'"})
    cell = """
        import os, sys, setup_run
        os.environ["DATA_VERSION"] = "v2"
        %env TOKENIZERS_PARALLELISM=false
        os.environ.update(CUDA_VISIBLE_DEVICES="3", DASK_X="1", TOOL=sys.prefix + "/bin/tool")
    """
    code = lab.freeze(cell, PLAIN)
    assert code.env == {"DATA_VERSION": "v2", "SPLIT": "b", "TOKENIZERS_PARALLELISM": "false"}
    assert warnings_of(code) == []
    assert lab.freeze(cell.replace("v2", "v3"), PLAIN).digest != code.digest


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("os.environ['HF_TOKEN'] = 'abcdef'", "secrets=['HF_TOKEN']"),
        ("os.environ['DB'] = 'postgres://me:word@host/db'", "secrets=['DB']"),
        ("os.environ['SERVICE'] = '0123456789abcdef' * 2", "secrets=['SERVICE']"),
        ("os.environ.update(dict([('split'.upper(), 'b')]))", "SPLIT"),
        ("torch.set_default_device('meta')", "set_default_device"),
        ("torch.set_grad_enabled(False)", "set_grad_enabled"),
    ],
)
def test_what_is_not_carried_is_named(lab, cell, named):
    code = lab.freeze("import os, torch", cell, PLAIN)
    [warning] = warnings_of(code)
    assert named in warning
    assert code.env == {}


@pytest.mark.parametrize(
    ("cell", "warm"),
    [
        ("def train():\n os.environ['A'] = '1'\n import torch", False),
        ("def set_up(): os.environ['A'] = '1'\ndef train():\n set_up()\n import torch", False),
        ("def train():\n import early, torch", False),
        ("def train():\n import torch\n os.environ['A'] = '1'", True),
        ("def train(): os.environ['A'] = '1'", True),
    ],
)
def test_code_that_sets_variables_before_an_import_is_not_warm(lab, cell, warm):
    lab.write({"early.py": "import os\nos.environ.setdefault('A', '1')"})
    assert lab.freeze("import os", cell).warm is warm
