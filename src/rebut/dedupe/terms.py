"""The terms of a review remark, in English and Chinese, and how much each says about the defect."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from rebut.dedupe import vocabulary

WEAK = 0.4
"""The weight of a term that remarks on different defects share too, where another weighs 1."""

_HAN = "\u3400-\u9fff"
# A range this wide is slow to compile, and a review with no finding needs none.
_TOKEN, _HAN_RUN = rf"[^\W{_HAN}]+", f"[{_HAN}]+"
_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_CODE = re.compile(r"`[^`\n]+`|\b\w{2,}(?:\.[A-Za-z_]\w+)+|\b\w*(?:_\w|[a-z][A-Z]|\w\()\w*", re.ASCII)
_ENDINGS = [
    (re.compile(ending), instead)
    for ending, instead in [
        (r"(?<=..)ie[sd]$", "y"),
        (r"(?<=..[^s])s$", ""),
        (r"(?<=...)(?:ing|ed|ion|ly)$", ""),
        (r"(?<=..)e$", ""),
        (r"(?<=..)([a-z])\1$", r"\1"),
    ]
]


def _stem(word: str) -> str:
    for ending, instead in _ENDINGS:
        word = ending.sub(instead, word)
    return word


_FILLER = {*vocabulary.FILLER.split(), *vocabulary.FILLER_ZH.split()}
_COMMON = {*map(_stem, vocabulary.COMMON.split()), *vocabulary.COMMON_ZH.split()}
_KINDS = {
    tuple(map(_stem, phrase.split())): f"#{kind}"
    for kind, phrases in vocabulary.KINDS.items()
    for phrase in phrases.split(",")
}
_OPENERS = {phrase[0] for phrase in _KINDS}
_KNOWN_HAN = {word for word in (*_FILLER, *_COMMON, *_OPENERS) if not word.isascii()}
_NO_NAMES = {"self", "none", "null", "nil", "undefined", *_FILLER} - {"a"}
_HAN_WORD = f"({'|'.join(sorted(_KNOWN_HAN, key=len, reverse=True))})"


def terms(text: str, code: str = "", kind: float = 1) -> dict[str, float]:
    """Weigh the words, identifiers and kinds of defect in a text. What repeats `code` says where, and not what."""
    text = unicodedata.normalize("NFKC", text)
    words = list(_words(text))
    stems = [stem for stem, _ in words]
    counts: defaultdict[str, float] = defaultdict(float)
    for stem, count in words:
        counts[stem] += count
    quoted = {stem for stem, _ in _words(code)}
    weights = {
        stem: math.sqrt(count) * (WEAK if stem in _COMMON or stem in quoted else 1)
        for stem, count in counts.items()
        if count
    }
    phrases = (tuple(stems[i : i + size]) for i, stem in enumerate(stems) if stem in _OPENERS for size in (1, 2, 3, 4))
    weights |= {_KINDS[phrase]: kind for phrase in phrases if phrase in _KINDS}
    return weights or {text: 1}


def names(text: str) -> set[str]:
    """The identifiers that a text mentions: what stands in backticks or looks like code."""
    return {token for code in _CODE.findall(text) for token in subjects(code)}


def subjects(text: str) -> set[str]:
    """The tokens that could name a thing in the code."""
    return {token for token in re.findall(_TOKEN, text) if token.lower() not in _NO_NAMES}


def blank_out(text: str, tokens: frozenset[str]) -> str:
    return re.sub(_TOKEN, lambda match: "" if match[0] in tokens else match[0], text)


def _words(text: str) -> Iterator[tuple[str, float]]:
    """Each word's stem, and how many mentions it counts for."""
    for token in re.findall(_TOKEN, text):
        yield from _parts(token)
    # Chinese has no spaces: cut at the words that we know, and take each two neighbours in the rest for a word.
    for run in re.findall(_HAN_RUN, text):
        for piece in re.split(_HAN_WORD, run):
            if piece in _KNOWN_HAN:
                yield piece, piece not in _FILLER
            else:
                # The pairs overlap, so only every other one can be a word.
                yield from ((piece[i : i + 2], 0.5) for i in range(len(piece) - 1))


@lru_cache(maxsize=1 << 14)
def _parts(token: str) -> tuple[tuple[str, float], ...]:
    """An identifier stands for its words. As a whole it adds little, lest one shared name outweigh the rest."""
    parts = [part.lower() for part in _PART.findall(token)]
    words = [(_stem(part), part not in _FILLER) for part in parts if len(part) > 1 or part.isdigit()]
    return (*words, (_stem("".join(parts)), 0.25)) if len(parts) > 1 else tuple(words)
