"""What a design review owes beyond its findings: another approach with its cost, and a word on prototypes."""

import re

from rebut.core.record import dataclass
from rebut.messages import Message

_WORD = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+"
_FILLER = (
    r"a|an|the|and|or|of|to|in|on|as|is|are|be|it|its|this|that|we|with|for|just|simply|same|plan|planned|proposed"
    r"|written|approach|alternative|no|none|not|n|nothing|tbd|todo|unknown|applicable|[的了无同上暂没有方案]"
)
_FEWEST_WORDS, _RESTATED = 2, 0.8


@dataclass(frozen=True)
class Design:
    by: str
    alternative: str
    difference: str
    cost: str
    prototype: str | None = None
    """How its run ended, `passed` or `failed`. None unless rebut recorded one."""
    prototype_note: str = ""
    """What the reviewer says it showed, or why none was tried."""


def fault_of(design: Design, plan: str) -> Message | None:
    """A copy or a reordering of the plan's words is caught. A paraphrase is not."""
    alternative, difference, cost = map(_words, (design.alternative, design.difference, design.cost))
    if len(alternative) < _FEWEST_WORDS:
        return Message("design.no-alternative")
    if any(len(alternative & _words(part)) >= _RESTATED * len(alternative) for part in _passages(plan)):
        return Message("design.restates")
    if not difference - alternative:
        return Message("design.no-difference")
    if not cost - alternative:
        return Message("design.no-cost")
    return None if design.prototype_note.strip() else Message("design.silent-on-prototype")


def _words(text: str) -> set[str]:
    return {word for word in re.findall(_WORD, text.lower()) if not re.fullmatch(_FILLER, word)}


def _passages(plan: str) -> list[str]:
    """Paragraphs and list items. The whole of a long plan holds the words of almost any other approach."""
    return re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)]))", plan)
