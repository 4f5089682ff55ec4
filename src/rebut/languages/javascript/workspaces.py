"""Which packages are installed together, and which of them use which."""

import os
import posixpath
import re
from functools import lru_cache

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.javascript.manifest import (
    DEPENDENCIES,
    delegates,
    from_yaml,
    manifest,
    mapping,
    matches,
    scripts,
    steps,
    table,
    texts,
)

NAME = "JavaScript"
LOCAL = re.compile(r"(?:file|link|portal):(.*)")
RUNNERS = re.compile(r"\b(vitest|jest|mocha|ava|react-scripts test)\b| --test\b")
_TEST_SCRIPTS = ("test", "test:unit", "test:ci", "test:run", "tests", "unit")
_IDLE = re.compile(r"(echo\b[^|>]*|exit \d)")


@lru_cache(32)
def roots(tree: Tree) -> dict[str, str]:
    """For the folder of each package.json, that of its workspace, or its own if it is in none."""
    found = (path for path in tree.entries if posixpath.basename(path) == "package.json")
    folders = sorted(posixpath.dirname(path) for path in found if "node_modules/" not in path)
    homes: dict[str, str] = {}
    for folder in folders:
        above = (homes.get(one, one) for one in ancestors(folder) if _holds(tree, one, folder))
        homes[folder] = next(above, folder)
    return homes


def root_of(tree: Tree, folder: str) -> str:
    return roots(tree).get(folder, folder)


def members(tree: Tree, root: str) -> list[str]:
    """With the root, if that has a package.json."""
    return [folder for folder, home in roots(tree).items() if home == root]


def by_name(tree: Tree, root: str) -> dict[str, str]:
    return {name: one for one in members(tree, root) if isinstance(name := manifest(tree, one).get("name"), str)}


def _holds(tree: Tree, root: str, folder: str) -> bool:
    path, globs = posixpath.relpath(folder, root or "."), _globs(tree, root)
    left_out = (glob[1:] for glob in globs if glob.startswith("!"))
    return any(matches(glob, path) for glob in globs) and not any(
        matches(glob, path) or matches(glob, f"{path}/") for glob in left_out
    )


@lru_cache(1024)
def _globs(tree: Tree, root: str) -> list[str]:
    listed = manifest(tree, root).get("workspaces")
    pnpm = from_yaml(tree.text(posixpath.join(root, "pnpm-workspace.yaml")))
    return list(texts(pnpm.get("packages") or mapping(listed).get("packages") or listed))


def declared(tree: Tree, folder: str) -> set[str]:
    """The folders of the project's own packages that its package.json names."""
    named, found = by_name(tree, root_of(tree, folder)), set()
    for name, spec in table(manifest(tree, folder), *DEPENDENCIES).items():
        if local := LOCAL.fullmatch(spec) or re.fullmatch(r"workspace:(\..*)", spec):
            found.add(joined(folder, local[1]))
        elif (alias := re.fullmatch(r"workspace:(.+)@.*", spec)) or not spec.startswith("npm:"):
            found.add(named.get(alias[1] if alias else name, folder))
    return found.intersection(roots(tree)) - {folder}


@lru_cache(32)
def imported(tree: Tree, root: str) -> dict[str, set[str]]:
    """For each member, those that it imports by name or by a relative path. Hoisting lets that work undeclared."""
    named, found = by_name(tree, root), {folder: set[str]() for folder in members(tree, root)}
    if len(found) < 2:
        return found
    starts = [r"\.\./", *(name.replace(".", r"\.") for name in named if re.fullmatch(r"[\w@./-]+", name, re.ASCII))]
    pattern = f"""(from|import|require)[ (]*["']({"|".join(starts)})[^"']*"""
    globs = [f"*.{end}" for ends in paths.LANGUAGES["javascript"].values() for end in ends.split()]
    options = ("-z", "-I", "-o", "-E", "--no-color", "--no-line-number", "--no-column", "--full-name")
    printed = tree.git.run("grep", *options, "-e", pattern, tree.id, "--", *globs, ok=(0, 1))
    for path, module in set(re.findall(r"""(?m)^\w+:([^\0\n]+)\0.*["'](.*)""", os.fsdecode(printed))):
        relative = module.startswith("../")
        used = (
            holder(tree, joined(posixpath.dirname(path), f"{module}/x")) if relative else named.get(package_of(module))
        )
        if (user := holder(tree, path)) in found and used in found and not (relative and used == user):
            found[user].add(used)
    return found


def holder(tree: Tree, path: str) -> str:
    return next((folder for folder in ancestors(path.lstrip("/")) if folder in roots(tree)), "")


def uses(tree: Tree, folder: str) -> set[str]:
    return declared(tree, folder) | imported(tree, root_of(tree, folder)).get(folder, set())


def needs(tree: Tree, folders: list[str]) -> dict[str, list[Component]]:
    found = {}
    for folder in folders:
        root = root_of(tree, folder)
        # A root that only hands down tools to its members would otherwise make each depend on all that it names.
        is_passive = folder == root and not test_script(tree, root) and len(members(tree, root)) > 1
        used = imported(tree, root).get(root, set()) if is_passive else uses(tree, folder) | {root}
        found[folder] = [Component(one, NAME) for one in used]
    return found


def test_script(tree: Tree, folder: str) -> str | None:
    """Its name, unless it does nothing, or leaves the tests to the scripts of a workspace's members."""
    known = scripts(tree, folder)
    for name in _TEST_SCRIPTS:
        if own := [step for step in steps(known, name) if not _IDLE.fullmatch(step)]:
            hands_on = any(delegates(step) and "test" in step for step in own)
            runs_some = any(RUNNERS.search(step) and not delegates(step) for step in own)
            is_root = len(members(tree, folder)) > 1 and any(
                test_script(tree, one) for one in members(tree, folder) if one != folder
            )
            return None if is_root and hands_on and not runs_some else name
    return None


def package_of(module: str) -> str:
    return "/".join(module.split("/")[: 1 + module.startswith("@")])


def joined(folder: str, path: str) -> str:
    return re.sub(r"^\.$", "", posixpath.normpath(posixpath.join(folder, path)))
