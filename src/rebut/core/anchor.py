"""The model quotes, and code finds the line."""

import re
from collections.abc import Sequence

from rebut.core.finding import Excerpt

_SHORTEST_FRAGMENT = 4
_DECORATIONS = (r"^", r"^[+\- ]", r"^\s*\d+\s*[:|\t]")


def locate(lines: Sequence[str], quote: str, near: int | None = None, around: Excerpt | None = None) -> int | None:
    """The line at which the quote begins. White space, diff signs and line numbers in the quote do not count.

    Among several places, the one most like `around` wins, and then the one closest to `near`.
    """
    places = occurrences(lines, quote)
    return min(places, key=lambda line: (-_likeness(lines, line, around), abs(line - (near or 1))), default=None)


def occurrences(lines: Sequence[str], quote: str) -> list[int]:
    filled = [(number, text) for number, line in enumerate(lines, 1) if (text := squeeze(line))]
    for decoration in _DECORATIONS:
        wanted = [text for line in quote.strip("\n").split("\n") if (text := squeeze(re.sub(decoration, "", line)))]
        if places := _places(filled, wanted):
            return places
    return []


def excerpt(lines: Sequence[str], line: int, reach: int = 3) -> Excerpt:
    start = max(1, line - reach)
    return Excerpt(start, [text[:400] for text in lines[start - 1 : line + reach]])


def squeeze(text: str) -> str:
    return "".join(text.split())


def _places(filled: list[tuple[int, str]], wanted: list[str]) -> list[int]:
    if not wanted:
        return []
    fragment = len("".join(wanted)) >= _SHORTEST_FRAGMENT
    return [
        filled[at][0]
        for at in range(len(filled) - len(wanted) + 1)
        if all(
            part in filled[at + step][1] if fragment else part == filled[at + step][1]
            for step, part in enumerate(wanted)
        )
    ]


def _likeness(lines: Sequence[str], line: int, around: Excerpt | None) -> int:
    if around is None:
        return 0
    return len({squeeze(text) for text in excerpt(lines, line).lines} & {squeeze(text) for text in around.lines})
