"""Whether the tests ran the changed code, from what `inside/test.sh` reports."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from rebut.git.tree import Tree
from rebut.languages.c.manifests import HEADERS, SOURCES
from rebut.languages.c.source import Source
from rebut.languages.suite import Lines


def holders(tree: Tree, changed: Iterable[str]) -> set[str]:
    """The names of these files, and of all that may include one of them."""
    found: set[str] = set()
    fresh = set(map(posixpath.basename, changed))
    while fresh:
        found |= fresh
        users = tree.files_with(
            [name + end for name in fresh for end in '">'], *(f"*{end}" for end in SOURCES + HEADERS)
        )
        fresh = set(map(posixpath.basename, users)) - found
    return found


def reached(tree: Tree, report: str, changed: Lines) -> dict[str, bool]:
    ran: dict[str, bool] = {}
    counted: set[str] = set()
    lines: dict[str, dict[int, bool]] = {}
    for unit in re.split(r"(?m)^unit ", report)[1:]:
        files = {posixpath.normpath(path) for path in re.findall(r"(?m)^file (.*)", unit)} & changed.keys()
        ran |= {path: ran.get(path, False) or unit.startswith("ran") for path in files}
        for block in re.split(r"(?m)^source ", unit)[1:]:
            counted |= files
            known = lines.setdefault(posixpath.normpath(block.partition("\n")[0]), {})
            for word, number in re.findall(r"(?m)^(ran|missed) (\d{1,9})$", block):
                known[int(number)] = known.get(int(number), False) or word == "ran"
    return {
        path: ran[path] and (path not in counted or _lines_ran(tree, path, changed[path], lines.get(path, {})))
        for path in ran
    }


def _lines_ran(tree: Tree, path: str, changed: Sequence[int], counts: dict[int, bool]) -> bool:
    """In each changed function a changed line ran or, where none of them is a statement, any line."""
    rest = set(changed)
    for function in Source(path, tree.text(path) or "").functions:
        own = rest.intersection(function.lines)
        rest -= own
        deciding = own & counts.keys() or function.lines
        # The compiler itself may have run it.
        is_folded = re.search(r"(?i)const(expr|eval)", function.head) and counts.keys().isdisjoint(function.lines)
        if own and not is_folded and not any(counts.get(line) for line in deciding):
            return False
    return any(counts[line] for line in rest & counts.keys()) or rest.isdisjoint(counts)
