"""Which commits on the way to a reviewed tree can become its base without losing the pass."""

from collections import Counter

from rebut.git.command import GitError
from rebut.git.repo import Repo

_MOST_TREES = 50


def never_undone(repo: Repo, base: str, head: str, trees: list[str]) -> list[str]:
    """Those whose every edit is still in `head`.

    From any other, the way to `head` takes back lines that no reviewer was shown, such as a check that one commit
    added and the next removed.
    """
    inner = [tree for tree in dict.fromkeys(trees[-_MOST_TREES:]) if tree not in (base, head)]
    pairs = [(base, head), *(pair for tree in inner for pair in ((base, tree), (tree, head)))]
    try:
        sizes = _sizes(repo, pairs) if inner else {}
    except GitError:
        if not repo.is_partial:
            raise
        return []
    return [tree for tree in inner if sizes[base, tree] + sizes[tree, head] == sizes[base, head]]


def _sizes(repo: Repo, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], Counter[str]]:
    """For each pair of trees, the changed lines by file. A binary file counts as one."""
    asked = "".join(f"{old} {new}\n" for old, new in pairs).encode()
    sizes: dict[tuple[str, str], Counter[str]] = {pair: Counter() for pair in pairs}
    for row in repo.git.line("diff-tree", "--stdin", "-r", "--numstat", "--no-renames", stdin=asked).split("\n"):
        if "\t" not in row:
            old, _, new = row.partition(" ")
            current = sizes.setdefault((old, new), Counter())
        else:
            added, removed, path = row.split("\t", 2)
            current[path] = 1 if added == "-" else max(1, int(added) + int(removed))
    return sizes
