"""Completes a script's arguments at the moment when its parser is about to read them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...job import Refusal
from ..passing import flags
from ..passing.seed_names import seed_keys


@dataclass
class Option:
    """One option of a real parser."""

    spellings: list[str]  # empty for a positional argument
    dest: str  # the name under which the script sees the value
    write: Callable[[Any], list[str]]  # the arguments that give it a value
    position: int | None = None  # where those arguments go, if not at the end
    default: Any = None
    is_switch: bool = False
    may_be_shortened: bool = False  # whether the parser takes `--lr` for `--lr-decay`

    @property
    def names(self) -> set[str]:
        return set(map(plain_name, [self.dest, *self.spellings]))


class CommandLine:
    """The values that the launch could not match with an option by reading the source.

    `guessed` values are in `sys.argv` already as `--name=value`, which suits a parser that has no
    hook. `offered` values and the seed are passed only to a parser that has such an option.
    """

    def __init__(
        self, guessed: dict[str, Any], offered: dict[str, Any], seed: int, warnings: list[str]
    ) -> None:
        self.guessed, self.warnings = guessed, warnings
        self.left_over: list[str] | None = None  # what the last parser did not recognize
        self._offered, self._seed = offered, seed
        self._guesses = {
            name: flags.words({"form": "value", "flag": f"--{name}"}, value)
            for name, value in guessed.items()
        }
        self._written = list(self._guesses.values())
        fixed = [word for word in _without(sys.argv[1:], self._written) if word.startswith("-")]
        self._fixed = {plain_name(word.partition("=")[0]) for word in fixed}

    def is_source_of(self, args: list[str]) -> bool:
        """Say whether `args` come from the command line, unlike those of `parse_args([])`."""
        given = sys.argv[1:]
        return (
            not given
            or bool({*_hyphenated(given)} & {*_hyphenated(args)})
            or args == self.left_over
        )

    def complete(self, args: list[str], describe: Callable[[list[str]], list[Option]]) -> list[str]:
        """Return `args` with each value in the form that the options from `describe` want."""
        rest = _without(args, self._written)
        options = describe(rest)
        end = rest.index("--") if "--" in rest else len(rest)
        additions = [
            (end if option.position is None else option.position, self._write(name, option, value))
            for name, option, value in self._matches(options)
        ]
        for name, guess in self._guesses.items():
            if not _find(name, options) and _without(args, [guess]) != args:
                _check_not_shortened(name, options)
                additions.append((end, guess))  # keep the guess: a later parser may know it
        additions.sort(key=lambda each: each[0])
        for position, words in reversed(additions):
            rest[position:position] = words
        self._written += [words for _, words in additions if words not in self._written]
        if args == sys.argv[1:]:
            sys.argv[1:] = rest  # for a script that starts itself again, as Lightning's ranks do
        return rest

    def _matches(self, options: list[Option]) -> list[tuple[str, Option, Any]]:
        free = [each for each in options if each.spellings and self._fixed.isdisjoint(each.names)]
        found = [(name, _find(name, free), value) for name, value in self._offered.items()]
        found += [(name, _find(name, options), value) for name, value in self.guessed.items()]
        matches = [(name, option, value) for name, option, value in found if option]
        places = [each for each in options if not each.spellings]
        # Positional arguments go first and in order, since an option with a list would take them.
        matches.sort(key=lambda each: places.index(each[1]) if each[1] in places else len(places))
        taken = [option for _, option, _ in matches]
        labels = {plain_name(max(each.spellings, key=len)) for each in options if each.spellings}
        for name in seed_keys(sorted(labels)):
            if (option := _find(name, free)) and option not in taken and not option.is_switch:
                matches.append((name, option, self._seed))
        return matches

    def _write(self, name: str, option: Option, value: Any) -> list[str]:
        words = option.write(value)
        if value is None and not words and option.default is not None:
            text = f"{name}=null leaves the option out, so the trial ran with the option's default."
            self.warnings.append(text)
        return words


def plain_name(name: str) -> str:
    return name.lstrip("-").replace("-", "_")


def _find(name: str, options: list[Option]) -> Option | None:
    """Prefer the option of a subcommand, which is described last, to that of the main parser."""
    wanted = plain_name(name)
    matches = [each for each in reversed(options) if wanted in each.names]
    return min(matches, key=lambda each: plain_name(each.dest) != wanted, default=None)


def _check_not_shortened(name: str, options: list[Option]) -> None:
    for option in options:
        longer = [each for each in option.spellings if each.startswith(f"--{name}")]
        if longer and option.may_be_shortened:
            raise Refusal(
                f"The script has no option --{name}, and would take it as short for {longer[0]}. "
                "Use the option's whole name in the grid."
            )


def _hyphenated(args: list[str]) -> list[str]:
    """Make arguments comparable, since tyro before 1.0 respells them before it parses them."""
    return [str(word).replace("_", "-") for word in args]


def _without(args: list[str], groups: list[list[str]]) -> list[str]:
    """Remove the last occurrence of each group of consecutive arguments."""
    rest = list(args)
    for group in map(_hyphenated, filter(None, groups)):
        words = _hyphenated(rest)
        starts = [at for at in range(len(words)) if words[at : at + len(group)] == group]
        for start in starts[-1:]:
            del rest[start : start + len(group)]
    return rest
