"""Find secrets in text and mask them. Masking keeps every line at its number, and the quotes around a secret."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from rebut.core.secrets import assignments, forms, private_keys, strings, tables, values
from rebut.core.secrets.text import GUESS, MASK, Secret, Text

__all__ = ["GUESS", "MASK", "REVISION", "SHORTEST_KEY", "Secret", "Values", "find", "mask", "suspects_in", "values_in"]

SHORTEST_KEY = 8
REVISION = 5
"""Raise it when masking changes, so that copies and runs which were kept under the old rules are not used again."""
_MOST_PASSES = 8

Spared = Callable[[str], Callable[[int, int], bool]]
"""For a text, whether the span from one place to another has to stay as it is."""


def find(text: str) -> Iterator[Secret]:
    """They may overlap. The surest come first."""
    searched = Text(text)
    for search in (private_keys, forms, assignments, tables, strings) if text else ():
        yield from search.find(searched)


def mask(text: str, known: Iterable[str] = (), spared: Spared | None = None) -> str:
    """`known` holds values that are secret whatever they look like, such as the user's API keys."""
    for value in known:
        text = text.replace(value, MASK + "\n" * value.count("\n"))
    # What is left beside a mask can read as a secret in its turn.
    for _ in range(_MOST_PASSES):
        if not (spans := _spans(text)):
            break
        stays = spared(text) if spared else lambda start, end: False
        if not (spans := [span for span in spans if not stays(*span)]):
            break
        again = (span for span in Values(_telling(text, spans)).places(text) if not stays(*span))
        text = _covered(text, [*spans, *again])
    return text


def values_in(text: str) -> set[str]:
    """Its secrets, but none that could stand elsewhere by chance."""
    return _telling(text, _spans(text))


def suspects_in(text: str) -> set[str]:
    """For a text that is known to quote a secret: whatever in it could be one."""
    return {text[start:end] for start, end, *_ in strings.near(Text(text), 0, len(text))}


class Values:
    """Known secrets, to be masked wherever they turn up. The search takes one pass, however many they are."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_word: dict[str, set[tuple[int, str]]] = defaultdict(set)
        self._by_end: dict[str, set[str]] = defaultdict(set)
        for value in known:
            if values.is_random(value):
                self._by_end[value[:SHORTEST_KEY]].add(value)
                self._by_end[value[-SHORTEST_KEY:]].add(value)
            if word := max(re.finditer(r"[A-Za-z0-9]{3,}", value), key=lambda word: len(word[0]), default=None):
                self._by_word[word[0]].add((word.start(), value))

    def places(self, text: str) -> Iterator[tuple[int, int]]:
        if not self._by_word:
            return
        for word in re.finditer(r"\\[nrt]|[A-Za-z0-9]{3,}", text):
            for offset, value in self._by_word.get(word[0], ()):
                if (start := word.start() - offset) >= 0 and text.startswith(value, start):
                    yield start, start + len(value)
        # Test runners shorten a long value to its two ends, and messages are cut.
        for cut in re.finditer(
            r"(?<=[\"'])[^\s\"'.]{8,200}+(?=\.{3}|…|\Z)|(?:(?<=\.{3})|(?<=…))[^\s\"'.]{8,200}+", text
        ):
            whole = self._by_end.get(cut[0][:SHORTEST_KEY], set()) | self._by_end.get(cut[0][-SHORTEST_KEY:], set())
            if any(cut[0] in value for value in whole):
                yield cut.span()

    def mask(self, text: str) -> str:
        return _covered(text, self.places(text))


def _spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for secret in find(text):
        whole = [(secret.start, secret.end)]
        spans += private_keys.pieces(text, secret) if secret.kind == private_keys.KIND else whole
    return [(start, end) for start, end in spans if text[start:end] != MASK]


def _telling(text: str, spans: list[tuple[int, int]]) -> set[str]:
    found = {text[start:end] for start, end in spans if end - start >= SHORTEST_KEY}
    return {value for value in found if values.is_random(value) or (values.is_decorated(value) and "_" not in value)}


def _covered(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
