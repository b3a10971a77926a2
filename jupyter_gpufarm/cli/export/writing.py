"""Puts an export together, writes it, and tells the user what is left to do."""

import base64
import contextlib
import hashlib
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from ...spec.options.launch_options import RULES, expanded_storage
from ..output import write_out
from ..safe_text import counted, say
from .archive import pack
from .layout import LAUNCHERS, lay_out
from .manifests import LABEL, Manifests, Object
from .source import Source, read_source

_NO_IMAGE = "REPLACE-WITH-YOUR-IMAGE"
# The YAML writer is slow on long text, so it gets this placeholder and the zip is put in
# afterwards. Base64 needs no quoting.
_ZIP = "THE-ZIP-AS-BASE64"
_NEEDS_A_FARM = ("retries", "max_gpus", *RULES)


def export(
    code: Any,
    words: list[str],
    fixed: list[str],
    *,
    kind: str,
    gpus_per_node: int | None,
    parameter_servers: int,
    image: str | None,
    output: Path | None,
) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        source = read_source(code, words, fixed)
    options = source.options
    layout = lay_out(kind, options, gpus_per_node or source.gpus_per_node, parameter_servers)
    image = image or source.image or os.environ.get("JUPYTER_IMAGE_SPEC") or _NO_IMAGE
    stem = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "-", source.name.lower()))
    stem = stem[:24].strip("-") or "sweep"
    # Another export has other names, so that it never overwrites this one's results.
    root = options.storage and expanded_storage(options.storage)
    identity: list[object] = [source.name, source.code.digest, image, vars(layout), root]
    identity += [options.env, options.pip, options.secrets, options.timeout]
    identity += [trial.id for trial in source.trials]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:6]
    name = f"{stem}-{digest}"
    storage = root and f"{root}/{name}"
    manifests = Manifests(name, f"{stem}-secrets", image, layout, options)
    packed = base64.b64encode(pack(source, layout, digest, storage))
    shared = manifests.shared(_ZIP)
    text = _as_yaml([*shared, *map(manifests.job, source.trials)])
    write_out(text.encode().replace(_ZIP.encode(), packed, 1), output)
    for line in _advice(source, manifests, storage):
        say(line)
    kinds = ",".join([kind, *(each["kind"].lower() for each in shared)])
    say("To start them: kubectl create -f FILE")
    say(f"To remove them: kubectl delete {kinds} -l {LABEL}={name}")


class _Quoting(SafeRepresenter):
    """Quotes text that Kubernetes would take for a number though YAML would not, such as 08."""

    def represent_str(self, data: str) -> Any:
        style = '"' if re.match(r"[-+.\d]", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Quoting.add_representer(str, _Quoting.represent_str)


def _as_yaml(objects: list[Object]) -> str:
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _Quoting
    yaml.default_flow_style, yaml.width = False, 1 << 30
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.version = (1, 1)  # as Kubernetes reads it, so that the text "no" is quoted
    yaml.dump_all(json.loads(json.dumps(objects)), stream)  # a copy, with nothing to alias
    return re.sub(r"(?m)^(%YAML 1\.1|\.\.\.)\n", "", stream.getvalue())


def _advice(source: Source, manifests: Manifests, storage: str | None) -> Iterator[str]:
    options, layout, count = source.options, manifests.layout, len(source.trials)
    gpus = sum(layout.split)
    pods = f" in pods of {'+'.join(map(str, layout.split))}" * (len(layout.split) > 1)
    how = "a process for each GPU" if layout.launcher else "one process"
    yield (
        f"{counted(count, 'job')}, each with {counted(gpus, 'GPU')}{pods} and {how}. "
        f"They all start at once, and ask for {counted(count * gpus, 'GPU')} together."
    )
    needs = ["Python 3.11 or newer as python3", *source.code.imports]
    needs += ["Open MPI 4" if layout.kind == "mpijob" else "Open MPI"] * (layout.launcher == "mpi")
    needs += ["fsspec"] * bool(storage)
    needs += ["IPython"] * (source.code.kind == "notebook")
    needs += ["the command's programs"] * (source.code.kind == "command")
    yield f"The image must hold: {', '.join(needs)}."
    warnings = [note.text for note in source.code.notes if note.level == "warning"]
    if manifests.image == _NO_IMAGE:
        warnings.append(f"No image is known, so the jobs name {_NO_IMAGE}. Give --image.")
    if layout.launcher and not options.launcher and layout.kind not in LAUNCHERS:
        warnings.append(
            "A trial spans pods and has no launcher, so its processes get torchrun's variables. "
            "For TensorFlow, give --launcher tensorflow."
        )
    if not storage:
        warnings.append("The files that trials write go with their pods. --storage keeps them.")
    elif "://" not in storage:
        warnings.append(f"{storage} is lost with the pod, unless you mount a volume there.")
    if gpus != options.gpus_per_trial:
        warnings.append("Kubernetes gives whole GPUs, so each trial has one to itself.")
    if unused := [name for name in _NEEDS_A_FARM if getattr(options, name, None)]:
        warnings.append(f"The jobs leave out {', '.join(unused)}: each trial runs once, in full.")
    yield from (f"Warning: {text}" for text in warnings)
    if options.secrets:
        values = " ".join(f'--from-literal={name}="${name}"' for name in options.secrets)
        yield f"First: kubectl create secret generic {manifests.secret} {values}"
