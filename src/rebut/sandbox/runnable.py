"""Mask a source file so that it still compiles: a name, a type or a number that only looks like a secret stays."""

import posixpath
import re
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial

from rebut.core import secrets
from rebut.core.secrets.values import is_random
from rebut.languages.registry import LANGUAGES
from rebut.languages.syntax.nodes import SgNode

_TEXT = re.compile(r"string|comment|jsx_text|regex|char|text_block|preproc_arg|ERROR")
_LONGEST_NUMBER = 18


def masked(path: str, text: str, keys: Sequence[str], never_code: Container[str] = ()) -> str:
    grammar = grammar_of(path)
    return secrets.mask(text, keys, partial(_code_in, grammar, never_code) if grammar else None)


def grammar_of(path: str) -> str | None:
    suffix = posixpath.splitext(path)[1]
    grammars = (each.disabling.grammars.get(suffix) for each in LANGUAGES.values() if each.disabling)
    return next(filter(None, grammars), None)


def vendored(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders that `go mod vendor` and `cargo vendor` filled. Like installed packages, they are not masked."""
    marks = (path for path in paths if f"/{path}".endswith(("/vendor/modules.txt", "/.cargo-checksum.json")))
    return tuple(f"{folder}/" for folder in map(posixpath.dirname, marks) if folder)


def _code_in(grammar: str, never_code: Container[str], text: str) -> Callable[[int, int], bool]:
    from ast_grep_py import SgRoot

    root = SgRoot(re.sub("[\ud800-\udfff]", "?", text), grammar).root()

    def is_code(start: int, end: int) -> bool:
        piece = text[start:end]
        return not (piece in never_code or _holds_text(root, start, end) or _is_pasted(piece, text))

    return is_code


def _holds_text(root: SgNode, start: int, end: int) -> bool:
    """Whether a part of that span lies in a string, a comment or something that does not parse."""
    nodes = [root]
    while nodes:
        node = nodes.pop()
        if node.range().start.index < end and node.range().end.index > start:
            if node.is_named() and _TEXT.search(node.kind()):
                return True
            nodes += node.children()
    return False


def _is_pasted(piece: str, text: str) -> bool:
    """A secret that lost its quotes can parse as a name. It is then a value, and nothing else in the file uses it."""
    if re.fullmatch(r"0[xX][\da-fA-F_]+|[\d_]+", piece):
        return len(piece) > _LONGEST_NUMBER
    if any(secret.issued for secret in secrets.find(piece)):
        return True
    is_value = text.count(piece) == 1 and text.partition(piece)[0].rstrip(" \t").endswith(("=", ":"))
    return is_value and is_random(piece.rpartition(".")[2], clearly=True)
