"""Rust's items and their attributes, which the grammar keeps as the nodes before them."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from rebut.languages.syntax.nodes import SgNode, find, kinds, parts

_TEST = re.compile(r"(\w+::)*(\w*test|test_case|test_matrix|quickcheck)\b")
# The grammar puts the attributes of these inside them.
_HOLD_ATTRIBUTES = ("match_arm", "field_initializer")


def attributes(node: SgNode) -> list[str]:
    """Without brackets and spaces. Those of a module or file include the inner ones."""
    before = takewhile(lambda one: one.kind() == "attribute_item" or "comment" in one.kind(), _previous(node))
    inner = parts(node if node.kind() == "source_file" else node.field("body"))
    found = [*before, *(one for one in inner if one.kind() == "inner_attribute_item")]
    return [re.sub(r"^#!?\[|\]$|\s", "", one.text()) for one in found if "comment" not in one.kind()]


def _previous(node: SgNode) -> Iterator[SgNode]:
    while earlier := node.prev():
        yield (node := earlier)


def is_test(function: SgNode) -> bool:
    return any(map(_TEST.match, attributes(function)))


def is_for_tests(node: SgNode) -> bool:
    marks = (mark for one in (node, *node.ancestors()) for mark in attributes(one))
    return any(_TEST.match(mark) or re.match(r"cfg\((?!not).*\b(doc)?test\b", mark) for mark in marks)


def conditions_at(text: str, lines: Sequence[int]) -> list[list[str]]:
    """For each line, the `cfg` attributes that it stands under."""
    from ast_grep_py import SgRoot

    spans = []
    for mark in find(SgRoot(text, "rust").root(), kinds("attribute_item inner_attribute_item", regex=r"^#!?\[cfg\(")):
        after = (one for one in mark.next_all() if one.kind() != "attribute_item" and "comment" not in one.kind())
        subject = mark.parent()
        if mark.kind() == "attribute_item" and not (subject and subject.kind() in _HOLD_ATTRIBUTES):
            subject = next(after, None)
        if subject:
            spans.append((range(mark.range().start.line + 1, subject.range().end.line + 2), mark.text()))
    return [[condition for span, condition in spans if line in span] for line in lines]
