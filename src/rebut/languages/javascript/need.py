"""Whether what the user has installed serves one side of a change."""

import os
import posixpath
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.javascript import environment, managers
from rebut.languages.javascript.locks import Locked, locked
from rebut.languages.javascript.managers import LOCKS, read
from rebut.languages.javascript.manifest import DEPENDENCIES, from_json, from_yaml, manifest, mapping, table
from rebut.languages.javascript.recipe import patches, recipe_for
from rebut.languages.javascript.sanitising import RefusedError
from rebut.languages.javascript.versions import satisfies
from rebut.languages.javascript.workspaces import by_name, members, root_of, roots
from rebut.languages.need import Cause, Need
from rebut.languages.side import Side
from rebut.languages.tools import Tools

_RECORDS = {
    "npm": ("node_modules/.package-lock.json",),
    "pnpm": ("node_modules/.pnpm/lock.yaml",),
    "yarn": (".pnp.data.json", ".pnp.cjs", "node_modules/.yarn-state.yml", "node_modules/.yarn-integrity"),
}


def need(side: Side, folder: str) -> Need | None:
    return _need(side, root_of(side.tree, folder))


@lru_cache(32)
def _need(side: Side, root: str) -> Need | None:
    if not (cause := _cause(side, root)):
        return None
    install = managers.install_command(side.tree, root)
    try:
        return Need(cause, install, recipe_for(side, root, partial(_tools, side, root)))
    except RefusedError as refusal:
        return Need(cause, install, None, refusal.text)


def _tools(side: Side, root: str, folder: Path) -> Tools:
    # The user's packages must not cover those that are prepared for another workspace of the same job.
    replaced = [one for one in {*roots(side.tree).values()} if (found := _need(side, one)) and found.recipe]
    others = environment.installed(side, replaced)
    return environment.toolchain(side, root) + others + environment.prepared(side, root, folder)


def _cause(side: Side, root: str) -> Cause | None:
    if side.has(root, ".pnp.cjs") and any(
        path.startswith(posixpath.join(root, ".yarn/cache/")) for path in side.tree.entries
    ):
        return None
    others = [tree for tree in side.compared if tree.id != side.tree.id]
    causes = {cause for other in others for cause in (*_by_manifests(side, other, root), *_by_lock(side, other, root))}
    if any(_patched(tree, root) != _patched(side.tree, root) for tree in others) or "different" in causes:
        return "different"
    return "missing" if causes else "absent" if environment.lacks_packages(side, root) else None


def _patched(tree: Tree, root: str) -> dict[str, str | None]:
    """patch-package leaves no record of what it has applied."""
    is_used = "patch-package" in table(manifest(tree, root), "dependencies", "devDependencies")
    return {path: tree.oid(path) for path in patches(tree, root) if is_used}


def _by_manifests(side: Side, other: Tree, root: str) -> Iterator[Cause]:
    tree, own = side.tree, by_name(side.tree, root)
    for folder in members(tree, root):
        now, then = (table(manifest(one, folder), "dependencies", "devDependencies") for one in (tree, other))
        for name, spec in now.items():
            if spec == then.get(name):
                continue
            version = _installed_version(side, folder, name)
            fits = satisfies(version or "", spec.rpartition("@")[2] if spec.startswith("npm:") else spec)
            if version is None:
                yield "missing"
            elif name not in own and (fits is False or (fits is None and name in then and not _lock(tree, root))):
                yield "different" if name in then else "missing"
    if not _lock(tree, root) and root in roots(other) and _overrides(tree, root) != _overrides(other, root):
        yield "different"


def _overrides(tree: Tree, root: str) -> list[object]:
    data, workspace = manifest(tree, root), from_yaml(tree.text(posixpath.join(root, "pnpm-workspace.yaml")))
    keys = ("overrides", "resolutions", "catalog", "catalogs")
    return [one.get(key) for one in (data, mapping(data.get("pnpm")), workspace) for key in keys]


