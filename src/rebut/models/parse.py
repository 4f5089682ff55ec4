"""The test of whether a reply counts: it ended properly, and it validates."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from rebut.core.nesting import TooDeepError, shallow, value_at
from rebut.models.replies import Output, Prose, StageReply

END_MARKER = "=== END OF REVIEW ==="
R = TypeVar("R", bound=StageReply)

_LANDMARK = re.compile(r"</?think(?:ing)?>|\{(?=\s*[\"'}])")


class CutOff(Exception):
    """Nothing in such a reply is ever taken as a finding."""


class Malformed(Exception):
    """Complete, and not what was asked for."""


def parse_reply(text: str, kind: type[R]) -> R:
    if kind in (Prose, Output):
        return kind.model_validate({"text": _prose(text, or_json=kind is Output)})
    objects, answer = _scan(text)
    closed = [found for found in objects if found and found.get(kind.closing) not in (None, False)]
    if not closed or objects[-1] is None:
        ends_closed = re.search(
            rf"[\"']{kind.closing}[\"']\s*:\s*([\"']\w+[\"']|[tT]rue)\s*,?\s*\}}[^{{]*$", answer[-400:]
        )
        if answer.rstrip().endswith(END_MARKER) or (ends_closed and objects[-1:] == [None]):
            raise Malformed("it is not one valid JSON object")
        raise CutOff(f"it ends before its closing field `{kind.closing}`" if text.strip() else "it is empty")
    if any(other != closed[-1] and any(isinstance(v, list) and v for v in other.values()) for other in closed):
        raise Malformed("it holds several different answers")
    try:
        return kind.model_validate(closed[-1])
    except ValidationError as error:
        first = error.errors()[0]
        raise Malformed(f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}") from None


def json_in(text: str) -> Any:
    """The one JSON value that the text is, with or without a code fence. Raises `ValueError`."""

    def refuse(name: str) -> None:
        raise ValueError(f"{name} is no JSON value")

    bare = re.sub(r"(?s)\A```\w*\n(.*)\n```\Z", r"\1", text.strip())
    return shallow(lambda: json.loads(bare, parse_constant=refuse))


def _prose(text: str, *, or_json: bool) -> str:
    answer = re.sub(r"(?s)\A\s*<(think(?:ing)?)>.*?(</\1>|\Z)", "", text).strip()
    with suppress(ValueError):
        if or_json and isinstance(json_in(answer), dict | list):
            return answer
    body, _, last = answer.rpartition("\n")
    if last.strip(" *`") != END_MARKER or not body.strip():
        raise CutOff(f"it has no text that ends in the line `{END_MARKER}`")
    return body.strip()


def _scan(text: str) -> tuple[list[dict[str, Any] | None], str]:
    """The JSON objects outside the model's thinking, with None for a broken one, and the text that they stand in."""
    decoder = json.JSONDecoder(strict=False)
    objects: list[dict[str, Any] | None] = []
    at = start = 0
    while match := _LANDMARK.search(text, at):
        at = match.end()
        if match[0].startswith("</"):
            # Some servers' templates supply the opening tag themselves.
            objects, start = [], at
        elif match[0].startswith("<"):
            end = text.find("</" + match[0][1:], at)
            if end < 0:
                return [], ""
            at = end + len(match[0]) + 1
            start = start if objects else at
        else:
            try:
                found, at = value_at(decoder, text, match.start())
            except json.JSONDecodeError as error:
                # What follows a broken object's start is its inside, and no answer of its own.
                found, at = None, max(at, error.pos)
            except TooDeepError as error:
                raise Malformed(str(error)) from None
            except ValueError:
                return [None], text[start:]
            objects.append(found)
    return objects, text[start:]
