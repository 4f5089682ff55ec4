"""Decide which changed files are read. Only the base's word counts, so a change cannot excuse itself."""

import re
from collections.abc import Callable

from rebut.core import paths
from rebut.core.change import LINK, SUBMODULE, Covered, FileChange
from rebut.core.profiles import Size
from rebut.target.diff import Diff
from rebut.target.freeze import NOT_FOLLOWED, too_large
from rebut.target.tree import MAX_FILE_BYTES, Tree

_GENERATED_HEADER = r"(?m)^\W{1,6}(@generated\b|Code generated .* DO NOT EDIT)"


def classify(diff: Diff, trusted: Tree, excluded: Callable[[str], bool], left_out: list[Covered]) -> list[Covered]:
    """Files to be read are listed as `reviewed`; the flow corrects that if they then are not."""
    marked = paths.matcher(_marked_generated(trusted))
    covered = {file.path: _classify(file, diff, trusted, excluded, marked) for file in diff.files}
    for entry in left_out:
        covered[entry.path] = Covered(entry.path, "skipped", "excluded by policy") if excluded(entry.path) else entry
    return [covered[path] for path in sorted(covered)]


def source_lines(diff: Diff, coverage: list[Covered]) -> int:
    """Changed lines of source outside tests."""
    read = [c.path for c in coverage if c.status != "skipped" and paths.language(c.path) and not paths.is_test(c.path)]
    return sum(len(hunk.old) + len(hunk.new) for path in read for hunk in diff.hunks(path))


def size_of(diff: Diff, coverage: list[Covered]) -> Size:
    lines = sum(len(hunk.old) + len(hunk.new) for file in diff.files for hunk in diff.hunks(file.path))
    # A move, a mode or a binary file changes no line, and is still a change.
    lineless = sum(not diff.hunks(file.path) for file in diff.files)
    names = {entry.path for entry in coverage} | {file.old_path for file in diff.files}
    return Size(source_lines(diff, coverage), lines + lineless, sorted(n for n in names if not paths.is_docs(n)))


def _classify(
    file: FileChange, diff: Diff, trusted: Tree, excluded: Callable[[str], bool], marked: Callable[[str], bool]
) -> Covered:
    def both(test: Callable[[str], bool]) -> bool:
        """Moving a file to a name that is skipped removes code, which has to be seen."""
        return test(file.path) and test(file.old_path)

    entry, names = file.new or file.old, (file.path, file.old_path)
    assert entry
    reasons = (
        (both(excluded), "excluded by policy"),
        (paths.is_secret(file.old_path) and not any(map(paths.language, names)), "secret file"),
        (entry.mode == SUBMODULE, "submodule pointer; the commits behind it are not covered"),
        (entry.mode == LINK and not (file.old and file.old.is_file), NOT_FOLLOWED),
        (both(paths.is_lock), "lock file"),
        (both(paths.is_generated) or both(marked) or _has_header(trusted, file.old_path), "generated"),
    )
    if reason := next((reason for applies, reason in reasons if applies), None):
        return Covered(file.path, "skipped", reason)
    if entry.is_file and diff.head.objects.size(entry.oid) > MAX_FILE_BYTES:
        return too_large(file.path) if file.new else Covered(file.path, "skipped", "large file, deleted")
    if entry.is_file and b"\0" in diff.head.objects.read(entry.oid):
        if file.new and paths.language(file.path):
            return Covered(file.path, "failed", "source with NUL bytes; save it as UTF-8")
        if file.new and diff.base.text(file.old_path):
            return Covered(file.path, "failed", "was text, and now has NUL bytes; save it as UTF-8")
        return Covered(file.path, "skipped", "binary")
    return Covered(file.path, "reviewed")


def _has_header(trusted: Tree, path: str) -> bool:
    return bool(re.search(_GENERATED_HEADER, (trusted.text(path) or "")[:500]))


def _marked_generated(trusted: Tree) -> list[str]:
    patterns = []
    for pattern, *attributes in filter(None, map(str.split, (trusted.text(".gitattributes") or "").split("\n"))):
        if {"linguist-generated", "linguist-generated=true"} & set(attributes):
            patterns.append(pattern)
        elif {"-linguist-generated", "linguist-generated=false"} & set(attributes):
            patterns.append(f"!{pattern}")
    return patterns
