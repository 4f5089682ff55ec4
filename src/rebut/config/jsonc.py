"""Add to and take from someone else's JSON, leaving every other character, comments too, as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_bare(text))


def add(text: str, keys: Sequence[str], key: str | None, value: object) -> str:
    """Make `value` the last member of the object at `keys`, or with no `key`, of the list."""
    bare = _bare(text)
    opening, members, closing = _container(bare, keys)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'(?m)^([ \t]+)"', bare)) else "  "
    on_one_line = bool(members) and "\n" not in text[opening:closing]
    new = json.dumps(value, ensure_ascii=False, indent=None if on_one_line else step)
    new = new if key is None else f"{json.dumps(key)}: {new}"
    outer = _indent(text, opening)
    inner = _indent(text, members[-1].start) if members else outer + step
    new = f" {new}" if on_one_line else f"\n{new}".replace("\n", newline + inner)
    at = len(text[:closing].rstrip())
    if not members:
        return text[:at] + new + ("" if "\n" in text[at:closing] else newline + outer) + text[at:]
    last = members[-1].end
    return f"{text[:last]},{text[last:at]}{new}{text[at:]}"


def remove(text: str, keys: Sequence[str], key: str | int) -> str:
    bare = _bare(text)
    opening, members, closing = _container(bare, keys)
    gone = [member for member in members if member.key == key][-1]
    start = len(text[: gone.start].rstrip())
    if len(members) == 1 and start == opening + 1 and not text[gone.end : closing].strip():
        return text[:start] + text[closing:]
    after = text[gone.end :]
    if gone is not members[-1]:
        comma = bare.index(",", gone.end) - gone.end
        after = after[:comma] + after[comma + 1 :]
    # The line break before it may be what ends a comment.
    if bare[start - 1] != text[start - 1] and not after.startswith(("\r", "\n")):
        start = gone.start
    before = text[:start]
    if gone is members[-1] and len(members) > 1:
        comma = bare.index(",", members[-2].end)
        before = before[:comma] + before[comma + 1 :]
    return before + after


def _bare(text: str) -> str:
    """With spaces for comments, so that positions stay."""
    return _STRING_OR_COMMENT.sub(lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text)


def _container(bare: str, keys: Sequence[str]) -> tuple[int, list[_Member], int]:
    opening = _skip(bare, 0)
    for key in keys:
        opening = [member for member in _members(bare, opening) if member.key == key][-1].value
    members = _members(bare, opening)
    return opening, members, _skip(bare, members[-1].end if members else opening + 1)


def _members(bare: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    end = opening + 1
    while bare[start := _skip(bare, end)] not in "]}":
        key, end = _DECODER.raw_decode(bare, start) if bare[opening] == "{" else (len(members), start)
        value = _skip(bare, end)
        end = _DECODER.raw_decode(bare, value)[1]
        members.append(_Member(key, start, value, end))
    return members


def _skip(bare: str, at: int) -> int:
    found = _BETWEEN.match(bare, at)
    return found.end() if found else at


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
