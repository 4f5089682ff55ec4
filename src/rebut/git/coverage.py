"""Decide which changed files are read. The rules come from the base, so a change cannot exempt its own files."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath

from rebut.core import paths, reasons
from rebut.core.change import LINK, SUBMODULE, Covered, FileChange
from rebut.core.profiles import Size
from rebut.git import lock_files
from rebut.git.diff import Diff
from rebut.git.tree import MAX_FILE_BYTES, MAX_SUMMED_BYTES, Tree, decode
from rebut.git.unfrozen import holds_code, too_large

_GENERATED_HEADER = r"(?m)^\W{1,6}(@generated\b|Code generated .* DO NOT EDIT)"
_GENERATED = "linguist-generated"
_MARK = f"[-!]?{_GENERATED}(=true|=false)?"
_LFS_POINTER = b"version https://git-lfs."
_PROGRAMS = (b"#!", b"\x7fELF", b"MZ", b"PK\x03\x04", b"\0asm")


def classify(diff: Diff, trusted: Tree, excluded: Callable[[str], bool], left_out: list[Covered]) -> list[Covered]:
    """Files to be read are listed as `reviewed`; the review corrects that if they then are not."""
    marked = _marked_generated(trusted)
    covered = {file.path: _classify(file, diff, trusted, excluded, marked) for file in diff.files}
    for entry in left_out:
        covered[entry.path] = Covered(entry.path, "skipped", reasons.EXCLUDED) if excluded(entry.path) else entry
    return [covered[path] for path in sorted(covered)]


def source_lines(diff: Diff, coverage: list[Covered]) -> int:
    """Changed lines of source outside tests."""
    read = [c.path for c in coverage if c.status != "skipped" and paths.language(c.path) and not paths.is_test(c.path)]
    return diff.changed_lines(read)


def size_of(diff: Diff, coverage: list[Covered]) -> Size:
    lines = diff.changed_lines(diff.by_path)
    # A move, a mode or a binary file changes no line, and is still a change.
    lineless = sum(not diff.hunks(file.path) for file in diff.files)
    names = {entry.path for entry in coverage} | {file.old_path for file in diff.files}
    return Size(source_lines(diff, coverage), lines + lineless, sorted(n for n in names if not paths.is_docs(n)))


def _classify(
    file: FileChange, diff: Diff, trusted: Tree, excluded: Callable[[str], bool], marked: Callable[[str], bool]
) -> Covered:
    """What can hold behaviour is read, or summed up for a reviewer, or fails."""

    def both(test: Callable[[str], bool]) -> bool:
        """Moving a file to a name that is skipped removes code, which has to be seen."""
        return test(file.path) and test(file.old_path)

    path, entry = file.path, file.new or file.old
    assert entry
    if both(excluded):
        return Covered(path, "skipped", reasons.EXCLUDED)
    if entry.mode == SUBMODULE and file.new:
        return Covered(path, "failed", reasons.SUBMODULE_MOVED)
    if not entry.is_file:
        link = Covered(path, "skipped", reasons.NOT_FOLLOWED if entry.mode == LINK else reasons.REMOVED)
        return Covered(path, "reviewed") if file.new and file.old and file.old.is_file else link
    data = diff.head.objects.read_up_to(entry.oid, MAX_SUMMED_BYTES if both(paths.is_lock) else MAX_FILE_BYTES)
    if paths.is_secret(path) or paths.is_secret(file.old_path):
        return _secret(file, data or b"")
    if data is None or b"\0" in data or data.startswith(_LFS_POINTER):
        return _unreadable(file, diff, data)
    if both(paths.is_lock) and (len(data) > MAX_FILE_BYTES or lock_files.pins(decode(data))):
        return Covered(path, "skipped", reasons.LOCK_FILE)
    # A change can give a file any name, so the file must also look generated, or have been in the base.
    named = both(paths.is_generated) and (path in trusted.entries or _looks_generated(data))
    if named or both(marked) or _has_header(trusted, file.old_path):
        return Covered(path, "skipped", reasons.GENERATED)
    return Covered(path, "reviewed")


def _secret(file: FileChange, data: bytes) -> Covered:
    if file.new and paths.is_secret(file.path) and not paths.is_shell_environment(file.path) and holds_code(data):
        return Covered(file.path, "failed", reasons.NAMED_AS_SECRET)
    # What leaves or enters a file of secrets shows on the side where it has another name.
    secret = paths.is_secret(file.old_path) and not paths.language(file.path) and not holds_code(data)
    both = paths.is_secret(file.old_path) and paths.is_secret(file.path)
    return Covered(file.path, "skipped", reasons.SECRET_FILE) if secret or both else Covered(file.path, "reviewed")


def _unreadable(file: FileChange, diff: Diff, data: bytes | None) -> Covered:
    """`data` is None for a file that is too large."""
    path, before = file.path, diff.base.text(file.old_path)
    was_text = bool(before) and not (before or "").startswith(_LFS_POINTER.decode())
    media = paths.is_media(path) and paths.is_media(file.old_path) and not was_text
    if media and not (data or b"").startswith(_PROGRAMS):
        return Covered(path, "skipped", reasons.BINARY)
    if not file.new or file.new == file.old:
        return Covered(path, "skipped", reasons.REMOVED)
    if data is None:
        return too_large(path)
    if paths.language(path):
        return Covered(path, "failed", reasons.NUL_IN_SOURCE)
    if was_text:
        return Covered(path, "failed", reasons.NUL_IN_TEXT)
    return Covered(path, "failed", reasons.BINARY)


def _looks_generated(data: bytes) -> bool:
    minified = len(data) > 200 * (data.count(b"\n") + 1)
    return minified or bool(re.search(rb"(?im)^\W*(code |auto-?)?generated (by|from)|DO NOT EDIT", data[:500]))


def _has_header(trusted: Tree, path: str) -> bool:
    return bool(re.search(_GENERATED_HEADER, (trusted.text(path) or "")[:500]))


def _marked_generated(trusted: Tree) -> Callable[[str], bool]:
    """As in git, the last line that fits decides, in the nearest `.gitattributes` that has one."""

    @cache
    def rules(folder: PurePosixPath) -> list[tuple[Callable[[str], bool], bool]]:
        rows = map(str.split, (trusted.text(str(folder / ".gitattributes")) or "").split("\n"))
        marks = [(row[0], word) for row in rows for word in row[1:] if re.fullmatch(_MARK, word)]
        return [(paths.matcher([pattern]), word.removesuffix("=true") == _GENERATED) for pattern, word in marks]

    def marked(path: str) -> bool:
        file = PurePosixPath(path)
        for folder in file.parents:
            for fits, generated in reversed(rules(folder)):
                if fits(str(file.relative_to(folder))):
                    return generated
        return False

    return marked
