"""Writing text that users and their programs chose, without letting it steer the terminal."""

import re
import shlex

import click

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# The server words its advice for Python. A TypeError of the user's own resume() is not advice.
_ADVICE = {
    r"gf\.sweeps\(\)": "`gpufarm list`",
    r"(?<![\w.])(pause|resume|cancel|retry)\(\)(?! (?:missing|takes|got) )": r"`gpufarm \1`",
}


def plain(text: str) -> str:
    """Make text one line, with its control characters spelled out."""
    if text.isprintable():
        return text
    text = _COLOURS.sub("", text)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def prose(text: str) -> str:
    """Make a message of several lines safe, and reword its advice for the command line."""
    for call, command in _ADVICE.items():
        text = re.sub(call, command, text)
    return "\n".join(map(plain, text.split("\n")))


def say(text: str) -> None:
    """Print to standard error. Standard output is only for what was asked for."""
    click.echo(prose(text), err=True)


def command(verb: str, *words: str) -> str:
    """Write a command that can be pasted into a shell."""
    return shlex.join(["gpufarm", verb, *words])


def number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.5g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