def _installed_version(side: Side, folder: str, name: str) -> str | None:
    """Empty where it is installed, and only the lock can tell whether in the right version."""
    root = root_of(side.tree, folder)
    if side.machine.untracked(posixpath.join(root, ".pnp.cjs")):
        return "" if any(one.name == name for one in _installed(side, root)) else None
    for home in ancestors(posixpath.join(folder, "x")):
        modules = posixpath.join(home, "node_modules")
        if side.has(modules, f"{name}/package.json"):
            return ""
        found = side.machine.untracked(modules)
        # The link to a package of the project leads nowhere while the work tree is of the other side.
        if found and os.path.lexists(package := found / name.lstrip("/")):
            return str(from_json(read(package / "package.json")).get("version", ""))
    return None


def _lock(tree: Tree, root: str) -> str | None:
    own = (name for name, manager in LOCKS.items() if manager == managers.wanted(tree, root).name)
    return next((path for name in own if (path := posixpath.join(root, name)) in tree.entries), None)


def _by_lock(side: Side, other: Tree, root: str) -> Iterator[Cause]:
    """Only what the two sides lock differently counts: in all else they run with the same packages."""
    path = _lock(side.tree, root)
    if not path or side.tree.oid(path) == other.oid(path):
        return
    if (now := _locked(side.tree, path)) is None:
        # Of a lock that cannot be read, such as Bun's binary one, only the manifests can tell why it changed.
        if not _only_adds_or_removes(side.tree, other, root):
            yield "different"
        return
    then = _locked(other, _lock(other, root) or path) or set()
    replaced = {one.name for one in then - now}
    for one in (one for one in now - then if not _holds(side, root, one)):
        yield "different" if one.name in replaced else "missing"


def _only_adds_or_removes(tree: Tree, other: Tree, root: str) -> bool:
    now, then = (
        {
            (folder, *pair)
            for folder in members(one, root)
            for pair in table(manifest(one, folder), *DEPENDENCIES).items()
        }
        for one in (tree, other)
    )
    changed = [(folder, name) for folder, name, _ in now ^ then]
    return 0 < len(changed) == len(set(changed)) and _overrides(tree, root) == _overrides(other, root)


def _holds(side: Side, root: str, package: Locked) -> bool:
    if "node_modules/" not in package.place:
        return package in _installed(side, root)
    # npm may update its record without installing anything.
    above, _, inner = package.place.partition("node_modules/")
    modules = side.machine.untracked(posixpath.join(root, above, "node_modules").lstrip("/"))
    version, _, source = package.version.partition(" ")
    there = from_json(read(modules / inner.lstrip("/") / "package.json")) if modules else {}
    return package in _installed(side, root) if source else there.get("version") == version


@lru_cache(4)
def _locked(tree: Tree, path: str) -> set[Locked] | None:
    return locked(path, tree.text(path) or "")


@lru_cache(4)
def _installed(side: Side, root: str) -> set[Locked]:
    if (manager := managers.wanted(side.tree, root).name) == "bun":
        return set(_in_reach(side, root))
    for name in _RECORDS.get(manager, ()):
        if record := side.machine.untracked(posixpath.join(root, name)):
            return locked(name, read(record)) or set()
    return set()


def _in_reach(side: Side, root: str) -> Iterator[Locked]:
    """Bun keeps no record of an install, and its store also holds old versions that no link leads to."""
    tops = (side.machine.untracked(posixpath.join(one, "node_modules")) for one in members(side.tree, root))
    waiting, seen = list(filter(None, tops)), set[Path]()
    while waiting:
        modules = waiting.pop()
        for file in (*modules.glob("[!.]*/package.json"), *modules.glob("@*/*/package.json")):
            if (package := Path(os.path.realpath(file.parent))) not in seen:
                seen.add(package)
                data = from_json(read(file))
                yield Locked(str(data.get("name")), str(data.get("version")))
                # In the store, a package lies beside the links to those that it uses.
                beside = (one for one in package.parents[:2] if one.parent.parent.name == ".bun")
                waiting += [package / "node_modules", *beside]
