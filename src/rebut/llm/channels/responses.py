"""OpenAI's Responses API. Nothing is stored at the service, so its reasoning comes and goes encrypted."""

from collections.abc import Iterator
from typing import Any

from rebut.core.plain import digest
from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments = Attachments(envelope)
    items: list[dict[str, Any]] = [{"role": "user", "content": _content(*attachments.to(request.prompt))}]
    for turn in request.turns:
        items += turn.reply.native
        for call, result in turn.answered_calls:
            output = _content(*attachments.to(result))
            items.append({"type": "function_call_output", "call_id": call.id, "output": output})
    body = given(
        model=provider.model,
        instructions=request.system,
        input=items,
        stream=True,
        store=False,
        include=["reasoning.encrypted_content"] if provider.thinking is not False else None,
        truncation="disabled",
        prompt_cache_key=digest(request.system, request.shared),
        tools=[{"type": "function", **tool, "strict": False} for tool in request.tools],
        text=schema and {"format": {"type": "json_schema", "name": request.stage, "strict": True, "schema": schema}},
        max_output_tokens=envelope.max_output_tokens,
        temperature=provider.temperature,
        reasoning=given(effort=provider.effort),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    return exchange(envelope, "/responses", bearer(envelope), wire(envelope), _read, ("completed",))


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
            return _finish(event["response"], items, reply, kind.removeprefix("response."))
        elif event.get("object") == "response":
            return _finish(event, items, reply, event["status"])
    return []


def _finish(response: Frame, items: list[Frame], reply: Reply, end: str) -> list[str]:
    usage = response.get("usage") or {}
    reply.input_tokens, reply.output_tokens = usage.get("input_tokens"), usage.get("output_tokens")
    items = response.get("output") or items
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    reply.text = "".join(part.get("text", "") for part in parts) or reply.text
    calls = [item for item in items if item["type"] == "function_call"]
    reply.tool_calls = [ToolCall(call["call_id"], call["name"], call["arguments"]) for call in calls]
    reply.native = items
    refusals = [part["type"] for part in parts if part["type"] == "refusal"]
    reason = (response.get("incomplete_details") or {}).get("reason")
    return [*refusals, *filter(None, [reason, response.get("status")]), end]
