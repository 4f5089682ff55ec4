"""Cargo's settings: the user's, and the project's."""

import os
import posixpath
import re
from functools import reduce
from pathlib import Path

from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.machine import Machine
from rebut.languages.rust.toml import Table, merged, only, parsed, table, text_at

FOLDER_SOURCES = "directory local-registry"
_NAMES = ("config", "config.toml")
# A user's name may be a token, except over SSH.
_LOGIN = re.compile(r"(?i)(?<=://)(?:[^/]*:|(?<!ssh://))[^/]*@")


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").absolute()


def of_project(tree: Tree, root: str) -> Table:
    folders = reversed(list(ancestors(posixpath.join(root, "x"))))
    texts = ([tree.text(posixpath.join(folder, ".cargo", name)) or "" for name in _NAMES] for folder in folders)
    return reduce(merged, (parsed(next(filter(None, found), "")) for found in texts), {})


def of_user(machine: Machine, root: str) -> Table:
    """With any credentials. It includes the files above the project, and those in it that git ignores."""
    folders = [cargo_home(), *(above / ".cargo" for above in reversed(machine.repo.root.parents))]
    files = [folder / name for folder in folders for name in reversed(_NAMES)]
    inside = reversed(list(ancestors(posixpath.join(root, "x"))))
    ignored = (machine.untracked(posixpath.join(folder, ".cargo", name)) for folder in inside for name in _NAMES)
    variables = (re.fullmatch(r"CARGO_REGISTRIES_(\w+)_INDEX", name) for name in os.environ)
    registries = {one[1].lower().replace("_", "-"): {"index": os.environ[one[0]]} for one in variables if one}
    return reduce(merged, [*map(_read, [*files, *filter(None, ignored)]), {"registries": registries}])


def _read(file: Path) -> Table:
    found = parsed(text_at(file))
    sources = {
        name: {key: os.path.normpath(file.parent.parent / str(path)) for key, path in only(one, FOLDER_SOURCES).items()}
        for name, one in table(found, "source").items()
    }
    return merged(found, {"source": sources})


def sources(config: Table) -> Table:
    """Where packages come from. It holds no token or password, and names no program."""
    kept = {"source": f"replace-with registry git branch tag rev {FOLDER_SOURCES}", "registries": "index protocol"}
    return {
        section: {
            _LOGIN.sub("", name): {key: _LOGIN.sub("", str(value)) for key, value in only(one, keys).items()}
            for name, one in table(config, section).items()
            if only(one, keys)
        }
        for section, keys in kept.items()
    }


def source_folders(config: Table) -> list[str]:
    return [str(path) for one in table(config, "source").values() for path in only(one, FOLDER_SOURCES).values()]
