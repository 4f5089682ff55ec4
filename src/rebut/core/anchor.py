"""The model quotes, and code finds the line."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rebut.core.finding import Excerpt, Finding

_SHORTEST_FRAGMENT = 4
_FORMATTING = re.compile(r"""[\s"'`(){},;\\]""")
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


def fragments(quote: str) -> set[str]:
    """A file that holds the quote, however it is laid out, has one of these in its `unformatted` text."""
    lines = quote.split("\n")
    return {max((unformatted(re.sub(each, "", line)) for line in lines), key=len) for each in _DECORATIONS}


def excerpt(lines: Sequence[str], line: int, reach: int = 3) -> Excerpt:
    start = max(1, line - reach)
    return Excerpt(start, [text[:400] for text in lines[start - 1 : line + reach]])


def squeeze(text: str) -> str:
    return "".join(text.split())


def unformatted(text: str) -> str:
    """Without all that a formatter may add, remove or swap."""
    return _FORMATTING.sub("", text)


def locate_reformatted(lines: Sequence[str], quote: str, near: int | None = None) -> int | None:
    """As `locate`, for a quote whose quotation marks, brackets or line breaks have changed."""
    wanted, bare = unformatted(quote), [unformatted(line) for line in lines]
    ends = list(accumulate(map(len, bare)))
    matches = re.finditer(re.escape(wanted), "".join(bare)) if len(wanted) >= _SHORTEST_FRAGMENT else ()
    places = [bisect_right(ends, match.start()) + 1 for match in matches]
    return min(places, key=lambda line: abs(line - (near or 1)), default=None)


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


def same_place(finding: Finding, claim: Finding) -> bool:
    if not finding.anchored or not claim.anchored:
        # In English, because older stores hold the titles that rebut wrote as plain text.
        return (finding.file, str(finding.title)) == (claim.file, str(claim.title))
    shorter, longer = sorted((unformatted(finding.quote), unformatted(claim.quote)), key=len)
    return (finding.file, finding.line) == (claim.file, claim.line) and longer.startswith(shorter)
