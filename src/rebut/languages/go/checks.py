"""The linters and formatters that a Go project has set up."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.go.modules import has_tests, pattern, sources
from rebut.languages.language import Check
from rebut.languages.side import Side

_CONFIGURED = {r"\.golangci\.(ya?ml|toml|json)": "golangci-lint", r"staticcheck\.conf": "staticcheck"}
_TASKS = (
    r"(?i:(gnu)?makefile|\.?justfile|taskfile\.ya?ml)|\.?lefthook\.ya?ml|\.gitlab-ci\.yml|\.pre-commit-config\.yaml"
)
_NAMED = {
    "golangci-lint": r"golangci-lint( run|-action)|id: golangci-lint",
    "staticcheck": r"staticcheck(@\S+)? (\./|\$)|staticcheck-action|id: go-staticcheck",
    # With other flags, as to switch an analyser off, a plain run would find what the project accepts.
    "go vet": r"(\bgo|GO\w*[)}]) vet( -v)? (\./|\$)|id: go-vet",
    "gofumpt": r"gofumpt -|id: go-fumpt",
    "gofmt": r"\bgofmt -|(\bgo|GO\w*[)}]) fmt\b|id: go-fmt",
}
# `./...` passes over a package that build constraints exclude, but to name one is an error.
_ON_BUILT = (
    'set --; for p in {}; do go list -find "$p" 2>&1 | grep -q "constraints exclude" || set -- "$@" "$p"; done;'
    ' [ $# = 0 ] || {} "$@"'
)


@lru_cache(64)
def set_up(tree: Tree, folder: str) -> set[str]:
    """Those that have settings in or above the folder, or that a task, a hook or a workflow runs."""
    above = set(ancestors(posixpath.join(folder, "x")))
    near = {path: posixpath.basename(path) for path in tree.entries if posixpath.dirname(path) in above}
    tasks = [path for path, name in near.items() if re.fullmatch(_TASKS, name)]
    tasks += [path for path in tree.entries if re.fullmatch(r"\.(github|gitea)/workflows/[^/]+", path)]
    text = re.sub(r"(?m)(^|\s)#.*", "", "\n".join(tree.text(path) or "" for path in tasks))
    found = {tool for file, tool in _CONFIGURED.items() if any(re.fullmatch(file, name) for name in near.values())}
    return found | {tool for tool, named in _NAMED.items() if re.search(named, text)}


def checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    folder = component.folder
    if not side.has(folder, "go.mod"):
        return
    if not has_tests(side.tree, folder):
        # Nothing else would compile it.
        yield Check("go build", "types", folder, "go build -o /dev/null ./...")
    own = set(sources(side.tree, folder))
    folders = {posixpath.dirname(path) for path in changed if path.endswith(".go")}
    packages = shlex.join(sorted(pattern(one, folder) for one in folders & set(map(posixpath.dirname, own))))
    files = shlex.join(sorted(pattern(path, folder) for path in own.intersection(changed)))
    tools = set_up(side.tree, folder)
    # The settings of golangci-lint can ask it to mend files.
    linters = {"golangci-lint": "golangci-lint run --fix=false", "staticcheck": "staticcheck", "go vet": "go vet"}
    for name in (name for name in linters if name in tools):
        yield Check(name, "lint", folder, packages and _ON_BUILT.format(packages, linters[name]))
    for name in [name for name in ("gofumpt", "gofmt") if name in tools][:1]:
        yield Check(name, "format", folder, files and f'd=$({name} -d {files}); c=$?; echo "$d"; [ "$c$d" = 0 ]')
