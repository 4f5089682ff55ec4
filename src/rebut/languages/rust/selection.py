"""The packages of a workspace that a change calls for.

Cargo unifies features over the packages that one command selects, and builds again for each other union. So the warm
cache, the tests, clippy and scripts all take this one selection.
"""

import posixpath
import re
from collections.abc import Collection
from functools import lru_cache

from rebut.core import paths
from rebut.git.tree import Tree
from rebut.languages.rust.manifests import LOCK, crates_of, embeds
from rebut.languages.side import Side

_FOR_ALL = re.compile(r"Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?")


@lru_cache(maxsize=32)
def selected(side: Side, root: str) -> frozenset[str]:
    """Those that it touches and those that use them. Cargo's default ones if it touches none, or what all share."""
    crates, changed = crates_of(side.tree), _changed(side)
    members, own = crates.members(root), _touched(side)
    # Cargo may read a newer TOML.
    if any(not crates.manifests[folder] for folder in own if crates.roots.get(folder) == root):
        return frozenset(members)
    found = {one for one in members if crates.with_used([one]) & own}
    if not found or any(_FOR_ALL.fullmatch(posixpath.relpath(f"/{path}", f"/{root}")) for path in changed):
        found |= crates.listed(root, "default-members") & members or members
    return frozenset(found)


@lru_cache(maxsize=8)
def _changed(side: Side) -> list[str]:
    base, head = (tree.entries for tree in side.compared)
    return sorted(path for path in base.keys() | head.keys() if base.get(path) != head.get(path))


@lru_cache(maxsize=8)
def _touched(side: Side) -> set[str]:
    # That module loads all languages.
    from rebut.languages.layout import touched

    crates = crates_of(side.tree)
    changed = [path for path in _changed(side) if not paths.is_docs(path) or embeds(side.tree, path)]
    own = {one.folder for one in touched(side.tree, side.layout, changed) if one.language == "Rust"}
    # A member among the tests or examples is no component.
    return own | {folder for path in changed if path.endswith(".rs") and (folder := crates.holder(path))}


def flags(tree: Tree, root: str, folders: Collection[str]) -> list[str]:
    """For a command that starts in the root."""
    crates = crates_of(tree)
    if (members := crates.members(root)) <= set(folders):
        return [] if members <= {root} else ["--workspace"]
    chosen = sorted(members.intersection(folders))
    return [word for folder in chosen for word in ("-p", _specification(tree, root, crates.names[folder]))]


def _specification(tree: Tree, root: str, name: str) -> str:
    """A dependency may bring a published version of the same package."""
    text = tree.text(posixpath.join(root, LOCK)) or ""
    if text.count(f'name = "{name}"') < 2:
        return name
    own = re.search(rf'name = "{name}"\nversion = "([^"]+)"\n(?!source)', text)
    return f"{name}@{own[1]}" if own else name
