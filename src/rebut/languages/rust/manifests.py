"""The packages and workspaces that a tree's Cargo.toml files describe."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.rust.toml import Table, parsed, strings, table

MANIFEST, LOCK = "Cargo.toml", "Cargo.lock"
KINDS = "dependencies dev-dependencies dev_dependencies build-dependencies build_dependencies"
_BUILDS_C = {"cc", "cmake", "cxx-build", "bindgen", "autotools"}


class Dependency(NamedTuple):
    name: str
    """The package's own, if the manifest renames it."""
    spec: Table
    kind: str
    platform: str
    folder: str | None
    """From the top, if it has a path."""


def declared(manifest: Table, folder: str = "", workspace: Table | None = None, root: str = "") -> Iterator[Dependency]:
    for platform, tables in (("", manifest), *table(manifest, "target").items()):
        for kind in KINDS.split():
            for key, value in table(tables, kind).items():
                spec, origin = spec_of(value), folder
                if spec.get("workspace"):
                    spec, origin = spec_of(table(workspace, "dependencies").get(key)) | spec, root
                yield Dependency(str(spec.get("package", key)), spec, kind, platform, path_of(spec, origin))


def spec_of(value: object) -> Table:
    return {"version": value} if isinstance(value, str) else table(value)


def path_of(spec: Table, folder: str) -> str | None:
    return joined(folder, str(spec["path"])) if "path" in spec else None


def joined(folder: str, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def closure(start: Iterable[str], more: Callable[[str], Iterable[str]]) -> set[str]:
    found, waiting = set[str](), list(start)
    while waiting:
        if (one := waiting.pop()) not in found:
            found.add(one)
            waiting += more(one)
    return found


class Crates:
    """Packages and workspaces go by their folders."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        files = [posixpath.split(path) for path in tree.entries]
        self.vendored = {folder for folder, name in files if name == ".cargo-checksum.json"}
        own = (folder for folder, name in files if name == MANIFEST and folder not in self.vendored)
        self.manifests = {folder: parsed(tree.text(posixpath.join(folder, MANIFEST)) or "") for folder in own}
        self.roots = {folder: self._root(folder) for folder in self.manifests}
        self.names = {
            folder: name
            for folder, manifest in self.manifests.items()
            if isinstance(name := table(manifest, "package").get("name"), str) and re.fullmatch(r"\w[\w-]*", name)
        }
        self.members = cache(self._members)
        # Cargo refuses a package that lies in a workspace without being a member, and says so in its own folder.
        self.roots |= {folder: folder for folder in self.names if folder not in self.members(self.roots[folder])}
        self.members.cache_clear()

    def _root(self, folder: str) -> str:
        if isinstance(named := table(self.manifests[folder], "package").get("workspace"), str):
            return joined(folder, named) if joined(folder, named) in self.manifests else folder
        for above in ancestors(posixpath.join(folder, MANIFEST)):
            if "workspace" in self.manifests.get(above, {}):
                lists = table(self.manifests[above], "workspace")
                left_out, kept = (
                    any(is_within(folder, joined(above, one)) for one in strings(lists.get(key)))
                    for key in ("exclude", "members")
                )
                if above == folder or kept or not left_out:
                    return above
        return folder

    def root(self, folder: str) -> str:
        return self.roots.get(folder, folder)

    def workspace(self, root: str) -> Table:
        return table(self.manifests, root, "workspace")

    def dependencies(self, folder: str) -> list[Dependency]:
        root = self.root(folder)
        return list(declared(table(self.manifests, folder), folder, self.workspace(root), root))

    def patches(self, root: str) -> list[Dependency]:
        manifest = table(self.manifests, root)
        groups = [*table(manifest, "patch").values(), table(manifest, "replace")]
        return [one for group in groups for one in declared({"dependencies": group}, root)]

    @cached_property
    def uses(self) -> dict[str, set[str]]:
        """Path dependencies. A patch with a path may reach any package of its workspace through another one."""
        return {
            folder: {one.folder for one in (*self.dependencies(folder), *self.patches(root)) if one.folder is not None}
            & self.manifests.keys()
            for folder, root in self.roots.items()
        }

    def with_used(self, folders: Iterable[str]) -> set[str]:
        return closure(folders, lambda folder: self.uses.get(folder, ()))

    def listed(self, root: str, key: str) -> set[str]:
        patterns = [joined(root, one) for one in strings(self.workspace(root).get(key))]
        return {folder for folder in self.names for pattern in patterns if _matches(folder, pattern)}

    def _members(self, root: str) -> set[str]:
        reached = self.with_used({root, *self.listed(root, "members")})
        return {folder for folder in reached & self.names.keys() if self.roots[folder] == root}

    def holder(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.names), None)

    def build_script(self, folder: str) -> str | None:
        named = table(self.manifests, folder, "package").get("build", True)
        path = joined(folder, named if isinstance(named, str) else "build.rs")
        return path if named and path in self.tree.entries else None

    def library(self, folder: str) -> str | None:
        path = joined(folder, str(table(self.manifests, folder, "lib").get("path", "src/lib.rs")))
        return path if path in self.tree.entries else None

    def crate_name(self, folder: str) -> str:
        return str(table(self.manifests, folder, "lib").get("name", self.names[folder])).replace("-", "_")


def _matches(folder: str, pattern: str) -> bool:
    return fnmatchcase(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))


@lru_cache(maxsize=8)
def crates_of(tree: Tree) -> Crates:
    return Crates(tree)


def is_manifest(tree: Tree, path: str) -> bool:
    return posixpath.dirname(path) not in crates_of(tree).vendored


def embeds(tree: Tree, path: str) -> bool:
    """A README that is a crate's documentation holds doc tests."""
    name = f'{posixpath.basename(path)}"'
    included = re.compile(rf"include_(str|bytes)!\s*\([^;\]]{{0,200}}{re.escape(name)}")
    has_code = any(one.endswith(".rs") for one in tree.entries)
    return has_code and any(included.search(tree.text(one) or "") for one in tree.files_with([name], "*.rs"))


def needs(tree: Tree, folders: list[str]) -> dict[str, list[Component]]:
    crates = crates_of(tree)
    return {one: [Component(used, "Rust") for used in (crates.root(one), *crates.with_used([one]))] for one in folders}


def compiles(tree: Tree, folder: str) -> list[str]:
    crates = crates_of(tree)
    if not (script := crates.build_script(folder)):
        return []
    helpers = {one.name for one in crates.dependencies(folder) if one.kind.startswith("build")}
    return ["C"] if helpers & _BUILDS_C or re.search(r'\.(c|cc|cpp|h)"|"c?make"', tree.text(script) or "") else []
