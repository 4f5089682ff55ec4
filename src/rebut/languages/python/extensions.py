"""Compiled modules: the user's own where they were built from this side's sources, or else built anew."""

import hashlib
import json
import posixpath
import re
import shlex
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from rebut.core.job import BIN, OWN
from rebut.git.tree import Tree
from rebut.languages.python.generated import beside_the_code
from rebut.languages.python.import_path import source_folders, used_folders
from rebut.languages.python.installed import Installed, installed
from rebut.languages.python.interpreters import read
from rebut.languages.python.manifests import compiles, is_within, listed, name_of, table, text_of, toml
from rebut.languages.python.remembered import remembered
from rebut.languages.python.requirements import normal
from rebut.languages.side import Side, within
from rebut.languages.tools import Tools
from rebut.messages import Message

_SOURCE = re.compile(r"\.(c|cc|cpp|cxx|m|pyx|rs|f|f90|zig)$")
_INPUT = re.compile(
    rf"{_SOURCE.pattern}|\.(h|hh|hpp|hxx|inc|inl|pxd|pxi|cmake|tp)$|\.(c|h|pyx|pxi)\.in$"
    r"|(^|/)(setup\.(py|cfg)|\w*build\w*\.py|Cargo\.(toml|lock)|CMakeLists\.txt|meson[._]\w+(\.txt)?)$"
)
_TABLES = ("setuptools", "setuptools-rust", "maturin", "scikit-build", "meson-python", "cython")
# What `build_extensions.py` can do without.
_SPARED = {"setuptools", "setuptools-scm", "wheel"}
_BUILDER = "python/build_extensions.py"


class _Plan(NamedTuple):
    tools: Tools
    commands: list[str]


def tools(side: Side, folder: str) -> Tools:
    return sum((_plan(side, folder, one).tools for one in (*used_folders(side, folder), folder)), Tools())


def commands(side: Side, folder: str) -> list[str]:
    return [line for one in (*used_folders(side, folder), folder) for line in _plan(side, folder, one).commands]


@remembered
def _plan(side: Side, user: str, folder: str) -> _Plan:
    """For the project in `folder`, in the environment of the one in `user`."""
    tree = side.tree
    if not compiles(tree, folder) or not any(map(_SOURCE.search, inputs := _inputs(tree, folder))):
        return _Plan(Tools(), [])
    has, system = installed(side, user), table(toml(tree, folder), "build-system")
    wanted = [word for word in listed(system.get("requires")) if isinstance(word, str) and ";" not in word]
    lacking = [word for word in wanted if (name := _name(word)) not in _SPARED and not has.has(name)]
    built, (base, head) = _built(side, has, folder), side.compared
    if _settings(base, folder) != _settings(head, folder):
        inputs |= {posixpath.join(folder, "pyproject.toml"): tree.oid(posixpath.join(folder, "pyproject.toml")) or ""}
    is_changed = _inputs(base, folder) != _inputs(head, folder) or _settings(base, folder) != _settings(head, folder)
    # Both sides are built in one way where that can be done, so that they can be compared.
    if built and (lacking or not is_changed) and _are_current(side, list(built.values()), inputs):
        return _Plan(Tools(copied=built), [])
    faults = []
    if lacking:
        command = has.command(side.machine.repo.root, lacking)
        faults.append(Message("python.cannot-build", folder=f"{folder or '.'}/", command=command))
    plan = {
        "backend": str(system.get("build-backend", "setuptools")),
        "extensions": listed(table(toml(tree, folder), "tool", "setuptools").get("ext-modules")),
        "roots": _roots(tree, folder),
    }
    script = files("rebut.languages.python.inside").joinpath("build_extensions.py").read_text(encoding="utf-8")
    # An editable install may lead to these whatever the import path says.
    stale = [file for file in built.values() if any(file.is_relative_to(site) for site in has.sites)]
    command = shlex.join([f"{BIN}/python", f"{OWN}/{_BUILDER}", json.dumps(plan, default=str)])
    return _Plan(Tools(hidden=stale, files={_BUILDER: script}, faults=faults), [within(folder, command)])


def _name(requirement: str) -> str:
    return normal(re.split(r"[^\w.-]", requirement.strip())[0])


def _inputs(tree: Tree, folder: str) -> dict[str, str]:
    own = ((path, entry) for path, entry in tree.entries.items() if entry.is_file and is_within(path, folder))
    return {path: entry.oid for path, entry in own if _INPUT.search(path)}


def _settings(tree: Tree, folder: str) -> list[object]:
    return [table(toml(tree, folder), "tool", name) for name in _TABLES]


def _roots(tree: Tree, folder: str) -> list[str]:
    """Where its packages may lie, from its folder."""
    said = r"""(?:python-source *=|["']{2} *[=:]) *["']([\w./-]+)["']"""
    named = re.findall(said, text_of(tree, folder, "pyproject.toml", "setup.py"))
    return [*named, *(posixpath.basename(one) for one in source_folders(tree, folder)), "."]


def _built(side: Side, has: Installed, folder: str) -> dict[str, Path]:
    """What the user's install compiled, by its path in the tree: in place, or among the installed packages."""
    tag = has.minor.replace(".", "")
    fits = re.compile(rf"(^|/)\w+(\.abi3|\.(cpython-|pypy){tag}\D[\w-]*)?\.so$")
    found = {path: file for path, file in beside_the_code(side, folder).items() if fits.search(path)}
    own = has.distributions.get(name_of(side.tree, folder))
    if own and (side.machine.repo.root / folder).as_uri() in own.origin:
        roots = [posixpath.normpath(posixpath.join(folder, one)) for one in _roots(side.tree, folder)]
        folders = {posixpath.dirname(path) for path in side.tree.entries}
        for name in filter(fits.search, re.findall(r"(?m)^\w[^,]*", read(own.about / "RECORD"))):
            places = [posixpath.normpath(posixpath.join(root, name)) for root in roots]
            if (file := own.about.parent / name).is_file():
                found.setdefault(next((one for one in places if posixpath.dirname(one) in folders), places[0]), file)
    return found


def _are_current(side: Side, built: list[Path], inputs: dict[str, str]) -> bool:
    """As make would judge: the user's files are this side's, and none was written after the build."""
    moment = min(file.stat().st_mtime_ns for file in built)
    for path, oid in inputs.items():
        file = side.machine.repo.root / path
        if not file.is_file() or file.stat().st_mtime_ns > moment:
            return False
        data = file.read_bytes()
        if hashlib.new("sha1" if len(oid) == 40 else "sha256", b"blob %d\0" % len(data) + data).hexdigest() != oid:
            return False
    return True
