"""The `cargo` that a run finds. Before the real one starts, it links each target folder to the build cache.

Cargo misses a change to a file that a build script or a macro reads without saying so, as is usual for C sources, and
any change to vendored code. So the cache records what such files held, and a package is cleaned when they differ.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from rebut.core import paths
from rebut.core.job import CACHE, OWN, PROJECT
from rebut.core.plain import digest
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.rust.manifests import LOCK, MANIFEST, Crates, crates_of
from rebut.languages.tools import Tools

_LOOKS_ABOVE = re.compile(r'\.\./|"\.\."|\.(parent|ancestors)\(')
# What `cargo build` makes is for later commands, which may be in another run. So it stays in the copy.
_OPENING = f"""link() {{
  root="{PROJECT}/$1" kept="{CACHE}/rust/$2"
  mkdir -p "$kept/target"
  [ -e "$root/target" ] || ln -s "$kept/target" "$root/target"
}}
clean() {{
  was=
  [ ! -f "$kept/$1" ] || read -r was <"$kept/$1"
  [ "$was" != "$2" ] || return 0
  if [ -n "$was" ] && ! {{ [ -n "$3" ] && (cd "$root" && "$cargo" clean --target-dir "$kept/target" -p "$3"); }}; then
    rm -rf "$kept/target" && mkdir "$kept/target"
  fi
  echo "$2" >"$kept/$1"
}}
"""


def launcher(cargo: Path, tree: Tree) -> Tools:
    lines = [
        f"cargo={shlex.quote(str(cargo))}",
        _OPENING + "{",
        f'case $1 in build|b|rustc|metadata|fmt|-*) ;; *) if mkdir "{OWN}/rust/linked"; then :',
        *_cache_lines(tree),
        "fi;; esac",
        "} >/dev/null 2>&1",
        'exec "$cargo" "$@"\n',
    ]
    return Tools(commands={"cargo": ["/bin/sh", f"{OWN}/rust/cargo.sh"]}, files={"rust/cargo.sh": "\n".join(lines)})


@lru_cache(maxsize=8)
def _cache_lines(tree: Tree) -> list[str]:
    crates = crates_of(tree)
    states, vendored = _states(crates)
    return [
        shlex.join(words)
        for root in sorted(set(crates.roots.values()))
        for words in _of_workspace(crates, root, states, vendored)
    ]


def _of_workspace(crates: Crates, root: str, states: dict[str, str], vendored: str) -> Iterator[list[str]]:
    if members := crates.members(root):
        yield ["link", root, digest(root)]
        yield ["clean", "vendored", vendored, ""]
    for folder in sorted(crates.with_used(members) & states.keys()):
        yield ["clean", digest(crates.names[folder], folder), states[folder], crates.names[folder]]


def _states(crates: Crates) -> tuple[dict[str, str], str]:
    """A digest of what each package may read unknown to Cargo, and one of all vendored code."""
    tree, vendored, everything = crates.tree, [], []
    scripts = {folder: script for folder in crates.names if (script := crates.build_script(folder))}
    inputs: dict[str | None, list[tuple[str, str]]] = {}
    for path, entry in tree.entries.items():
        if crates.vendored and not crates.vendored.isdisjoint(ancestors(path)):
            vendored.append((path, entry.oid))
        elif path.endswith(".rs"):
            # A build script may list them.
            if scripts and (folder := crates.holder(path)) in scripts:
                inputs.setdefault(folder, []).append((path, ""))
        elif posixpath.basename(path) not in (MANIFEST, LOCK) and not paths.is_docs(path):
            inputs.setdefault(crates.holder(path), []).append((path, entry.oid))
            everything.append((path, entry.oid))
    wide = {folder for folder, script in scripts.items() if _LOOKS_ABOVE.search(tree.text(script) or "")}
    whole = digest(everything)
    return {one: digest(inputs.get(one), whole * (one in wide)) for one in crates.names}, digest(vendored)
