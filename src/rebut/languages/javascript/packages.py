"""Packages from package.json that a change needs, and that may not be installed."""

import posixpath
import re
from collections.abc import Iterator

from rebut.core import paths
from rebut.core.change import FileChange
from rebut.core.job import SCRATCH
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.files import ancestors, is_ignored
from rebut.languages.javascript.environment import node_modules
from rebut.languages.javascript.managers import install_command
from rebut.languages.javascript.manifest import DEPENDENCIES, manifest, table
from rebut.languages.javascript.modules import stem_of
from rebut.languages.javascript.syntax import SYNTAX
from rebut.languages.javascript.workspaces import holder, joined, package_of, root_of
from rebut.languages.language import Packages, found_by, last_group
from rebut.languages.side import Side
from rebut.messages import Message, Text

# As Node, jest and Vite say it. A module "imported from" somewhere is a file, though its path looks like a name.
_NOT_FOUND = (
    r"""(?:Cannot find package '|Cannot find module '(?![^']*' imported from)|Failed to resolve import \""""
    r"""|Failed to load url )([@\w][^'"\s]*)"""
)
_FIND_PATHS = f'for path; do [ -e "$path" ] && echo "$path"; done >"{SCRATCH}/found"; exit 0'
_IMPORT = re.compile(
    r"""(?m)^(?!\s*(?://|\*|(?:import|export) type\b)).*?\b(?:from|import|require) *\(? *["']([@\w][^"'\s]*)"""
)


class _Packages(Packages):
    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        if not (module := last_group(self.not_installed, output)):
            return None
        name = package_of(module)
        return "" if _is_own_alias(context, module, importer) or _is_undeclared(context, name) else name

    def declaring(self, tree: Tree, name: str) -> list[str]:
        return [path for path in tree.files_with([f'"{name}"'], f"*{self.manifest}") if _requires(tree, path, name)]

    def absent(self, context: ProbeContext, side: Side) -> set[str]:
        places = list(_newly_imported(context))
        asked = {place for _, some in places for place in some}
        there = found_by(side, side.layout.main("JavaScript"), ["/bin/sh", "-c", _FIND_PATHS, "sh"], asked)
        return {name for name, some in places if there.isdisjoint(some)}

    def command(self, side: Side, manifest: str, name: str) -> str:
        return install_command(side.tree, posixpath.dirname(manifest))


PACKAGES = _Packages("package.json", _NOT_FOUND, "npm install", has_programs=True)


def _newly_imported(context: ProbeContext) -> Iterator[tuple[str, list[str]]]:
    """Each with the places where Node would look for it."""
    diff = context.diff
    for file in _files(context):
        now, before = (
            set(_IMPORT.findall(text or "")) for text in (diff.head.text(file.path), diff.base.text(file.old_path))
        )
        folders = list(ancestors(file.path))
        for package in {package_of(module) for module in now - before}:
            if any(posixpath.dirname(path) in folders for path in PACKAGES.declaring(diff.head, package)):
                # Yarn's Plug'n'Play has no such folder.
                inner = (f"node_modules/{package}", ".pnp.cjs")
                yield package, [posixpath.join(folder, name) for folder in folders for name in inner]


def _files(context: ProbeContext) -> list[FileChange]:
    return [file for file in context.files if paths.language(file.path) in paths.LANGUAGES["javascript"]]


def _requires(tree: Tree, path: str, name: str) -> bool:
    return name in table(manifest(tree, posixpath.dirname(path)), "dependencies", "devDependencies", "peerDependencies")


def _is_undeclared(context: ProbeContext, package: str) -> bool:
    diff, words = context.diff, [f"{quote}{package}{end}" for quote in "'\"" for end in (quote, "/")]
    written = any(word in (diff.head.text(file.path) or "") for file in _files(context) for word in words)
    return written and not diff.base.files_with(words) and not diff.head.files_with(words, "*.json")


def _is_own_alias(context: ProbeContext, module: str, importer: str) -> bool:
    """Whether it stands for a path in the project that is neither a dependency nor left to a build."""
    base, head = context.shared(SYNTAX.projects)
    importer = importer or "package.json"
    if f'"{package_of(module)}"' in head.text(head.nearest(importer, "package.json") or "package.json"):
        return False
    if stem := stem_of(head, importer, module) or stem_of(base, importer, module):
        return not any(is_ignored(head.tree, stem + end) for end in ("", ".js", ".ts", "/index.js"))
    # No package can have such a name.
    return module.startswith("@/")


def misloaded(side: Side, changed: list[str]) -> Text | None:
    """A workspace's package is a link. One that was installed as a copy is the same on both sides."""
    tree, top = side.tree, side.machine.repo.root
    code = {holder(tree, path): path for path in changed if paths.language(path) and not paths.is_test(path)}
    for folder, path in code.items():
        name = manifest(tree, folder).get("name")
        for modules in node_modules(side) if folder and isinstance(name, str) else ():
            user = joined("", modules.parent.relative_to(top).as_posix())
            spec = table(manifest(tree, user), *DEPENDENCIES).get(str(name))
            # A package may also ask for the published version of another.
            is_meant = spec.startswith(("workspace:", "file:")) if spec else user == root_of(tree, folder) != folder
            installed = modules / str(name).lstrip("/")
            if is_meant and installed.exists() and not installed.resolve().is_relative_to(top / folder):
                return Message("sandbox.installed-copy", path=path, name=name)
    return None
