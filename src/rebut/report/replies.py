"""A model's reply for a person: all that it says, in its order, with JSON laid out as an outline."""

import json
import re
from collections.abc import Iterator

from rebut.core.nesting import TooDeepError, value_at

_START = re.compile(r'(?m)^(?:```(?:json)?[ \t]*\n)?[ \t]*(?=\{\s*")')
_FENCE_END = re.compile(r"\s*```")


class _Fields(list[tuple[str, object]]):
    """An object. A key that comes twice is shown twice."""


def readable(reply: str) -> str:
    """Prose, and JSON that is broken or cut off, stay as they are."""
    decoder, parts, done = json.JSONDecoder(strict=False, object_pairs_hook=_Fields), [], 0
    while start := _START.search(reply, done):
        try:
            value, end = value_at(decoder, reply, start.end())
            rows = list(_rows(value))
        except (ValueError, TooDeepError, RecursionError):
            break
        parts += [reply[done : start.start()], "\n".join(rows)]
        done = closed.end() if "```" in start[0] and (closed := _FENCE_END.match(reply, end)) else end
    return "".join([*parts, reply[done:]]).rstrip()


def _rows(value: object) -> Iterator[str]:
    if isinstance(value, _Fields) and value:
        for key, each in value:
            rows = list(_rows(each))
            is_block = rows[1:] or (isinstance(each, list) and each)
            yield from [f"{key}:", *(f"  {row}" for row in rows)] if is_block else [f"{key}: {rows[0]}"]
    elif isinstance(value, list) and value:
        for each in value:
            first, *rest = _rows(each)
            yield from [f"- {first}", *(f"  {row}" for row in rest)]
    elif isinstance(value, str) and value.strip():
        yield from value.rstrip("\n").split("\n")
    else:
        yield "{}" if isinstance(value, _Fields) else json.dumps(value)
