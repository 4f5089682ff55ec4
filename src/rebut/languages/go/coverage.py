"""Whether the tests ran the changed lines, from Go's coverage profile and from what each test binary is made of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.go.modules import Imports
from rebut.languages.suite import Lines

LISTING = (
    '{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\\n"}}{{end}}'
    '{{range .CgoFiles}}{{$.Dir}}/{{.}}{{"\\n"}}{{end}}'
    '{{if eq .Name "main"}}{{range .Deps}}{{$.ImportPath}} {{.}} {{"\\n"}}{{end}}{{end}}{{end}}'
)
"""For `go list -deps -test`: each file that is compiled, and each program with each package in it."""

# Such tests count allocations, ask for the mode, or compare what their own binary prints: counters would change them.
_SENSITIVE = ("AllocsPerRun(", "CoverMode(", "os.Args[0]", "os.Executable(", "testscript.")
_BLOCK = re.compile(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ ([1-9]\d*) (\d+)$")
_NO_CODE = re.compile(r"[\s{}(),]*(else\W*)?(//.*)?")
_GUARD = re.compile(r"\s*(panic\(|return\b.*(\berr\b|\bErr[A-Z]|errors\.|Errorf\()|log\.(Fatal|Panic))")


class _Block(NamedTuple):
    first: int
    last: int


def to_count(tree: Tree, folder: str, changed: Lines) -> list[str]:
    """The import paths of the packages that get counters."""
    imports = Imports(tree, folder)
    own = (path for path in changed if path.endswith(".go") and "/vendor/" not in f"/{path}")
    packages = sorted({imports.package(path) for path in own} - {""})
    tests = tree.files_with(_SENSITIVE, "*_test.go") if packages else []
    is_sensitive = any(path.startswith(folder) and "/vendor/" not in f"/{path}" for path in tests)
    return [] if is_sensitive else [one for one in packages if re.fullmatch(r"\w[\w./~+-]*", one)]


def wanted(tree: Tree, folder: str, changed: Lines) -> str:
    """For `grep -F -f`: the rows of the listing and of the profile that `reached` reads."""
    imports = Imports(tree, folder)
    files = [path for path in changed if path.endswith(".go") and "\n" not in path]
    rows = [row for path in files for row in (f"/{path}", f".test {imports.package(path)} ", _counted(imports, path))]
    return "".join(f"{row}\n" for row in dict.fromkeys(["_test.go", *rows]))


def reached(tree: Tree, folder: str, changed: Lines, listing: str, profile: str, ran: set[str]) -> dict[str, bool]:
    """`ran` holds the import paths of the packages in which a test passed."""
    imports, rows = Imports(tree, folder), set(listing.split("\n"))
    pairs = (re.match(r"(\S+)\.test (\S+) ", row) for row in rows)
    linked = {pair[2] for pair in pairs if pair and pair[1] in ran}
    blocks: dict[str, dict[_Block, bool]] = defaultdict(lambda: defaultdict(bool))
    for name, first, last, _, count in _BLOCK.findall(profile):
        blocks[name][_Block(int(first), int(last))] |= count != "0"
    tests = (row for row in rows if row.endswith("_test.go") and row in tree.entries)
    found = {path: True for path in tests if imports.package(path) in ran}
    for path in (path for path in changed if path.endswith(".go")):
        is_linked = path in rows and imports.package(path) in linked
        text = (tree.text(path) or "").split("\n")
        found[path] = is_linked and _ran(text, changed[path], blocks[_counted(imports, path)])
    return found


def _counted(imports: Imports, path: str) -> str:
    return f"{imports.package(path)}/{path.rpartition('/')[2]}"


def _ran(text: Sequence[str], lines: Iterable[int], blocks: dict[_Block, bool]) -> bool:
    """Declarations have no counters. A line that only gives up with an error is seldom worth a test of its own."""
    around = {n: [ran for block, ran in blocks.items() if block.first <= n <= block.last] for n in lines}
    counted = {n: any(runs) for n, runs in around.items() if runs and n <= len(text)}
    due = (n for n in counted if not (_NO_CODE.fullmatch(text[n - 1]) or _GUARD.match(text[n - 1])))
    return not counted or (any(counted.values()) and all(counted[n] for n in due))
