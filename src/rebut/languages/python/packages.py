"""Python packages that a change needs, and that the environment may lack."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator

from rebut.core.job import SCRATCH
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_test_module
from rebut.languages.language import Packages, found_by, last_group
from rebut.languages.python import requirements
from rebut.languages.python.environment import PYTHON
from rebut.languages.python.installed import installed
from rebut.languages.python.places import IMPORT_ERRORS, Place, walk
from rebut.languages.python.project import changed, projects
from rebut.languages.python.source import Source
from rebut.languages.python.statements import is_product
from rebut.languages.side import Side

# What an older version of the package would say.
_OUTDATED = r"No module named '(\w+)\.|cannot import name '\w+' from '(\w+)|module '(\w+)[\w.]*' has no attr"
_FIND_MODULES = f"""import importlib.util, sys
open("{SCRATCH}/found", "w").write("\\n".join(name for name in sys.argv[1:] if importlib.util.find_spec(name)))"""


class _Packages(Packages):
    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        if name := last_group(self.not_installed, output):
            return "" if _is_own_module(context, name, importer) or _is_undeclared(context, name) else name
        if (name := last_group(_OUTDATED, output)) and requirements.provides(_newly_required(context), name):
            return "" if _is_own_module(context, name, importer) else name
        return None

    def declaring(self, tree: Tree, name: str) -> list[str]:
        lists = filter(requirements.LISTS.search, tree.entries)
        return [path for path in lists if requirements.provides(requirements.named_in(tree.text(path) or ""), name)]

    def absent(self, context: ProbeContext, side: Side) -> set[str]:
        imported = [(path, name) for path, name in _newly_imported(context) if self.declaring(side.tree, name)]
        absent: set[str] = set()
        for component in side.layout.of("Python") if imported else ():
            modules = {name for path, name in imported if path in side.layout.code[component]}
            modules = {name for name in modules if not installed(side, component.folder).has_module(name)}
            absent |= modules - found_by(side, component, [PYTHON, "-c", _FIND_MODULES], modules)
        return absent

    def command(self, side: Side, manifest: str, name: str) -> str:
        tree = side.tree
        if command := self._by_lock(tree, manifest):
            return command
        has, root = installed(side, posixpath.dirname(manifest)), side.machine.repo.root
        if manifest.endswith((".txt", ".in", ".pip")):
            return has.command(root, ["-r", manifest])
        text = tree.text(manifest) or ""
        name = min((one for one in requirements.named_in(text) if requirements.provides([one], name)), key=len)
        spelled = re.search(rf"""(?i)["']({name.replace("-", "[-_.]")} *(?:\[[\w, -]*\])? *[<>=~!][^"';\n]*)""", text)
        return has.command(root, [spelled[1] if spelled else name])


PACKAGES = _Packages(
    "pyproject.toml",
    r"(?m)No module named '?(\w+)(?:'|$)",
    "-m pip install",
    {
        "uv.lock": "uv sync",
        "poetry.lock": "poetry install",
        "pdm.lock": "pdm install",
        "Pipfile": "pipenv install --dev",
    },
)


def needed_imports(source: Source, lines: list[int] | None) -> Iterator[tuple[str, int, Place]]:
    """Those that have to succeed."""
    for node, place in walk(source, lines):
        if place.typing or place.expects(*IMPORT_ERRORS):
            continue
        if isinstance(node, ast.Import):
            yield from ((alias.name.partition(".")[0], node.lineno, place) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0], node.lineno, place


def added_imports(context: ProbeContext, source: Source) -> Iterator[tuple[str, int, Place]]:
    rows = [n for n in context.diff.added(source.path) if "import" in "".join(source.lines[n - 1 : n])]
    return needed_imports(source, rows)


def _newly_imported(context: ProbeContext) -> Iterator[tuple[str, str]]:
    for old, new in changed(context):
        if not new or "importorskip" in new.text:
            continue
        if not (is_product(context.diff.head, new.path) or is_test_module(new.path)):
            continue
        names = {name for name, _, _ in added_imports(context, new)} - set(sys.stdlib_module_names)
        names -= {name for name, _, _ in needed_imports(old, None)} if old and names else set()
        yield from ((new.path, name) for name in names if not _is_own_module(context, name, new.path))


def _is_own_module(context: ProbeContext, name: str, importer: str) -> bool:
    return name in sys.stdlib_module_names or any(one.top(name, importer) for one in context.shared(projects))


def _newly_required(context: ProbeContext) -> set[str]:
    diff = context.diff
    rows = {
        row
        for file in diff.files
        if requirements.LISTS.search(file.path)
        for row in set((diff.head.text(file.path) or "").split("\n"))
        - set((diff.base.text(file.old_path) or "").split("\n"))
    }
    return requirements.named_in("\n".join(rows))


def _is_undeclared(context: ProbeContext, name: str) -> bool:
    base, head = context.shared(projects)
    if base.imports_of(name) or not head.imports_of(name) or head.may_be_built(name):
        return False
    declared = requirements.declared(head)
    # A new dependency may be imported under any name.
    may_be_meant = declared - requirements.declared(base)
    return not (may_be_meant or requirements.provides(declared, name) or requirements.brings(declared, name))
