"""Tables and paragraphs: fitted and coloured on a terminal, plain and uncut in a pipe."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import rich.table
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.text import Text

from ..errors import InvalidSweep
from ..remote import values
from ..spec.api.views import SweepDetail
from ..spec.sheets import strict
from .safe_text import plain, prose

_NARROWEST = 14  # that a column of long text is wrapped to
_STATES = {"running": "cyan", "done": "green", "paused": "yellow", "failed": "red"}


@dataclass(frozen=True)
class Table:
    """A table to print, whose cells are text already."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Sequence[str] = ()  # the headers of the columns of figures
    cut: bool = False  # on a narrow terminal its text is cut short, not wrapped


@dataclass(frozen=True)
class Paragraph:
    """Text to print, with a rich style for terminals."""

    text: str
    style: str = ""
    is_verbatim: bool = False  # it is the user's own, so advice in it is not reworded

    def safe_text(self) -> str:
        if self.is_verbatim:
            return "\n".join(map(plain, self.text.splitlines()))
        return prose(self.text)


Block = Table | Paragraph


def print_blocks(blocks: Iterable[Block]) -> None:
    if not sys.stdout.isatty():
        click.echo("\n\n".join(map(_written, blocks)))
        return
    console = Console()
    for index, block in enumerate(blocks):
        console.line(index > 0)
        if isinstance(block, Table) and not block.cut and not _fits(block, console.width):
            click.echo(_written(block))  # rich would split figures, or drop whole columns
        else:
            # The terminal wraps paragraphs itself, so that a command in one can be copied.
            console.print(_drawn(block), soft_wrap=isinstance(block, Paragraph))


def picture(blocks: Iterable[Block]) -> RenderableType:
    """Join blocks into one thing that rich can redraw in place."""
    return Group(*(part for block in blocks for part in (Text(), _drawn(block))))


def print_json(data: Any) -> None:
    click.echo(json.dumps(strict(data), indent=1))


def write_out(data: bytes, output: Path | None) -> None:
    """Write to the file that `--output` names, or else to standard output."""
    if output is None:
        return click.echo(data, nl=False)
    try:
        output.write_bytes(data)
    except OSError as error:
        raise InvalidSweep(f"{output} cannot be written: {error.strerror}.") from None


def decoded(params: dict[str, Any]) -> dict[str, Any]:
    return {name: values.decode(value) for name, value in params.items()}


def sweep_json(detail: SweepDetail) -> dict[str, Any]:
    leaders = [rank for rank in detail.leaders.ranks if rank.n]
    return {
        **detail.sweep.model_dump(),
        "metric": detail.leaders.metric,
        "leaders": [{**rank.model_dump(), "params": decoded(rank.params)} for rank in leaders],
        "devices": [device.model_dump() for device in detail.devices],
    }


def _drawn(block: Block) -> RenderableType:
    """Convert a block for rich. All cells are Text, since rich would read a string as markup."""
    if isinstance(block, Paragraph):
        return Text(block.safe_text(), block.style)
    table = rich.table.Table(box=None, pad_edge=False)
    for header, width in zip(block.headers, _widths(block), strict=True):
        gives_way = width > _NARROWEST
        table.add_column(
            Text(plain(header), no_wrap=block.cut),
            justify="right" if header in block.right else "left",
            overflow="ellipsis" if block.cut else "fold",
            no_wrap=header in block.right if block.cut else not gives_way,
        )
    styles = [_STATES if header.lower() == "state" else {} for header in block.headers]
    for row in block.rows:
        cells = zip(row, styles, strict=True)
        table.add_row(*(Text(plain(c), style.get(c, ""), no_wrap=block.cut) for c, style in cells))
    return table


def _widths(table: Table) -> list[int]:
    columns = zip(table.headers, *table.rows, strict=True)
    return [max(cell_len(plain(cell)) for cell in column) for column in columns]


def _fits(table: Table, width: int) -> bool:
    return sum(min(column, _NARROWEST) + 2 for column in _widths(table)) - 2 <= width


def _written(block: Block) -> str:
    if isinstance(block, Paragraph):
        return block.safe_text()
    rows = [list(map(plain, row)) for row in (block.headers, *block.rows)]
    for index, (header, width) in enumerate(zip(block.headers, _widths(block), strict=True)):
        for row in rows:
            gap = " " * (width - cell_len(row[index]))
            row[index] = gap + row[index] if header in block.right else row[index] + gap
    return "\n".join("  ".join(row).rstrip() for row in rows)
