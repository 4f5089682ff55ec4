"""Which items a person means by numbers, ranges and path patterns."""

import re
from collections.abc import Sequence

from rebut.batch.records import Item
from rebut.core import paths
from rebut.core.errors import UserError
from rebut.messages import Message

_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def selected(items: Sequence[Item], lines: Sequence[str]) -> set[int]:
    """Their numbers. What names no item is refused, as a typing error would drop items for good."""
    terms = [term for line in lines for term in _terms(items, line.strip())]
    numbers: set[int] = set()
    for term in terms:
        named = _numbered(items, term)
        if not named and not term.startswith("!") and not _matching(items, [term]):
            raise UserError(Message("batch.names-no-item", term=term, total=len(items)))
        numbers |= named
    return numbers | _matching(items, terms)


def _terms(items: Sequence[Item], line: str) -> list[str]:
    """A path may hold a space or a comma, so a line is a list only if it matches no file as it is."""
    if _matching(items, [line.removeprefix("!")]):
        return [line]
    joined = re.sub(r"(?<![^\s,;，、])(\d+) *(?:[-–~]|\.\.) *(\d+)(?![^\s,;，、])", r"\1-\2", line)
    return re.findall(r"[^\s,;，、]+", joined)


def _numbered(items: Sequence[Item], term: str) -> set[int]:
    match = _RANGE.fullmatch(term)
    # A folder can be named like a range: 01-02.
    if not match or (match[2] and _matching(items, [term])):
        return set()
    return {item.number for item in items if int(match[1]) <= item.number <= int(match[2] or match[1])}


def _matching(items: Sequence[Item], patterns: Sequence[str]) -> set[int]:
    matches = paths.matcher(patterns)
    return {item.number for item in items if any(map(matches, item.files))}
