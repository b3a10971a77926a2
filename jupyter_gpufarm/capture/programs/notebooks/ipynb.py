"""Reads a notebook file, and cuts it down to what a trial should run."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from ....errors import InvalidSweep
from ...staging import digest_of
from ...syntax import first_line, parse_or_refuse
from ..launches import driving_statements
from ..shipped_files import read_bytes
from .magic_lines import Magic, clean, mask

_INSTALLS = re.compile(
    r"[%!]*\s*(sudo +)?(\S*python\S* +-m +|\{sys\.executable\} +-m +|uv +)?"
    r"(pip3?|conda|mamba|micromamba|apt|apt-get|uv) +(-\S+ +)*(install|uninstall|update|add)\b"
)
_DRIVES = re.compile(r"[%!]+\s*gpufarm\b|%?(re)?load_ext +jupyter_gpufarm\b")
_INTERACTIVE = re.compile(
    r"%(autosave|debug|pdb|tensorboard|connect_info|qtconsole|clear)\b"
    r"|%?(re)?load_ext +(tensorboard|\w+_black)\b"
)


class Document:
    """The cells of a notebook, without outputs, so that saving it again keeps its digest."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.cells = _read_cells(path)
        self.installs: list[str] = []  # the lines that would install packages
        self.commands: list[str] = []  # the magics and shell commands that stay
        self.driving: set[int] = set()  # the cells that have lost lines about sweeps
        sweeps = []
        for index in range(len(self.cells)):
            for magic in self._mask(index)[1]:
                if _INSTALLS.match(magic.text):
                    self.installs.append(magic.text)
                elif _DRIVES.match(magic.text):
                    self.driving.add(index)
                    sweeps += [magic.target] if magic.target else []
                elif not _INTERACTIVE.match(magic.text):
                    self.commands.append(magic.text)
                    continue
                self._skip(index, magic.lines, magic.indent)
        for index, statement in list(driving_statements(self._parse(), sweeps)):
            start = first_line(statement)
            self._skip(index, range(start - 1, statement.end_lineno or start), "")
            self.driving.add(index)
        self.trees = self._parse()

    def tagged(self, tag: str) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if tag in cell["metadata"]["tags"]]

    def _parse(self) -> list[ast.Module]:
        return [parse_or_refuse(self._mask(at)[0], self.name) for at in range(len(self.cells))]

    def _mask(self, index: int) -> tuple[str, list[Magic]]:
        cell = self.cells[index]
        if cell["cell_type"] != "code" or "skip-execution" in cell["metadata"]["tags"]:
            return "", []
        return mask(cell["source"], f"Cell {index + 1} of {self.name}")

    def _skip(self, index: int, numbers: range, indent: str) -> None:
        lines = self.cells[index]["source"].split("\n")
        for number in numbers:
            stand_in = f"{indent}pass  " if indent and number == numbers.start else ""
            lines[number] = f"{stand_in}# not run in a trial: {lines[number].removeprefix(indent)}"
        self.cells[index]["source"] = "\n".join(lines)


def logic_of(cells: list[dict[str, Any]]) -> str:
    """Digest the lines that a trial runs. Text, comments and lines about sweeps don't count."""
    run = (c for c in cells if "skip-execution" not in c["metadata"]["tags"])
    lines = (line for c in run if c["cell_type"] == "code" for line in c["source"].split("\n"))
    return digest_of([line for line in lines if line.strip() and not line.lstrip().startswith("#")])


def _read_cells(path: Path) -> list[dict[str, Any]]:
    try:
        notebook = json.loads(read_bytes(path))
        metadata = notebook.get("metadata", {})
        language = metadata.get("kernelspec", {}).get("language", "python").lower()
        cells = [_plain(cell) for cell in notebook["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        reason = error if isinstance(error, ValueError) else "it has no list of cells"
        raise InvalidSweep(
            f"{path.name} is not a notebook of format 4 ({reason}). Open and save it in Jupyter.",
            "code",
        ) from None
    if not language.startswith("python"):
        raise InvalidSweep(
            f"{path.name} is written in {language}, and only Python notebooks can be swept. "
            "Export it as a script, and launch that as a command.",
            "code",
        )
    return cells


def _plain(cell: dict[str, Any]) -> dict[str, Any]:
    tags = list(cell.get("metadata", {}).get("tags", ()))
    source = clean("".join(cell["source"]))
    return {"cell_type": cell["cell_type"], "metadata": {"tags": tags}, "source": source}
