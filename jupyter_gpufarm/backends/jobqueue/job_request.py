"""Checks a profile's options, and works out what each of its jobs asks the batch system for."""

import importlib
import inspect
import re
from typing import Any

import dask.config
from dask.utils import parse_bytes

from ...errors import suggest
from ...remote import walltime
from ...spec.profile import Profile
from .dialects import DIALECTS, Options

_LISTS = ("job_extra_directives", "job_script_prologue", "job_directives_skip", "worker_extra_args")
_WORDS = ("queue", "account", "project", "interface", "job_mem", "walltime")
_SCHEDULER = ("host", "interface", "port", "contact_address")
_OF_THE_CLUSTER = ("scheduler_options", "shared_temp_directory")
_OURS = ("scheduler", "name", "job_name", "nanny", "protocol", "security", "worker_command")
_FIXED = {
    **dict.fromkeys(_OURS, "the farm sets that itself. Remove it"),
    "processes": "a job is one worker. For several GPUs a job, set the profile's gpus_per_worker",
    "log_directory": "logs go into shared_temp_directory. Set that",
    "extra": "it is now called worker_extra_args",
    "job_extra": "it is now called job_extra_directives",
    "env_extra": "it is now called job_script_prologue",
    "header_skip": "it is now called job_directives_skip",
}
# With these, a job could not be found again by its name, or would not be one job.
_SLURM_FIXED = re.compile(r"(?<!\S)(-[JaDMW]|--(job-name|array|chdir|clusters?|wait)(?![\w-]))")


class Request:
    """A profile's options over those of Dask's `jobqueue` configuration. Raises InvalidSweep."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.dialect = profile, DIALECTS[profile.backend]
        self.title, self.refusal = profile.traits.title, profile.refusal
        try:
            module = importlib.import_module(f"dask_jobqueue.{profile.backend}")
        except ImportError:
            raise self.refusal(
                "needs dask-jobqueue. Run `pip install dask-jobqueue` where the server runs."
            ) from None
        self.job_class = getattr(module, self.dialect.job_class)
        self.options = self._with_defaults()
        self._check()
        del self.options["shared_temp_directory"]
        self.scheduler: Options = self.options.pop("scheduler_options") or {}
        self.seconds = self._seconds()
        self.gpus = self._settle_gpus()
        directives = self.options["job_extra_directives"]
        if profile.backend == "sge" and not re.search(r"(?<!\S)-S\b", " ".join(directives)):
            # Grid Engine ignores the script's first line, and its default shell is csh.
            self.options["job_extra_directives"] = [*directives, "-S /bin/bash"]

    def _with_defaults(self) -> Options:
        given = dict(self.profile.options)
        if given.get("processes") == 1:
            del given["processes"]
        known = [*_OF_THE_CLUSTER] + [
            name
            for base in self.job_class.__mro__[:-1]
            for name, parameter in inspect.signature(base.__init__).parameters.items()
            if parameter.default is not parameter.empty and name not in _FIXED
        ]
        for name in given:
            if name in _FIXED:
                raise self.refusal(f"sets the option '{name}', but {_FIXED[name]}.")
            if name not in known:
                hint = suggest(name, known) or f" There are: {', '.join(sorted(set(known)))}."
                raise self.refusal(f"sets '{name}', which is not an option of its backend.{hint}")
        section = f"jobqueue.{given.get('config_name') or self.profile.backend}"
        if section not in (f"jobqueue.{name}" for name in dask.config.get("jobqueue")):
            raise self.refusal(f"names a config_name, but Dask's configuration has no {section}.")
        options = {name: dask.config.get(f"{section}.{name}", None) for name in known}
        options |= {name: value for name, value in given.items() if value is not None}
        for name in _LISTS:
            value = options[name] or []
            options[name] = [value] if isinstance(value, str) else value
        return options

    def _check(self) -> None:
        options = self.options
        if options["cores"] is None or options["memory"] is None:
            raise self.refusal(
                'must say what a job gets, as in "options": {"cores": 16, "memory": "64GB"}.'
            )
        self._expect("cores", type(options["cores"]) is int and options["cores"] > 0, "a count")
        self._expect("memory", _is_memory(options["memory"]), 'an amount such as "64GB"')
        for name in _LISTS:
            lines = options[name]
            table = isinstance(lines, dict) and name == "job_extra_directives"
            texts = isinstance(lines, list) and all(isinstance(line, str) for line in lines)
            if name == "job_extra_directives" and self.profile.backend == "htcondor":
                self._expect(name, table or not lines, "a mapping")
            else:
                self._expect(name, texts, "a list of texts")
        for name, value in options.items():
            # A second line would be run as a command, and a second word read as a directive.
            lines = "".join(_texts(value)).splitlines(keepends=True)
            whole = all(line.isprintable() for line in lines) or name == "job_script_prologue"
            self._expect(name, whole, "free of line breaks")
            if name in _WORDS and value is not None:
                self._expect(name, bool(re.fullmatch(r"[^\s'\"`$\\#;]+", str(value))), "one word")
        for name in ("shared_temp_directory", "local_directory", "python"):
            self._expect(name, isinstance(options[name], str | None), "text")
        given = options["scheduler_options"] or {}
        fits = isinstance(given, dict) and given.keys() <= set(_SCHEDULER)
        self._expect("scheduler_options", fits, f"a mapping of {', '.join(_SCHEDULER)}")
        for line in options["job_extra_directives"] if self.profile.backend == "slurm" else ():
            if _SLURM_FIXED.search(line):
                raise self.refusal(
                    f"has the directive '{line}', with which the farm would lose track of its "
                    "jobs. Remove it."
                )

    def _expect(self, name: str, holds: bool, kind: str) -> None:
        if not holds:
            raise self.refusal(f"has {name}={self.options[name]!r}, but that must be {kind}.")

    def _seconds(self) -> int | None:
        given = self.options.get("walltime")
        seconds = walltime.seconds(str(given), self.dialect.clock)
        self._expect("walltime", given is None or seconds is not None, 'like "03:00:00"')
        return seconds

    def _settle_gpus(self) -> int:
        """Write the GPU request, unless the user has, to name a type or suit a site."""
        profile, options = self.profile, self.options
        if profile.kind == "cpu":
            return 0
        for text in _texts([options["job_extra_directives"], options.get("resource_spec")]):
            if found := re.search(self.dialect.own_request, text):
                gpus = int(found[1] or 1)
                if not gpus or profile.gpus_per_worker not in (None, gpus):
                    raise self.refusal(
                        f"asks for {gpus} GPUs a job in '{text}', but gpus_per_worker is "
                        f"{profile.slots}. Make them agree."
                    )
                return gpus
        options |= self.dialect.ask_for_gpus(options, profile.slots)
        return profile.slots


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [] if value is None else [str(value)]


def _is_memory(value: Any) -> bool:
    try:
        return bool(parse_bytes(value) >= 1 << 20)  # a bare 64 would be bytes
    except (ValueError, TypeError, AttributeError):
        return False
