"""Ships the local modules and further config files that only a config file or an argument names."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ... import origins
from ...modules import Modules
from ..shipped_files import ShippedFiles
from .config_keys import LARGEST
from .formats import FORMATS

_NAME = re.compile(r"(?<![\w./-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*(?::[A-Za-z_]\w*)?(?![\w/-])")
_FILE = re.compile(r"[\w./-]+\.(?:ya?ml|json|toml|py)\b")
_MOST_FILES = 1000
_IMPORTS_BY_NAME = re.compile(r"\b(import_module|__import__)\(")


def add_references(
    shipped: ShippedFiles, arguments: Iterable[str], folders: Sequence[Path]
) -> None:
    """Ship what `_target_: models.Net` or `--model=models.resnet` names, if it is in `folders`."""
    texts = list(arguments)
    places = [place for place in shipped.files if _is_config(shipped.files[place])]
    places.sort(key=lambda place: place.endswith(".json"))  # of which a data set may have thousands
    del places[_MOST_FILES:]
    for place in places:
        text = re.sub(r"(?m)(^|\s)#.*", "", shipped.files[place].read_text(errors="replace"))
        texts.append(re.sub(r"""(?m)^[\s-]*["']?[\w.-]+["']?\s*(:\s|:$|=)""", " ", text))  # no keys
        for name in dict.fromkeys(_FILE.findall(text)):
            for start in ("", os.path.dirname(place)):
                found = os.path.normpath(os.path.join(start, name))
                path = shipped.root / found
                is_new = not found.startswith(("/", "../")) and found not in shipped.files
                if is_new and (_is_config(path) or (path.suffix == ".py" and path.is_file())):
                    shipped.add(found, path)
                    places += [found] * (found in shipped.files and _is_config(path))
    # A single word is seldom a module's name, unless the code imports modules by name.
    takes_words = bool(texts) and bool(_IMPORTS_BY_NAME.search(shipped.text(".py")))
    names = {name for text in texts for name in _NAME.findall(text) if not _FILE.fullmatch(name)}
    wanted = {name.partition(":")[0] for name in names if takes_words or not name.isidentifier()}
    nearby = {entry.partition(".")[0] for folder in folders for entry in os.listdir(folder)}
    modules = Modules(shipped.root)
    with origins.searching(folders):
        for name in sorted(wanted):
            if (top := name.partition(".")[0]) in nearby and origins.is_local(top):
                modules.add(name)
    shipped.add_modules(modules)


def _is_config(path: Path) -> bool:
    return path.suffix.lower() in FORMATS and path.is_file() and path.stat().st_size <= LARGEST
