"""Modules in the user's packages that git ignores, and that a frozen tree therefore lacks."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rebut.core.job import Component
from rebut.languages.files import is_ignored
from rebut.languages.python.import_path import source_folders, used_folders
from rebut.languages.python.manifests import text_of
from rebut.languages.python.remembered import remembered
from rebut.languages.side import Side
from rebut.languages.tools import Tools
from rebut.messages import Message

_VERSION = re.compile(r"_*((scm|git|static)_)?version_*\.py")
_VERSION_SETTING = re.compile(r"""(?:write_to|version[_-]file)["']? *[=:] *["']([^"'\n]+)["']""")


def tools(side: Side, folder: str) -> Tools:
    """A version file says nothing about the change, and is supplied. Any other could be out of date."""
    copied, faults = {}, []
    for one in (folder, *used_folders(side, folder)):
        # The base's, or a change could name any of the user's files.
        named = _VERSION_SETTING.findall(text_of(side.trusted, one, "pyproject.toml", "setup.py"))
        for path, file in beside_the_code(side, one).items():
            name = posixpath.basename(path)
            if file.is_file() and (_VERSION.fullmatch(name) or any(f"/{path}".endswith(f"/{end}") for end in named)):
                copied[path] = file
            elif (name.endswith(".py") or (file / "__init__.py").is_file()) and _is_missed(side, path):
                faults.append(Message("python.ignored-module", path=path, carry=json.dumps([f"/{path}"])))
    return Tools(copied=copied, faults=faults)


@remembered
def beside_the_code(side: Side, folder: str) -> dict[str, Path]:
    """Ignored files and folders, by their paths from the top."""
    code = side.layout.code.get(Component(folder, "Python"), [])
    folders = {posixpath.dirname(path) for path in code} | {folder, *source_folders(side.tree, folder)}
    trees = side.tree, *side.compared
    return {
        path: file
        for path, file in _on_disk(side.machine.repo.root, sorted(folders) if code else [])
        if path not in folders and not any(path in tree.entries for tree in trees)
        if file.name != "__pycache__" and not file.name.startswith(".") and file.resolve() == file
        if any(is_ignored(tree, path, ("", "/")) for tree in trees) and side.machine.untracked(path)
    }


def _on_disk(root: Path, folders: list[str]) -> Iterator[tuple[str, Path]]:
    for folder in folders:
        with suppress(OSError):
            yield from [(posixpath.join(folder, file.name), file) for file in sorted((root / folder).iterdir())]


def _is_missed(side: Side, path: str) -> bool:
    name = posixpath.basename(path).removesuffix(".py")
    if not name.isidentifier() or name in text_of(side.trusted, "", ".rebut.toml"):
        return False
    imports = side.tree.grep(rf"^[[:space:]]*(from|import) (.*[ .,(])?{name}([ .,)]|[[:space:]]*$)")
    return any(file.endswith(".py") for file, _ in imports)
