"""The code of a sweep, frozen at launch."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


def has_place(name: str) -> bool:
    """Say whether a relative path stays in a trial's working folder, or in its two parents."""
    path = PurePosixPath(name.removeprefix("../").removeprefix("../"))
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


class Note(BaseModel):
    """Something that the user should know. A warning means that results may be wrong."""

    level: Literal["info", "warning"]
    text: str


class Parameter(BaseModel):
    """One thing that the grid can set in the code."""

    name: str
    required: bool
    default: str | None = None  # in the value grammar; None if there is none or it has no such form
    type: str | None = None  # "int", "float", "bool" or "str", where the code says so
    choices: list[str] | None = None  # in the value grammar
    help: str | None = None


class Signature(BaseModel):
    """What the code accepts. `seed` is among the parameters if the code takes it."""

    name: str
    parameters: list[Parameter]
    takes_any: bool = False  # it has **kwargs
    # The path of the notebook or script that has it. Where that and the name don't tell a function
    # from others, "#" and a hash of its definition follow.
    defined_in: str | None = None


class Blob(BaseModel):
    """A file, stored and sent under the hash of its content."""

    sha256: Sha256
    size: int


class MadeFrom(BaseModel):
    """What is needed to notice edits to frozen code, and to freeze it again."""

    logic: str | None = None  # a digest of a function and its values, or of a notebook's code
    definitions: dict[str, str] = {}  # a digest of each function and class of `__main__`, by name
    paths: dict[str, str] = {}  # the originals of the files that are not at their place in `root`
    args: list[str] = []  # the fixed arguments that the call gave, after those of a sweep file
    file_options: dict[str, Any] | None = None  # a sweep file's own include, pip, env and timeout


# `Code.program` tells `remote.programs` how to run the code. Stored sweeps hold it, so keys may be
# added but keep their meaning. It is None for a function that needs none of them.
#   run          "function", "script", "notebook", "cell" or "command"
#   patterns     metric name to the regular expression that finds it in the output
#   variables    the global variables that are the metrics
#   executables  the files that get their executable bit back
#   folders      the folders, from the working one, that hold local modules
#   make         the empty folders that the code expects to write into
#   path, args   a script's or notebook's place in the working folder; a script's fixed arguments
#   flags        how each `param` becomes arguments: its `form`, `flag`, `type`, `on` and `off`
#   edits        where each `param` replaces source: the `cell` and a `span` as `ast` counts it
#   source       the text of a cell; `globals` maps the variables set before it to their `param`
#   argv, env    a command's arguments and variables, each a list of pieces: text,
#                {"param": name} or {"macro": name}; with `seed_in_args`, {@args} has the seed too
#   module       the dotted name of a script that runs as `python -m` would
#   placeholders the fixed arguments that have any: their position and their pieces, as in `argv`
#   parser       the names for the parser that a trial asks: `guessed` ones are in `flags` too,
#                `offered` ones and `constants` are passed only if it has such an option
#   configs      config files: `path`, `format`, the payload's `template`, the swept `names` in it,
#                and `when`, the parameter values with which a trial uses the file
#   wandb        `logs_in`; the `names` for wandb.config, the `flat` ones among them, and `seeds`
#   routes       the dotted argument of a function that each name goes to, or None for none
#   seeded       a function's parameters whose settings get the seed
#   A flag of the form "dict" gets its `names` as one dict. An edit with `fields` wraps the call
#   that makes the settings `param`, which get the seed if it is `seeded`.
class Code(BaseModel):
    """One revision: the frozen code, its files, and how a worker is to run it."""

    kind: Literal["function", "script", "notebook", "cell", "command"] = "function"
    signature: Signature
    digest: str  # equal for the same code and captured values, in any kernel
    python: str  # the minor version that pickled it, such as "3.11"
    executable: str  # the launching interpreter
    imports: list[str] = []  # the installed top-level packages that it uses
    payload: dict[str, Blob]  # what `remote.loading.load` reads
    files: dict[str, Blob] = {}  # copied into the working folder of each trial, by relative path
    program: dict[str, Any] | None = None  # see above
    versions: dict[str, str] = {}  # of the distributions behind `imports`, where it was launched
    git_commit: str | None = None  # ends in "-dirty" if tracked files had changes
    notes: list[Note] = []
    root: str | None = None  # the folder that it was launched from
    env: dict[str, str] = {}  # variables that the notebook had set; the option `env` goes first
    # The variables that carry the credentials found in captured objects, each with the name of a
    # variable of the launching process that had the same value, if any did. Never the values.
    secrets: dict[str, str | None] = {}
    warm: bool = True  # whether `imports` may be imported before the code runs
    made_from: MadeFrom = MadeFrom()

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, Blob]) -> dict[str, Blob]:
        for name in files:
            if not has_place(name):
                raise ValueError(f"'{name}' is not a path inside the working folder or its parents")
        return files

    def blobs(self) -> dict[str, int]:
        """The size of every blob, by its hash."""
        return {blob.sha256: blob.size for blob in (*self.payload.values(), *self.files.values())}
