"""Break lines between words, and between the characters of scripts that put no spaces between words."""

import re

from rich.cells import cell_len
from rich.text import Text

# Full-width digits and Latin letters are left out, as they make up numbers and words.
_WIDE = "\u2e80-\u9fff\uff01-\uff0d\uff0f\uff1a-\uff20\uff5b-\uffef"
_OPENING, _CLOSING = "（“《「", "，。、；：？！）”》」"
# What stays together: a number and its measure word, a wide character, or a word, each with its punctuation.
_UNIT = rf"[{_OPENING}]*(?:\d[\d,.]* ?[\u4e00-\u9fff]|[^\s{_WIDE}]+|[{_WIDE}])[{_CLOSING}]* *"


def wrap(text: Text, width: int) -> list[Text]:
    """A word that is wider than `width` stays whole, so that a path or an address can still be copied."""
    rows: list[Text] = []
    for line in text.split(allow_blank=True):
        line.expand_tabs()
        rows += line.divide(_breaks(line.plain, width))
    for row in rows:
        row.rstrip()
    return rows


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _breaks(line: str, width: int) -> list[int]:
    starts = [0]
    for unit in re.finditer(_UNIT, line):
        if line[starts[-1] : unit.start()].strip() and cell_len(line[starts[-1] : unit.end()].rstrip()) > width:
            starts.append(unit.start())
    return starts[1:]
