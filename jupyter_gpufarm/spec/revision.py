"""One frozen version of a sweep's code."""

from pydantic import BaseModel

from .code import Code
from .grid.configurations import Config
from .options.launch_options import Options

MENDABLE = ("include", "pip", "env", "timeout")  # the options that `retry` takes
REVISED = (*MENDABLE, "exclude", "secrets")  # a sweep file may bring these too


class Revision(BaseModel):
    """The code, and the options that it runs with. `GET sweeps/<name>/revisions` lists them."""

    code: Code
    options: Options
    origin: str | None = None  # the absolute path of the file that was given as the code
    # The first revision in the unbroken row that has this same code. Those share their checkpoints.
    code_from: int = 1
    later_axes: list[str] = []  # added after it was replaced, so its code may not take them

    def params(self, config: Config) -> Config:
        """Give the values of a configuration that this revision's code gets."""
        return {name: value for name, value in config.items() if name not in self.later_axes}

    def runs_like(self, code: Code, options: Options) -> bool:
        """Say whether a revision of this code and these options would change nothing."""
        parts = {"files", "program", "env"}
        is_alike = self.code.model_dump(include=parts) == code.model_dump(include=parts)
        return is_alike and is_same_code(self.code, code) and self.options == options


def is_same_code(old: Code, new: Code) -> bool:
    """Say whether two snapshots differ at most in further files, variables and swept names."""
    return not changed_files(old, new) and (
        old.digest == new.digest or (old.kind == new.kind and _have_one_logic(old, new))
    )


def changed_files(old: Code, new: Code) -> list[str]:
    return [name for name, blob in old.files.items() if new.files.get(name, blob) != blob]


def _have_one_logic(old: Code, new: Code) -> bool:
    before, after = old.program or {}, new.program or {}
    if any(before.get(key) != after.get(key) for key in ("path", "args", "argv", "source")):
        return False
    if old.kind in ("function", "cell") or (old.made_from.logic and new.made_from.logic):
        return (old.made_from.logic or old.digest) == (new.made_from.logic or new.digest)
    return old.payload.get("notebook") == new.payload.get("notebook")
