"""The linters, formatters and type checkers that a Python project has set up."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from typing import Any, Literal, NamedTuple

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.language import Check
from rebut.languages.python.environment import PYTHON, has_program
from rebut.languages.python.installed import installed
from rebut.languages.python.manifests import is_within, listed, parse_ini, table, text_of, toml, upward
from rebut.languages.python.statements import is_product
from rebut.languages.side import Side


class _Tool(NamedTuple):
    name: str
    kind: Literal["lint", "format", "types"]
    command: str
    files: Sequence[str] = ()
    """Its own files of settings. It may also have a table in `pyproject.toml`, or a section in an INI file."""

    @property
    def program(self) -> str:
        return self.name.split()[0]


_RUFF = ("ruff.toml", ".ruff.toml")
_TOOLS = (
    _Tool("ruff check", "lint", "ruff check --force-exclude --no-fix --output-format=concise", _RUFF),
    _Tool("ruff format", "format", "ruff format --force-exclude --check", _RUFF),
    _Tool("black", "format", "black --check"),
    _Tool("isort", "format", "isort --check-only --filter-files", [".isort.cfg"]),
    _Tool("flake8", "lint", "flake8", [".flake8"]),
    _Tool("pylint", "lint", "pylint", ["pylintrc", ".pylintrc"]),
    _Tool("mypy", "types", "mypy", ["mypy.ini", ".mypy.ini"]),
    _Tool("pyright", "types", f"pyright --pythonpath {PYTHON}", ["pyrightconfig.json"]),
    _Tool("ty", "types", "ty check --output-format=concise", ["ty.toml"]),
)
_TASKS = re.compile(r"(^|/)(Makefile|[Jj]ustfile|tox\.ini|noxfile\.py|pyproject\.toml)$|^(\.github/workflows|scripts)/")


def checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    tree, hooks = side.tree, side.text("", ".pre-commit-config.yaml")
    for tool in _TOOLS:
        home = _home(tree, tool, component.folder)
        if home is None or not has_program(side, component.folder, tool.program):
            continue
        # There it has the arguments and the files that the project means.
        hook = {"ruff check": "ruff(-check)?"}.get(tool.name, tool.name.replace(" ", "-"))
        if tool.kind != "types" and re.search(rf"""(?m)\bid: *["']?{hook}["']? *(#|,|}}|$)""", hooks):
            continue
        if tool.name == "ruff format" and not _formats_with_ruff(tree, home):
            continue
        own = [path for path in changed if is_within(path, home) and _home(tree, tool, posixpath.dirname(path)) == home]
        if tool.kind == "types":
            yield Check(tool.name, tool.kind, home, _of_types(side, tool, home, component))
        elif files := _to_check(tree, tool, home, own):
            present = [path for path in files if posixpath.join(home, path) in tree.entries]
            # Many projects that have settings for pylint never pass it, and that has to show on the base.
            present = present or (_products(side, home, component)[:1] if tool.name == "pylint" else [])
            yield Check(tool.name, tool.kind, home, f"{tool.command} {_words(present)}" if present else "")


def _home(tree: Tree, tool: _Tool, folder: str) -> str | None:
    """The nearest folder with its settings."""
    return next((one for one in upward(folder) if _settings(tree, tool, one) is not None), None)


def _settings(tree: Tree, tool: _Tool, folder: str) -> dict[str, Any] | None:
    for name in (name for name in tool.files if posixpath.join(folder, name) in tree.entries):
        sections = parse_ini(text_of(tree, folder, name))
        main = next((sections[key] for key in (tool.program, "MAIN", "MASTER") if key in sections), {})
        return toml(tree, folder, name) if name.endswith(".toml") else main
    # flake8 reads no `pyproject.toml`.
    if tool.program in (tables := table(toml(tree, folder), "tool")) and tool.program != "flake8":
        return table(tables, tool.program, "main") or table(tables, tool.program)
    found = (parse_ini(text_of(tree, folder, name)).get(tool.program) for name in ("setup.cfg", "tox.ini"))
    return next((one for one in found if one is not None), None)


def _formats_with_ruff(tree: Tree, home: str) -> bool:
    if "format" in (_settings(tree, _TOOLS[0], home) or {}):
        return True
    tasks = (path for path in tree.entries if _TASKS.search(path))
    return any(re.search(r"""ruff["', ]+format""", tree.text(path) or "") for path in tasks)


def _to_check(tree: Tree, tool: _Tool, home: str, changed: list[str]) -> list[str]:
    """These tools check a file that they are given even if their settings exclude it."""
    files = [posixpath.relpath(path, home or ".") for path in changed if path.endswith((".py", ".pyi"))]
    settings = {key.replace("_", "-"): value for key, value in (_settings(tree, tool, home) or {}).items()}
    if tool.name == "black":
        for pattern in (str(settings[key]) for key in ("exclude", "extend-exclude") if settings.get(key)):
            with suppress(re.error):
                files = [path for path in files if not re.search(pattern, f"/{path}", re.VERBOSE * ("\n" in pattern))]
    keys = {"flake8": ("exclude", "extend-exclude"), "pylint": ("ignore",)}.get(tool.name, ())
    patterns = re.findall(r"[^\s,]+", " ".join(str(one) for key in keys for one in listed(settings.get(key))))
    for pattern in map(posixpath.normpath, patterns):
        files = [path for path in files if not any(_matches(way, pattern) for way in (path, *ancestors(path)))]
    return [path for path in files if tool.name != "pylint" or is_product(tree, posixpath.join(home, path), home)]


def _matches(path: str, pattern: str) -> bool:
    return bool(path) and (fnmatch(path, pattern) or fnmatch(f"/{path}", f"*/{pattern}"))


def _of_types(side: Side, tool: _Tool, home: str, component: Component) -> str:
    """A change can break the types of any file. Where the settings name none, tests are seldom meant."""
    settings, has = _settings(side.tree, tool, home) or {}, installed(side, component.folder)
    is_apart = tool.name == "mypy" and not has.has("mypy")
    command = tool.command + f" --python-executable {PYTHON}" * is_apart
    if not {"files", "packages", "modules", "include", "src"}.isdisjoint(settings):
        return command
    members = [one for one in side.layout.of("Python") if _home(side.tree, tool, one.folder) == home]
    alike = [one for one in members if installed(side, one.folder) is has]
    targets = [path for one in alike for path in _products(side, home, one)]
    return f"{command} {_words(targets)}" if targets else ""


def _products(side: Side, home: str, component: Component) -> list[str]:
    """Its packages and modules, with paths from `home`."""
    top = posixpath.join(component.folder, "")
    inner = {one.folder for one in side.layout.of("Python")} - {component.folder}
    sources = (path for path in side.layout.code[component] if path.endswith((".py", ".pyi")))
    code = [path for path in sources if is_product(side.tree, path, home)]
    tops = {path: top + re.findall(r"(?:src/|lib/)?[^/]+", path.removeprefix(top))[0] for path in code}
    own = {path if any(is_within(one, folder) for one in inner) else folder for path, folder in tops.items()}
    return sorted(posixpath.relpath(path, home or ".") for path in own)


def _words(files: list[str]) -> str:
    return shlex.join(f"./{path}" if path[0] in "-@" else path for path in files)
