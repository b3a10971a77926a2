"""The data store of an FfDL manifest: buckets through fsspec, or folders."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..code import Note
from .file_text import folded
from .node import Node
from .recipe import Recipe

_KEYS = ("id", "type", "training_data", "training_results", "connection")
# Not AWS's variables, which would also apply to the sweep's `storage`.
_SECRETS = {"user_name": "FFDL_USER_NAME", "password": "FFDL_PASSWORD"}


def read_store(stores: Node, folder: Path, recipe: Recipe) -> None:
    """Give `recipe` the places of its data and its results, and the credentials for both."""
    if not stores.items("data_stores"):
        return
    first, *others = stores.value
    if others:
        text = f"{others[0].place}: as in FfDL, only the first of `data_stores` is used."
        recipe.notes.append(Note(level="warning", text=text))
    keys = first.keys("A data store", _KEYS)
    data, results = (_container(keys, name) for name in ("training_data", "training_results"))
    is_volume = "type" in keys and folded(keys["type"].text("type")) == "mount_volume"
    connection = _connection(keys.get("connection"), is_volume, recipe)
    if volume := connection.get("path"):
        data, results = (name and _on_volume(name, volume, folder) for name in (data, results))
    is_local = data is not None and "://" not in data and os.path.isdir(folder / data)
    has_buckets = "auth_url" in connection and not is_local and not is_volume

    def url_of(container: str) -> str | None:
        if "://" in container or container.startswith("/"):
            return container
        return f"s3://{container}" if has_buckets else None

    if data and url_of(data) is None:
        if not is_local:
            raise keys["training_data"].refuse(
                f"'{data}' is not a folder beside the manifest, and the connection has no "
                f"`{'path' if is_volume else 'auth_url'}` that says where else it is."
            )
        recipe.include.append(data)
    if data:
        recipe.env["FFDL_DATA"] = url_of(data) or data
    if results and (url_of(results) or os.path.isdir(folder / results)):
        recipe.env["FFDL_RESULTS"] = url_of(results) or os.path.abspath(folder / results)
    elif results:
        text = f"There is no folder '{results}', so the results are only in the sweep's outputs."
        recipe.notes.append(Note(level="info", text=text))
    if any((url_of(each) or "").startswith("s3://") for each in (data, results) if each):
        if "auth_url" in connection:
            recipe.env["FFDL_AUTH_URL"] = connection["auth_url"]
        recipe.secrets = {name: connection[k] for k, name in _SECRETS.items() if k in connection}


def _on_volume(container: str, volume: str, folder: Path) -> str:
    """A folder of a `mount_volume` store. One inside `folder` is relative, and so is shipped."""
    path = Path(os.path.normpath(folder / os.path.expanduser(volume) / container.lstrip("/")))
    if not path.is_dir() and (folder / container).is_dir():  # a copy for use away from the volume
        return container
    is_inside = path.is_dir() and folder in path.parents
    return str(path.relative_to(folder) if is_inside else path)


def _container(keys: dict[str, Node], name: str) -> str | None:
    node = keys[name].keys(name, ("container",)).get("container") if name in keys else None
    return None if node is None else _address(node, "container")


def _address(node: Node, what: str) -> str:
    if re.search(r"://[^/]*@", text := node.text(what)):
        raise node.refuse(f"{what} holds credentials. Move them to `user_name` and `password`.")
    return text


def _connection(node: Node | None, is_volume: bool, recipe: Recipe) -> dict[str, str]:
    found = {}
    for key, item in node.pairs("connection").items() if node else ():
        name = folded(key)
        if name == "auth_url" and item.typed:
            url = _address(item, name)
            found[name] = url if "://" in url else f"https://{url}"
        elif name in _SECRETS or (is_volume and name in ("name", "path")):
            found[name] = item.text(name)
        elif name not in ("type", "auth_url"):
            # A key with no value may be the end of a password that a comma has cut in two.
            named = f"`{key}`" if item.typed else "a key"
            text = f"{item.place}: {named} of the connection is not used."
            recipe.notes.append(Note(level="warning", text=text))
    return found
