"""The JSON Schema of our sweep file, for editors. Running this module prints it."""

from __future__ import annotations

import json
from typing import Annotated, Any, Literal

from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from ..grid.ranges import MAX_TRIALS
from ..options.launch_options import MAX_SEED, Options
from .native import KINDS

_Scalar = str | float | bool
_Words = str | list[_Scalar]
_Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
_OWN: dict[str, Any] = {
    "script": str,
    "notebook": str,
    "command": _Words,
    "args": _Words,
    "grid": dict[str, Any] | list[dict[str, Any]] | str,
    "description": str,
}
# What a file may hold for an option, where that is more than the form in which it is stored.
_AS_TYPED: dict[str, Any] = {
    "seeds": Annotated[int, Field(ge=1, le=MAX_TRIALS)] | list[_Seed] | str,
    "timeout": Annotated[float, Field(gt=0)] | str,
    "metrics": str | list[str | dict[str, str | None]] | dict[str, str | None],
    "env": dict[str, _Scalar],
    "early_stop": bool | int | list[int] | dict[Literal["after", "factor"], float | list[int]],
    "search": Literal["grid", "random", "sobol", "tpe"],
    **dict.fromkeys(("include", "exclude", "pip", "secrets"), str | list[str]),
}
_MEANINGS = {
    "script": "The path of a Python script, from this file.",
    "notebook": "The path of a notebook, from this file.",
    "command": "A command in any language, with placeholders such as {lr}.",
    "args": "Fixed arguments for the script or command.",
    "grid": "The values of each parameter, a list of configurations, or the path of a CSV table.",
    "description": "For the reader of this file. It changes nothing.",
    "seeds": "A count (0 to n-1), or a list.",
    "gpus_per_trial": "0, a fraction, or a whole number.",
    "max_gpus": "The most GPUs that the sweep holds at once.",
    "profile": "Which kind of worker.",
    "name": "The same launch under the same name returns the sweep that exists.",
    "maximize": "The metric that ranks, highest first. It is found by its name.",
    "minimize": "The metric that ranks, lowest first. It is found by its name.",
    "metrics": "Names of variables to read, {name: pattern} to match on the output, or both.",
    "config": "A YAML, JSON or TOML file whose keys the grid sets, in each trial's own copy.",
    "where": "Which configurations to keep, as in: lr < 0.1 or width == 64",
    "retries": "How often a trial whose code fails is tried again.",
    "timeout": "For each attempt: seconds, or text such as 2h.",
    "include": "Files, folders or gitignore patterns to ship.",
    "exclude": "Files, folders or gitignore patterns not to ship.",
    "pip": "Requirements to install on each worker first.",
    "env": "Variables to set.",
    "secrets": "Names of variables to forward. Their values are never written down.",
    "launcher": "One process for each GPU, wired together, on as many workers as needed.",
    "race": "After the first three, seeds go only to configurations still in contention.",
    "early_stop": "Stop configurations whose curves are behind: true, or after so many reports.",
    "search": "Draw `samples` configurations from the grid's lists and ranges.",
    "samples": "How many configurations a search draws.",
    "search_seed": "Random and Sobol searches repeat exactly from this.",
    "target": "Start no more trials once the mean of a configuration reaches this.",
    "max_gpu_hours": "The sweep pauses before it has held GPUs for longer.",
    "storage": "An fsspec URL or a folder, for checkpoints and outputs.",
}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema() -> dict[str, Any]:
    typed: dict[str, Any] = {k: (v | None, None) for k, v in (_OWN | _AS_TYPED).items()}
    model = create_model("SweepFile", __base__=Options, **typed)
    found = model.model_json_schema(schema_generator=_Generator)["properties"]
    properties = {name: {"description": _MEANINGS[name], **found[name]} for name in found}
    return {
        "$schema": _Generator.schema_dialect,
        "title": "A sweep file of jupyter-gpufarm",
        "type": "object",
        "properties": {"$schema": {"type": "string"}, **properties},
        "additionalProperties": False,
        "oneOf": [{"required": [kind]} for kind in KINDS],
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
