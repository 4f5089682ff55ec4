"""Any server that speaks OpenAI's Chat Completions."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import httpx
from httpx_sse import EventSource

from rebut.core.text import to_json
from rebut.models.channels.http import post
from rebut.models.request import MAX_REPLY_CHARS, Envelope, Failure, FailureKind, Reply, SchemaRefused, ToolCall

_BY_WORDS: tuple[tuple[FailureKind, str], ...] = (
    ("quota", r"insufficient_quota|credit|balance|billing|usage limit"),
    ("too_long", r"context_length|context length|context size|too long|maximum number of tokens"),
    ("unknown_model", r"model_not_found|model not (exist|found)"),
    ("rate_limit", r"rate.?limit"),
)
_BY_STATUS: dict[int, FailureKind] = {401: "auth", 402: "quota", 403: "auth", 404: "unknown_model", 413: "too_long"}


def wire(envelope: Envelope) -> bytes:
    request, provider = envelope.request, envelope.provider
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.prompt},
    ]
    for turn in request.turns:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.reply.tool_calls
        ]
        reasoning = {"reasoning_content": turn.reply.reasoning} if turn.reply.reasoning else {}
        messages.append({"role": "assistant", "content": turn.reply.text or None, "tool_calls": calls, **reasoning})
        for call, result in zip(turn.reply.tool_calls, turn.results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    body: dict[str, Any] = {
        "model": provider.model,
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
    if request.schema and provider.structured_output and envelope.constrained:
        schema = {"name": request.stage, "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if provider.max_output_tokens:
        body["max_completion_tokens"] = provider.max_output_tokens
    return to_json(body).encode()


def send(envelope: Envelope) -> Reply:
    provider = envelope.provider
    key = os.environ.get(provider.api_key_env or "", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    url = f"{(provider.base_url or '').rstrip('/')}/chat/completions"
    reply = Reply()
    try:
        with post(provider, url, headers, wire(envelope)) as response:
            if response.status_code != 200:
                raise _refused(response, envelope)
            finish = _collect(_chunks(response), reply)
    except Failure as failure:
        failure.reply = reply if reply.text else None
        raise
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise Failure("cut_off", "its stream held something other than chat chunks", reply) from None
    if finish in ("content_filter", "refusal"):
        raise Failure("refusal", "the model refused to answer", reply)
    if finish not in ("stop", "tool_calls"):
        raise Failure("cut_off", f"it stopped with `{finish}`" if finish else "its stream has no end marker", reply)
    return reply


def _chunks(response: httpx.Response) -> Iterator[dict[str, Any]]:
    if "text/event-stream" not in response.headers.get("content-type", ""):
        yield json.loads(response.read())
        return
    for event in EventSource(response).iter_sse():
        if event.data == "[DONE]":
            return
        if event.data:
            yield json.loads(event.data)


def _collect(chunks: Iterator[dict[str, Any]], reply: Reply) -> str | None:
    """Fills `reply`, and returns why the model stopped."""
    finish, refused = None, False
    calls: dict[int, ToolCall] = {}
    for chunk in chunks:
        if chunk.get("error"):
            raise _failure(200, json.dumps(chunk), None)
        if usage := chunk.get("usage"):
            reply.input_tokens, reply.output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or choice.get("message") or {}
            reply.text += delta.get("content") or ""
            reply.reasoning += delta.get("reasoning_content") or ""
            refused = refused or bool(delta.get("refusal"))
            for position, part in enumerate(delta.get("tool_calls") or []):
                call = calls.setdefault(part.get("index", position), ToolCall("", "", ""))
                function = part.get("function") or {}
                call.id, call.name = part.get("id") or call.id, function.get("name") or call.name
                call.arguments += function.get("arguments") or ""
            finish = choice.get("finish_reason") or finish
        if len(reply.text) + len(reply.reasoning) + sum(len(c.arguments) for c in calls.values()) > MAX_REPLY_CHARS:
            raise Failure("error", f"its reply is longer than {MAX_REPLY_CHARS:,} characters")
    reply.tool_calls = list(calls.values())
    return "refusal" if refused else finish


def _refused(response: httpx.Response, envelope: Envelope) -> Failure:
    body = response.read().decode(errors="replace")
    if response.is_redirect:
        return Failure("error", "it answered with a redirect, which is never followed; correct its `base_url`")
    constrained = envelope.constrained and envelope.provider.structured_output
    if response.status_code in (400, 422) and constrained and re.search("response_format|json_schema|grammar", body):
        return SchemaRefused("error", "it cannot constrain a reply to a schema")
    wait = response.headers.get("retry-after", "")
    return _failure(response.status_code, body, float(wait) if wait.isdigit() else None)


def _failure(status: int, body: str, wait: float | None) -> Failure:
    by_status = _BY_STATUS.get(status, "rate_limit" if status == 429 else "overload" if status >= 500 else "error")
    kind = next((kind for kind, words in _BY_WORDS if re.search(words, body, re.IGNORECASE)), by_status)
    try:
        message = str(json.loads(body)["error"]["message"])
    except (ValueError, TypeError, KeyError):
        message = body
    return Failure(kind, f"HTTP {status}: {' '.join(message.split())[:300]}", wait=wait)
