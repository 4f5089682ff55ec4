"""Tell the edits that cannot change what a program does: to layout, to comments and to prose.

Whatever cannot be shown to be such an edit counts as a change. The gate runs this in hooks, so each parser is loaded
only for a file that needs it.
"""

import posixpath
import re
from collections.abc import Callable
from importlib import import_module

from rebut.core import paths
from rebut.core.change import FileChange
from rebut.gate.harmless import prose
from rebut.gate.harmless.inputs import Inputs, is_taken_as_it_is
from rebut.git.tree import MAX_FILE_BYTES, Tree

_READERS = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx"), "javascript"),
    **dict.fromkeys((".json", ".toml", ".yml", ".yaml"), "data"),
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".css": "css",
}
# Controls, other line breaks, marks of direction and tags: with these, a person and a program see different text.
_UNSEEN = "[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"


class Edits:
    """Judges edits that lead to the tree `head`."""

    def __init__(self, head: Tree) -> None:
        self._objects, self._inputs = head.objects, Inputs(head)
        self._known: dict[FileChange, bool] = {}

    def are_harmless(self, files: list[FileChange]) -> bool:
        """For files that were edited in place."""
        in_place = all(file.status == "modified" and _may_be_harmless(file) for file in files)
        return in_place and all(map(self.is_harmless, sorted(files, key=lambda file: paths.is_docs(file.path))))

    def is_harmless(self, file: FileChange) -> bool:
        if file not in self._known:
            self._known[file] = _may_be_harmless(file) and self._judge(file)
        return self._known[file]

    def is_documentation(self, file: FileChange) -> bool:
        """Whether the edit is to nothing but prose, or to a picture."""
        if not (paths.is_docs(file.path) and paths.is_docs(file.old_path)):
            return False
        return _is_picture(file.path) or self.is_harmless(file)

    def _judge(self, file: FileChange) -> bool:
        sides = [self._objects.read_up_to(side.oid, MAX_FILE_BYTES) if side else b"" for side in (file.old, file.new)]
        if sides[0] is None or sides[1] is None or not same_meaning(file.path, sides[0], sides[1]):
            return False
        return not any(map(self._inputs.include, {file.path, file.old_path}))


def same_meaning(path: str, before: bytes, after: bytes) -> bool:
    suffix = posixpath.splitext(path)[1]
    try:
        old, new = (data.decode().replace("\r\n", "\n") for data in (before, after))
        unseen = re.findall(_UNSEEN, old)
        if unseen != re.findall(_UNSEEN, new) or {*unseen} & {*"\r\u2028\u2029"} or _start(before) != _start(after):
            return False
        if paths.is_docs(path):
            return prose.fixed_parts(suffix, old) == prose.fixed_parts(suffix, new)
        same: Callable[[str, str, str], bool] = import_module(f"{__name__}.{_READERS[suffix]}").same
        return same(suffix, old.removeprefix("\ufeff"), new.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _may_be_harmless(file: FileChange) -> bool:
    """As far as names and modes tell."""
    modes = {side.mode for side in (file.old, file.new) if side}
    if len(modes) > 1 or not all(side.is_file for side in (file.old, file.new) if side):
        return False
    if is_taken_as_it_is(file.path) or is_taken_as_it_is(file.old_path) or _is_picture(file.path):
        return False
    if paths.is_docs(file.path):
        return paths.is_docs(file.old_path)
    return file.status == "modified" and posixpath.splitext(file.path)[1] in _READERS


def _is_picture(path: str) -> bool:
    return paths.is_media(path) or path.lower().endswith(".svg")


def _start(data: bytes) -> bytes:
    """The line that the system reads to run a script, where even the line's end matters."""
    return data.partition(b"\n")[0] if data.startswith(b"#!") and not data.startswith(b"#![") else b""
