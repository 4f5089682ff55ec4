"""Which folders are Python projects, and which of them use each other."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_specimen
from rebut.languages.python.remembered import remembered
from rebut.languages.python.requirements import named_in, normal

MANIFEST = r"pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[\w.-]*\.txt"
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_RULES = ("members", "exclude")
_NAMED = re.compile(r"""(?s)\bsetup\(.*?\bname *= *["']([\w.-]+)["']""")
_RELATIVE = re.compile(r"""(?m)(?:\bpath *= *["']|^(?:-e|--editable)[ =]*|^(?=\.)|file:)(?:\$\{\w+\}/)?([\w./-]+)""")
_NATIVE = {
    "C": r"Extension\(|ext[_-]modules|cythonize|cffi_modules|mesonpy|scikit_build|skbuild|tool\.poetry\.build",
    "Rust": r"maturin|setuptools[_-]rust",
}


def parse_toml(text: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(text)
    return {}


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Empty where the file has something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(tree: Tree, folder: str, *names: str) -> str:
    return "\n".join(tree.text(posixpath.join(folder, name)) or "" for name in names)


@remembered
def toml(tree: Tree, folder: str, name: str = "pyproject.toml") -> dict[str, Any]:
    return parse_toml(text_of(tree, folder, name))


def upward(folder: str) -> Iterator[str]:
    """The folder itself, then those above it."""
    return ancestors(posixpath.join(folder, "x"))


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


@remembered
def sources(tree: Tree, folder: str) -> list[str]:
    """The Python files at any depth, with paths from that folder."""
    top = posixpath.join(folder, "")
    files = sources(tree, "") if folder else tree.entries
    return [path.removeprefix(top) for path in files if path.startswith(top) and path.endswith(".py")]


def is_manifest(tree: Tree, path: str) -> bool:
    folder, name = posixpath.split(path)
    if not folder or name in ("pyproject.toml", "Pipfile"):
        return True
    if posixpath.join(posixpath.dirname(folder), "__init__.py") in tree.entries:
        return False
    if name.startswith("setup."):
        return bool(re.search(r"setuptools|distutils|\bsetup\(|\[(metadata|options)\]", tree.text(path) or ""))
    # A list of what some scripts need makes no second project inside another.
    homes = {posixpath.dirname(one) for one in _manifests(tree)}
    own = sources(tree, folder)
    return any(map(paths.is_test, own)) or (bool(own) and homes.isdisjoint(ancestors(folder)))


@remembered
def _manifests(tree: Tree) -> list[str]:
    return [path for path in tree.entries if re.fullmatch(MANIFEST, posixpath.basename(path))]


@remembered
def name_of(tree: Tree, folder: str) -> str:
    """The distribution's, if the folder is one."""
    settings = toml(tree, folder)
    tables = table(settings, "project"), table(settings, "tool", "poetry")
    older = table(parse_ini(text_of(tree, folder, "setup.cfg")), "metadata")
    names = [*(one.get("name") for one in (*tables, older)), *_NAMED.findall(text_of(tree, folder, "setup.py"))]
    return next((normal(name) for name in names if isinstance(name, str)), "")


def lock_of(tree: Tree, folder: str) -> str | None:
    """Its own, or that of the uv workspace which it is a member of."""
    own = (path for name in LOCKS if (path := posixpath.join(folder, name)) in tree.entries)
    shared = posixpath.join(workspace_of(tree, folder), "uv.lock")
    return next(own, shared if shared in tree.entries else None)


def workspace_of(tree: Tree, folder: str) -> str:
    for above in ancestors(folder):
        rules, inner = table(toml(tree, above), "tool", "uv", "workspace"), posixpath.relpath(folder, above or ".")
        members, excluded = ([f"/{posixpath.normpath(str(one))}" for one in listed(rules.get(key))] for key in _RULES)
        if members and paths.matcher(members)(inner) and not paths.matcher(excluded)(inner):
            return above
    return folder


def compiles(tree: Tree, folder: str) -> list[str]:
    text = text_of(tree, folder, "pyproject.toml", "setup.py")
    return [language for language, pattern in _NATIVE.items() if re.search(pattern, text)]


@remembered
def declared_uses(tree: Tree, folder: str, folders: tuple[str, ...]) -> set[str]:
    """Those of the folders that its manifests name, by their paths or their distributions."""
    own = [path for path in _manifests(tree) if posixpath.dirname(path) == folder]
    text = "\n".join(tree.text(path) or "" for path in own)
    # A workspace's root gives the sources of all its members, and so uses them all.
    places = {posixpath.normpath(posixpath.join(folder, path)) for path in _RELATIVE.findall(text)}
    names = named_in(text)
    return {one for one in folders if (one or ".") in places or name_of(tree, one) in names} - {folder}


def needs(tree: Tree, folders: list[str]) -> dict[str, set[Component]]:
    used = {folder: {workspace_of(tree, folder)} for folder in folders}
    if len(folders) > 1:
        for folder in folders:
            used[folder] |= declared_uses(tree, folder, tuple(folders))
        for importer, imported in _imports(tree, folders):
            used[importer].add(imported)
    found = {folder: {Component(one, "Python") for one in others} for folder, others in used.items()}
    for folder in folders:
        # A `Cargo.toml` or a `CMakeLists.txt` makes the sources of an extension a component of their own.
        for language in compiles(tree, folder):
            inner = {posixpath.dirname(path) for path in tree.entries if is_within(path, folder)}
            found[folder] |= {Component(one, language) for one in inner}
    return found


def _imports(tree: Tree, folders: list[str]) -> Iterator[tuple[str, str]]:
    """Projects that share an environment seldom declare each other."""
    offered = {folder: _top_names(tree, folder) for folder in folders}
    if not (names := "|".join(sorted(set().union(*offered.values())))):
        return
    for path, line in tree.grep(rf"^[[:space:]]*(from|import) +({names})([. ,[:space:]]|$)"):
        owner = next((one for one in ancestors(path) if one in offered), None)
        if owner is not None and path.endswith(".py"):
            row = "".join((tree.text(path) or "").split("\n", line)[line - 1 : line])
            name = set(re.findall(r"\w+", row)[1:2]) - offered[owner]
            yield from ((owner, folder) for folder in folders if name & offered[folder])


def _top_names(tree: Tree, folder: str) -> set[str]:
    files = [path for path in sources(tree, folder) if not paths.is_test(path) and not is_specimen(path)]
    inner = {posixpath.dirname(path) for path in _manifests(tree)} - {*upward(folder)}
    own = (path for path in files if inner.isdisjoint(ancestors(posixpath.join(folder, path))))
    names = {re.sub(r"^(src|lib)/", "", path).partition("/")[0].removesuffix(".py") for path in own}
    return {name for name in {*names, folder.partition("/")[0]} if name.isidentifier()}
