"""OpenAI's Responses API. Nothing is stored at the service, so its reasoning comes and goes encrypted."""

from collections.abc import Iterator
from typing import Any

from rebut.core.plain import digest
from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.channels.openai import EFFORTS
from rebut.llm.channels.tool_calls import as_text
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall

_TEXTS = ("output_text", "text")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments, refused = Attachments(envelope), envelope.refused
    items: list[dict[str, Any]] = [{"role": "user", "content": _content(*attachments.to(request.prompt))}]
    for turn in request.turns:
        items += turn.reply.native
        for call, result in turn.answered_calls:
            output = _content(*attachments.to(result))
            items.append({"type": "function_call_output", "call_id": call.id, "output": output})
    # Several models do not reason unless they are given a level.
    effort = provider.effort or (None if "implied_effort" in refused else EFFORTS[provider.thinking])
    body = given(
        model=provider.model,
        instructions=request.system,
        input=items,
        stream="streaming" not in refused,
        store=False,
        include=None if effort == "none" or "include" in refused else ["reasoning.encrypted_content"],
        truncation=None if "truncation" in refused else "disabled",
        prompt_cache_key=None if "prompt_cache_key" in refused else digest(request.system, request.shared),
        tools=[{"type": "function", **tool, "strict": False} for tool in request.tools],
        text=schema and {"format": {"type": "json_schema", "name": request.stage, "strict": True, "schema": schema}},
        max_output_tokens=envelope.max_output_tokens,
        temperature=provider.temperature,
        reasoning=given(effort=effort),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    def read(events: Iterator[Frame], reply: Reply) -> list[str]:
        ends = _read(events, reply)
        # llama.cpp calls a reply completed that ran into the limit.
        at_limit = reply.output_tokens is not None and reply.output_tokens == envelope.max_output_tokens
        return [*ends, "max_output_tokens"] if at_limit else ends

    return exchange(envelope, "/responses", bearer(envelope), wire(envelope), read, ("completed",))


def _content(text: str, images: list[Image]) -> object:
    parts = [{"type": "input_image", "image_url": image.url, "detail": "auto"} for image in images]
    return [{"type": "input_text", "text": text}, *parts] if parts else text


def _read(events: Iterator[Frame], reply: Reply) -> list[str]:
    items = []
    for event in events:
        kind = event.get("type")
        if kind == "response.output_text.delta":
            reply.text += event["delta"]
        elif kind == "response.output_item.done":
            items.append(event["item"])
        elif kind in _LAST_EVENTS:
            end = event["response"]["status"] if kind == "response.done" else kind.removeprefix("response.")
            return _finish(event["response"], items, reply, end)
        elif event.get("object") == "response":
            return _finish(event, items, reply, event["status"])
    return []


def _parts(content: list[Frame] | str | None) -> list[Frame]:
    return [{"type": "output_text", "text": content}] if isinstance(content, str) else content or []


def _finish(response: Frame, items: list[Frame], reply: Reply, end: str) -> list[str]:
    usage = response.get("usage") or {}
    reply.input_tokens, reply.output_tokens = usage.get("input_tokens"), usage.get("output_tokens")
    items = response.get("output") or items
    parts = [part for item in items if item["type"] == "message" for part in _parts(item.get("content"))]
    reply.text = "".join(part.get("text") or "" for part in parts if part["type"] in _TEXTS) or reply.text
    calls = [item for item in items if item["type"] == "function_call"]
    for call in calls:
        call |= {"call_id": call.get("call_id") or call["id"], "arguments": as_text(call.get("arguments")) or "{}"}
        reply.tool_calls.append(ToolCall(call["call_id"], call["name"], call["arguments"]))
    # A thought that is only an id would be looked up at the service, which has stored none.
    kept = (
        item for item in items if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
    )
    reply.native = [{key: value for key, value in item.items() if value is not None} for item in kept]
    refusals = [part["type"] for part in parts if part["type"] == "refusal"]
    reason = (response.get("incomplete_details") or {}).get("reason")
    return [*refusals, *filter(None, [reason, response.get("status")]), end]
