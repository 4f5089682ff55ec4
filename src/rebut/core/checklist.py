"""Find the list of criteria in a document, however a person wrote it. Better one too many than one too few."""

import re

from rebut.core.record import dataclass

_BOX = r"(?:\[[ xX✓]?\]|[☐☑☒✅✔✓□]️?)"
_MARKER = rf"""(?x)(?:(?:
        [-*+–—]\s | [•·●○◦▪■‣・] | [-+](?=[^\W\d]|[\[`"]) | \*(?=[^*]+$)
        | \d+[.)](?!\d) | \d+\s*[、．）] | \d+\s*[:：](?!\d) | \d+\s[-–—]\s | [(（\[]\d+[)）\]] | \#\d+[.:]?\s | [①-⑳]
        | \(?(?:[A-Za-z]|[ivx]+)[.)]\s | [(（]?[一二三四五六七八九十]+[、）)]
        | (?i:AC|C|R|REQ|FR)[- ]?\d+\s*[.:：)-](?!\d)
    )\s*{_BOX}? | {_BOX}
    # These may be a number that belongs to the text, so they stay in it.
    | (?=\d+\.\d|-\d|\d+\)\d))\s*"""
_NAMED = r"(?i)acceptance|criteria|done when|definition of done|^(ACs?|DoD)\W*$|验收|完成标准"
_BARE_NAME = r"(?i)acceptance criteria|done when|definition of done|验收标准|完成标准"
_OTHER_TOPIC = (
    r"(?i)(notes?|out of scope|not in scope|non-?goals?|later|future|references?|implementation|open questions"
    r"|备注|参考|非目标)\b"
    # These also begin the names of features, such as "Background jobs".
    r"|(links?|background|context|design|risks?|背景)"
    r"(,.*| (notes?|details?|work|info\w*|doc\w*|plan|ideas?|hints?|considerations?|decisions?|mock-?ups?|reading"
    r"|assessment|analysis|[(/&].*|(and|for|on|to) .*))?\W*$"
)
_POINTER = r"(?i)(see|refer to|cf|thanks?)\b|参见|详见"
_HIDDEN = r"(?ms)^[ \t]*(```|~~~).*?^[ \t]*\1|<!--.*?-->"
_LABEL = 7
"""The depth of a heading that is only a line in bold or with a colon."""
_LONGEST_LABEL = 60


@dataclass
class _Block:
    text: str
    indent: int = 0
    is_item: bool = False
    depth: int = 0
    """Of a heading."""


def items_in(text: str) -> list[str]:
    """Those under a heading that names them, or of a text that is mostly one list."""
    blocks = _blocks(text)
    if named := _named(blocks):
        return _items(named)
    body = [block for block in blocks if block.is_item or not block.depth]
    prose = sum(not block.is_item for block in body)
    has_topics = sum(0 < block.depth < _LABEL for block in blocks) > 1
    if prose and (has_topics or 2 * prose >= len(body)):
        return []
    first = next((at for at, block in enumerate(blocks) if block.is_item), len(blocks))
    return _items(blocks[first:])


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    follows = False
    for line in _lines(text):
        bare, last = line.strip(), blocks[-1] if blocks else _Block("")
        indent = len(line) - len(line.lstrip())
        if not bare or re.fullmatch(r"([-*_=] ?){3,}", bare):
            if follows and bare[:1] in ("-", "=") and not last.is_item:
                last.depth = 1 if bare[0] == "=" else 2
            follows = False
            continue
        block = _block(bare, indent)
        is_nested = last.is_item and not last.depth and indent >= last.indent + 2 and block.depth in (0, _LABEL)
        goes_on = follows and not (block.is_item or block.depth) and (last.is_item or not last.depth)
        if is_nested or goes_on:
            last.text += f" {bare}"
        elif block.text:
            blocks.append(block)
        follows = True
    return blocks


def _lines(text: str) -> list[str]:
    """A table's rows become items, without its head."""
    lines = [re.sub(r"^\s*(> ?)+", "", line).expandtabs(4) for line in re.sub(_HIDDEN, "", text).splitlines()]
    in_table = False
    for at, line in enumerate(lines):
        if at and "|" in line and "-" in line and not line.strip("|-: "):
            in_table, lines[at - 1], lines[at] = True, "", ""
        elif in_table := in_table and "|" in line:
            lines[at] = f"- {line.strip('| ')}"
    return lines


def _block(line: str, indent: int) -> _Block:
    depth = 0
    if heading := re.match(r"(#{1,6})(?:\s+|(?=[^\W\d]))|h([1-6])\.\s+", line):
        depth, line = len(heading[1] or "") or int(heading[2]), line[heading.end() :]
    if bold := re.fullmatch(r"(\*\*|__)([^*]+?)\1\s*[:：]?", line):
        depth, line = depth or _LABEL, bold[2]
    elif bold := re.match(r"\*\*([^*]+)\*\*", line):
        line = bold[1] + line[bold.end() :]
    marker = re.match(_MARKER, line)
    is_label = line.endswith((":", "：")) and (len(line) <= _LONGEST_LABEL or re.search(_BARE_NAME, line))
    if not depth and not marker and (is_label or re.fullmatch(_BARE_NAME, line)):
        depth = _LABEL
    return _Block(line[marker.end() :] if marker else line, indent, bool(marker), depth)


def _named(blocks: list[_Block]) -> list[_Block]:
    found: list[_Block] = []
    depth = 0
    for block in blocks:
        is_other = block.depth == _LABEL and not block.is_item and re.match(_OTHER_TOPIC, block.text)
        if is_other or (block.depth and block.depth <= depth and block.depth != _LABEL):
            depth = 0
        if depth:
            found.append(block)
        elif block.depth and re.search(_NAMED, block.text):
            depth = block.depth
    return found


def _items(blocks: list[_Block]) -> list[str]:
    """Beside the items of a list, a paragraph counts too, unless it leads up to them or points elsewhere."""
    if not any(block.is_item for block in blocks):
        return []
    items, heading = [], ""
    for block, after in zip(blocks, [*blocks[1:], None], strict=True):
        leads = block.depth or block.text.endswith((":", "："))
        if block.is_item or not (leads or re.match(_POINTER, block.text)):
            items.append(f"{heading}{block.text}")
        elif block.depth and not (after and (after.is_item or after.depth)):
            if after:
                heading = f"{block.text.rstrip(':：')}: "
                continue
            items.append(block.text)
        heading = ""
    return items
