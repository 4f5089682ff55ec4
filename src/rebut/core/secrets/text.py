"""A text that is searched for secrets, and what is found in it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import AnyStr, NamedTuple

MASK = "[masked]"
GUESS = "random string"
"""The kind of what is worth hiding, but too often harmless to report."""
REACH = 300
"""How far a search looks along a line. Minified files are one line of megabytes."""

_BASE64 = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/"
_RUNS = bytes(ord("a" if byte in _BASE64 else " ") for byte in range(256))


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    issued: bool = False
    """It has the form that its issuer gives it; otherwise only its surroundings suggest a secret."""


class Text:
    """Patterns are tried only where a plain search has found a word of theirs, which is many times faster."""

    def __init__(self, text: str) -> None:
        self.text = text
        # A byte for each character, so that places carry over.
        self._lowered = text.encode("ascii", "replace").lower()

    def places(self, words: str) -> Iterator[int]:
        """Where any of these words stands, in either case."""
        for word in _searched(words):
            if isinstance(word, bytes):
                if self._lowered.find(word) >= 0:
                    yield from _places(self._lowered, word)
            elif word in self.text:
                yield from _places(self.text, word)

    def runs(self, shortest: int) -> Iterator[tuple[int, int]]:
        """Unbroken stretches of the base64 alphabet."""
        marked, end = self._lowered.translate(_RUNS) + b" ", 0
        while (start := marked.find(b"a" * shortest, end)) >= 0:
            end = marked.find(b" ", start)
            yield start, end

    def before(self, at: int, most: int = REACH) -> str:
        """The line up to this place."""
        return self.text[max(0, at - most) : at].rpartition("\n")[2]


@cache
def _searched(words: str) -> list[bytes | str]:
    return [word.encode() if word.isascii() else word for word in words.split()]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: the gate imports this package, and seldom masks."""
    return re.compile(source)


def end_of(source: str, text: str, at: int = 0) -> int:
    """Where the pattern ends that begins here; without a match, here."""
    match = pattern(source).match(text, at)
    return match.end() if match else at


def _places(text: AnyStr, word: AnyStr) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at
