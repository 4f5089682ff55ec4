"""Java: the same tokens in the same syntax tree."""

from rebut.gate.harmless.syntax import Grammar


class _Java(Grammar):
    comments = ("line_comment", "block_comment")


def same(suffix: str, old: str, new: str) -> bool:
    return _Java("java").same(old, new)
