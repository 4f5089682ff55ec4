"""Tell what went wrong from what a service sent, whatever its address. `failures.toml` holds the knowledge."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any, cast

from rebut.core.text import one_line
from rebut.llm.request import Failure, FailureKind
from rebut.messages import Message
from rebut.net.waits import hint_of

_CODE_KEYS = ("code", "type", "status", "reason", "error_code", "error_type", "quotaId")
_MESSAGE_KEYS = ("message", "error", "detail", "raw", "status_msg", "Message")
_LONGEST_GEMINI_DELAY = 300


def classify(status: int, headers: Mapping[str, str], body: str, now: float) -> Failure:
    """`headers` have lower-case names. An error inside a stream has the status 200."""
    try:
        fields = list(_fields(json.loads(body)))
    except (ValueError, RecursionError):
        fields = []
    codes = [value for key, value in fields if key in _CODE_KEYS]
    messages = [value for wanted in _MESSAGE_KEYS for key, value in fields if key == wanted and value] or [body]
    message = messages[0]
    statuses = [code for code in codes if status == 200 and re.fullmatch(r"[45]\d\d", code)] or [str(status)]
    kind = (
        _lookup("codes", codes)
        or _lookup("messages", messages, re.search)
        or _lookup("broad_codes", codes)
        or _lookup("statuses", statuses)
        or "error"
    )
    delay = next((value for key, value in fields if key == "retryDelay"), "")
    wait, reset = hint_of(headers, message, delay, now, limited=kind == "rate_limit")
    spent = "402" in statuses or (wait or 0) > _LONGEST_GEMINI_DELAY
    if kind == "rate_limit" and "RESOURCE_EXHAUSTED" in codes and spent:
        kind = "quota"
    elif kind == "quota" and status == 402 and "retry-after" in headers:
        # That is how OpenRouter marks a lack of credit that will pass.
        kind = "rate_limit"
    elif (kind, headers.get("x-should-retry")) in (("error", "true"), ("overload", "false")):
        kind = "overload" if kind == "error" else "error"
    said = _short(message) or Message("channel.no-message")
    detail = Message("channel.http-error", status=status, said=said)
    if status == 200:
        detail = Message("channel.stream-error", said=said)
    forms = [] if kind in ("too_long", "rate_limit", "quota") else _forms_named(fields, messages)
    return Failure(cast(FailureKind, kind), detail, wait=wait, reset=_short(reset), forms=forms)


def ending(marker: object) -> str:
    """Chat Completions' own word for a good end, or else the marker."""
    return "stop" if _lookup("endings", [str(marker)]) == "good" else str(marker)


def is_length(marker: object) -> bool:
    return _lookup("endings", [str(marker)]) == "length"


def bad_ending(marker: str) -> Failure:
    kind = _lookup("endings", [marker])
    if kind in (None, "good"):
        kind = "cut_off"
    if kind == "length":
        return Failure("cut_off", Message("channel.out-of-room", marker=marker), length=True)
    if kind == "refusal":
        return Failure("refusal", Message("channel.refused", marker=marker))
    return Failure(cast(FailureKind, kind), Message("channel.stopped", marker=_short(marker)))


def _forms_named(fields: list[tuple[str, str]], messages: list[str]) -> list[str]:
    places = [f"{key}: {value}" for key, value in fields if key in ("param", "loc", "msg")]
    said = " ".join([*dict.fromkeys(messages), *places])[:8_000]
    return [form for form, patterns in _tables()["forms"].items() if re.search("|".join(patterns), said, re.IGNORECASE)]


def _fields(node: Any) -> Iterator[tuple[str, str]]:
    """Every key with a plain value, outer ones first: each service nests its codes in its own way."""
    level = [node]
    while level:
        pairs = [pair for each in level if isinstance(each, dict) for pair in each.items()]
        yield from ((key, str(value)) for key, value in pairs if isinstance(value, str | int))
        # Where a server that validates with pydantic says which parameter it means.
        yield from ((key, ".".join(map(str, value))) for key, value in pairs if key == "loc" and type(value) is list)
        level = [value for _, value in pairs] + [item for each in level if isinstance(each, list) for item in each]


def _lookup(table: str, texts: Sequence[str], match: Callable[..., object] = re.fullmatch) -> str | None:
    for kind, patterns in _tables()[table].items():
        if any(match("|".join(patterns), text[:2_000], re.IGNORECASE) for text in texts):
            return kind
    return None


@cache
def _tables() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((resources.files("rebut.llm.channels") / "failures.toml").read_text(encoding="utf-8"))


def _short(text: str) -> str:
    return one_line(" ".join(text.split())[:300])
