"""What the API channels share: one exchange, and the judgement of how it ended."""

import json
import re
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any
from urllib.parse import urlencode

import httpx2

from rebut.config.presets import mix_up
from rebut.config.provider import Provider
from rebut.core.plain import build, merged, plain
from rebut.core.text import to_json
from rebut.llm.channels.failures import bad_ending, classify
from rebut.llm.channels.frames import Frame, error_text, frames
from rebut.llm.keys import without_keys
from rebut.llm.request import MAX_REPLY_CHARS, Envelope, Failure, PicturesRefused, Reply, SchemaRefused
from rebut.messages import Message
from rebut.net.environment import proxy_offer
from rebut.net.http import NetError, request

Reader = Callable[[Iterator[Frame], Reply], list[str]]
"""Fills the reply, and returns every end marker that it met."""

_ABOUT_SCHEMAS = (
    r"(?i)response.?format|schema|grammar|(text|output|config)\.format|\bformat\b|response.?mime|structured.?output"
)
_ABOUT_PICTURES = r"(?i)image|\bvision|multi.?modal|mmproj|inline.?data"
_ABOUT_REGIONS = r"(?i)HTTP 403|country|location is not supported"
_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")
_JUNK = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


def given(**fields: Any) -> dict[str, Any]:
    """Without what is unset or empty: servers refuse parameters that their model lacks, even as null."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def schema_for(envelope: Envelope) -> dict[str, Any] | None:
    unfit = envelope.request.tools and not envelope.provider.takes_schema_with_tools
    return None if unfit else envelope.schema


def encode(envelope: Envelope, body: dict[str, Any]) -> bytes:
    return to_json(merged(body, envelope.provider.extra_body)).encode()


def bearer(envelope: Envelope) -> dict[str, str]:
    return {"Authorization": f"Bearer {envelope.key}"} if envelope.key else {}


def exchange(
    envelope: Envelope, path: str, headers: dict[str, str], body: bytes, read: Reader, good_ends: Collection[str]
) -> Reply:
    provider, reply = envelope.provider, Reply()
    try:
        with request(provider, "POST", _url(provider, path), _headers(envelope, headers), body) as response:
            if response.status_code != 200:
                raise _refused(response, envelope)
            try:
                ends = read(_checked_frames(response, envelope, reply), reply)
                build(Reply, plain(reply))
                bad = next((bad_ending(end) for end in ends if end not in good_ends), None)
            except _JUNK:
                raise Failure("cut_off", Message("channel.broken-stream", kind=provider.kind)) from None
        if bad or not ends:
            raise bad or Failure("cut_off", Message("channel.no-end-marker"))
        _require_bounded(reply)
    except NetError as error:
        raise Failure(error.kind, error.detail, _logged_part(reply)) from None
    except Failure as failure:
        failure.reply = _logged_part(reply)
        if cause := _likely_cause(provider, failure):
            failure.detail = Message("channel.with-hint", detail=failure.detail, hint=cause)
        raise
    if not reply.tool_calls:
        reply.native = []
    return reply


def _url(provider: Provider, path: str) -> str:
    query = ("&" if "?" in path else "?") + urlencode(provider.query) if provider.query else ""
    return (provider.base_url or "").rstrip("/") + path + query


def _headers(envelope: Envelope, usual: dict[str, str]) -> dict[str, str]:
    """The settings' own replace those of the channel, however they are spelt."""
    own, dropped = envelope.provider.added_headers, list[str]()
    if name := envelope.provider.key_header:
        own[name] = f"Bearer {envelope.key}" if name.lower().endswith("authorization") else envelope.key
        dropped += _KEY_HEADERS
    dropped += map(str.lower, own)
    return {name: value for name, value in usual.items() if name.lower() not in dropped} | own


def _likely_cause(provider: Provider, failure: Failure) -> Message | None:
    said = str(failure.detail)
    if failure.kind in ("auth", "quota") and (cause := mix_up(provider.preset, provider.base_url)):
        return cause
    if failure.kind in ("auth", "error", "unknown_model"):
        if re.search(_ABOUT_REGIONS, said) and (offer := proxy_offer(provider, provider.base_url or "")):
            return offer
        if re.search(r"(?i)\bheaders?\b", said) and not re.search("|".join(_KEY_HEADERS), said.lower()):
            return Message("channel.set-header")
        if re.search(r"(?i)api.version|query param", said):
            return Message("channel.set-query")
    return None


def _require_bounded(reply: Reply) -> None:
    if len(reply.text) + len(reply.reasoning) + sum(len(call.arguments) for call in reply.tool_calls) > MAX_REPLY_CHARS:
        raise Failure("error", Message("channel.too-many-characters", most=MAX_REPLY_CHARS))


def _logged_part(reply: Reply) -> Reply | None:
    """What the log keeps of a failed attempt: its text, and what it cost."""
    counts = {name: value for name, value in vars(reply).items() if name.endswith("_tokens") and type(value) is int}
    return Reply(reply.text[:MAX_REPLY_CHARS], **counts) if reply.text or counts else None  # type: ignore[arg-type]


def _checked_frames(response: httpx2.Response, envelope: Envelope, reply: Reply) -> Iterator[Frame]:
    for frame in frames(response.headers.get("content-type", ""), response.iter_bytes()):
        # Responses wraps its error in the response, and OpenRouter may put it in a choice.
        holders = [frame, frame.get("response") or {}, *(frame.get("choices") or [])]
        if failed := next((each for each in holders if each.get("error") or each.get("type") == "error"), None):
            fields = {key: failed.get(key) for key in ("error", "error_type", "code", "message")}
            failure = _failure(response, envelope, body := json.dumps(fields, ensure_ascii=False))
            raise _for_pictures(envelope, failure, body) or failure
        yield frame
        _require_bounded(reply)
        if envelope.hear:
            envelope.hear(reply.text)


def _refused(response: httpx2.Response, envelope: Envelope) -> Failure:
    if 300 <= response.status_code < 400:
        return Failure("error", Message("channel.redirect"))
    try:
        body = error_text(response.iter_bytes())
    except httpx2.HTTPError:
        body = response.reason_phrase
    failure = _failure(response, envelope, body)
    unexplained = failure.kind == "error" or (response.status_code == 500 and "grammar" in body)
    names_pictures = envelope.pictures and re.search(_ABOUT_PICTURES, body)
    if unexplained and schema_for(envelope) and re.search(_ABOUT_SCHEMAS, body) and not names_pictures:
        return SchemaRefused("error", Message("channel.schema-refused"), forms=failure.forms)
    return _for_pictures(envelope, failure, body) or failure


def _for_pictures(envelope: Envelope, failure: Failure, body: str) -> Failure | None:
    """Some servers say only that a parameter is invalid. llama.cpp answers with 500, and OpenRouter with 404."""
    named = failure.kind in ("overload", "unknown_model") and re.search(_ABOUT_PICTURES, body)
    if envelope.pictures and (named or failure.kind in ("error", "too_long")):
        return PicturesRefused("error", Message("pictures.refused", said=failure.detail), forms=failure.forms)
    return None


def _failure(response: httpx2.Response, envelope: Envelope, body: str) -> Failure:
    # Before the message is shortened, which could leave a part of an echoed key that no mask knows.
    keys = [envelope.key, *envelope.provider.secrets]
    body = without_keys(body, [*keys, *(json.dumps(key)[1:-1] for key in keys)], "[key]")
    return classify(response.status_code, dict(response.headers), body, time.time())
