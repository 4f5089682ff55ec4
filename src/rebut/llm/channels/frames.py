"""The JSON objects in a response, however the server frames them. Nothing is read without a bound."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any

from rebut.llm.request import Failure
from rebut.messages import Message

# A stream spends a few hundred bytes on each token.
MAX_STREAM_BYTES = 64_000_000
MAX_ERROR_BYTES = 64_000
_FIELDS = (b":", b"data:", b"event:", b"error:", b"id:", b"retry:")
_KEEP_ALIVES = (b"", b"null", b"ping", b"keep-alive", b"keepalive")

Frame = dict[str, Any]


def frames(content_type: str, chunks: Iterable[bytes]) -> Iterator[Frame]:
    """The first line tells the framing: gateways label a stream as JSON or text, and JSON as a stream."""
    lines: Iterator[bytes] = dropwhile(lambda line: not line.strip(), _lines(chunks))
    first = next(lines, b"").removeprefix(BOM_UTF8).lstrip()
    lines = chain([first], lines)
    if not first.startswith((b"{", b"[")) and ("event-stream" in content_type or first.startswith(_FIELDS)):
        values = _events(lines)
    elif _is_json(first):
        values = (json.loads(line) for line in lines if line.strip())
    else:
        values = iter([json.loads(b"\n".join(lines))])
    for value in values:
        yield from map(_with_error_named, value if isinstance(value, list) else [value])


def error_text(chunks: Iterable[bytes]) -> str:
    body = b""
    for chunk in chunks:
        body += chunk
        if len(body) >= MAX_ERROR_BYTES:
            break
    return body[:MAX_ERROR_BYTES].decode(errors="replace")


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    begun: list[bytes] = []
    for chunk in chunks:
        if (size := size + len(chunk)) > MAX_STREAM_BYTES:
            raise Failure("error", Message("channel.too-many-bytes", most=MAX_STREAM_BYTES))
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            yield b"".join([*begun, end]).removesuffix(b"\r")
            begun = []
        begun.append(rest)
    yield b"".join(begun)


def _events(lines: Iterator[bytes]) -> Iterator[Any]:
    """Libraries for server-sent events drop the field `error`, in which older llama.cpp servers report a failure."""
    data: list[bytes] = []
    kind = b""
    for line in chain(lines, [b""]):
        name, _, value = line.partition(b":")
        if name == b"error":
            yield {"error": _error(value)}
        elif line.startswith(b"{"):
            # A gateway that fails in mid-stream appends its usual body.
            yield {"error": _error(b"\n".join([line, *lines]))}
        elif not line or name in (b"data", b"event"):
            # Some servers leave out the empty line between events.
            if not line or (len(data) == 1 and _is_json(data[0])):
                event, data = b"\n".join(data).strip(), []
                if event == b"[DONE]":
                    return
                if kind == b"error" and event:
                    yield {"error": _error(event)}
                elif kind != b"ping" and event not in _KEEP_ALIVES:
                    yield json.loads(event)
                kind = b""
            data += [value] * (name == b"data")
            kind = value.strip() if name == b"event" else kind


def _error(text: bytes) -> Any:
    return json.loads(text) if _is_json(text) else text.decode(errors="replace")


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _with_error_named(frame: Frame) -> Frame:
    """Older vLLM, MiniMax and some gateways report a failure with the status 200, and not under `error`."""
    failed = frame.get("object") == "error" or (frame.get("base_resp") or {}).get("status_code")
    bare = isinstance(frame.get("message"), str) and frame.keys() & {"code", "status", "status_code"}
    return {"error": frame} if failed or (bare and not frame.get("choices")) else frame
