"""What a client reads of a returned value, with no server in between."""

import json

from jupyter_gpufarm.client.outputs.files import OutputFiles
from jupyter_gpufarm.client.outputs.result import result_of
from jupyter_gpufarm.remote.job import Outcome
from jupyter_gpufarm.remote.results import returned
from tests.client.answers import trial


def collected(value, outputs, mask=None):
    outputs.mkdir(parents=True)
    returned.collect(value, str(outputs), outcome := Outcome(), mask)
    return Outcome(**json.loads(json.dumps(vars(outcome))))


def where(outputs):
    files = [path for path in outputs.rglob("*") if path.is_file()]
    return {"url": None, "files": {str(path.relative_to(outputs)): str(path) for path in files}}


def view_of(outcome, params=None, **rest):
    view = trial(params or {}, arrays=outcome.arrays, **rest)
    return view | {"metrics": outcome.metrics, "result": outcome.result}


def result(outcome, outputs, **rest):
    return result_of(view_of(outcome, **rest), OutputFiles(where(outputs)))
