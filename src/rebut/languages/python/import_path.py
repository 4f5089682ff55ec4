"""How the sources of a component get onto the import path."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rebut.core.job import OWN, PROJECT
from rebut.git.tree import Tree
from rebut.languages.python.installed import installed
from rebut.languages.python.manifests import declared_uses, name_of, sources
from rebut.languages.python.remembered import remembered
from rebut.languages.side import Side
from rebut.languages.tools import Tools

# It makes way for the next `sitecustomize`. If there is none, Python ignores the error.
_CUSTOMIZE = """
import os, sys
sys.path.remove(os.path.dirname(__file__))
rest = range(sys.path.index(os.path.dirname(os.__file__)), len(sys.path))
at = next((n for n in rest if sys.path[n].endswith("-packages")), len(sys.path))
sys.path[at:at] = [os.path.join(os.environ["REBUT_ROOT"], name) for name in {folders!a}]
del sys.modules["sitecustomize"]
import sitecustomize
"""


class ImportPath(NamedTuple):
    """PYTHONPATH precedes the standard library, so a folder that would hide some of that is added later."""

    early: list[str]
    late: list[str]

    def tools(self, after: Iterable[str] = ()) -> Tools:
        path = [*(folder or "." for folder in self.early), *after]
        if not self.late:
            return Tools(variables={"PYTHONPATH": os.pathsep.join(path)})
        variables = {"PYTHONPATH": os.pathsep.join([f"{OWN}/site", *path]), "REBUT_ROOT": PROJECT}
        return Tools(variables=variables, files={"site/sitecustomize.py": _CUSTOMIZE.format(folders=self.late)})


@remembered
def import_path(side: Side, folder: str) -> ImportPath:
    tree = side.tree
    folders = [*source_folders(tree, folder), folder, *_others(side, folder), *_top_if_named(tree, folder)]
    late = [one for one in [*folders, *source_folders(tree, "")] if one and _hides_standard(sources(tree, one))]
    return ImportPath([one for one in dict.fromkeys(folders) if one not in late], list(dict.fromkeys(late)))


def source_folders(tree: Tree, folder: str) -> list[str]:
    inner = (posixpath.join(folder, name) for name in ("src", "lib"))
    return [one for one in inner if (files := sources(tree, one)) and "__init__.py" not in files]


def used_folders(side: Side, folder: str) -> list[str]:
    """The projects in the tree that its manifests name, directly or through others."""
    folders, found = tuple(one.folder for one in side.layout.of("Python")), [folder]
    for one in found if len(folders) > 1 else ():
        found += sorted(declared_uses(side.tree, one, folders) - set(found))
    return found[1:]


def _others(side: Side, folder: str) -> Iterator[str]:
    """Of the tree's other projects, the copy must come before what was installed from them."""
    has, used = installed(side, folder).distributions, used_folders(side, folder)
    for other in (one.folder for one in side.layout.of("Python") if one.folder != folder):
        found = has.get(name_of(side.tree, other))
        if other in used or found:
            inner = source_folders(side.tree, other)
            # Its whole folder would bring a second package `tests` along.
            yield from inner or [other] * (not (found and found.is_editable))


def _top_if_named(tree: Tree, folder: str) -> list[str]:
    """Code in `backend/` that says `from backend.app import ...` is run from the top."""
    name = folder.replace("/", ".")
    if not all(part.isidentifier() for part in name.split(".")):
        return []
    if any(re.match(rf"(src/|lib/)?{name}(/|\.py$)", path) for path in sources(tree, folder)):
        return []
    words = [f"from {name}.", f"from {name} import", f"import {name}."]
    return [""] * bool(tree.files_with(words, f"{folder}/*.py"))


def _hides_standard(files: list[str]) -> bool:
    return any(re.sub(r"(/__init__)?\.py$", "", file) in sys.stdlib_module_names for file in files)
