"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

from rebut.llm.channels.api import encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.channels.tool_calls import as_object, as_text
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall

# The service demands a limit.
_OUTPUT_TOKENS = 32_000
_CACHED = {"cache_control": {"type": "ephemeral"}}
_SMALLEST_BUDGET = 1_024
_GOOD_ENDS = ("end_turn", "tool_use", "stop_sequence")
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments = Attachments(envelope)
    prompt, images = attachments.to(request.prompt)
    # Only what ends at a marked block is cached: the part that all roles share, and the conversation so far.
    cached = {} if "cache_control" in envelope.refused else _CACHED
    blocks: list[dict[str, Any]] = [{"type": "text", "text": request.shared, **cached}]
    if (own := prompt.removeprefix(request.shared)).strip():
        blocks.append({"type": "text", "text": own})
    messages: list[dict[str, Any]] = [{"role": "user", "content": [*blocks, *map(_image, images)]}]
    for turn in request.turns:
        blocks = [_result(call, *attachments.to(result)) for call, result in turn.answered_calls]
        messages += [{"role": "assistant", "content": turn.reply.native}, {"role": "user", "content": blocks}]
    if request.turns:
        blocks[-1] |= cached
    constraint = schema and {"type": "json_schema", "schema": _without_bounds(schema)}
    body = given(
        model=provider.model,
        system=request.system,
        messages=messages,
        stream=True,
        max_tokens=envelope.max_output_tokens or _OUTPUT_TOKENS,
        tools=[
            given(name=t["name"], description=t["description"], input_schema=t["parameters"]) for t in request.tools
        ],
        output_config=given(format=constraint, effort=provider.effort),
        temperature=provider.temperature,
        thinking=_thinking(envelope),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    headers = {"anthropic-version": "2023-06-01", **({"x-api-key": envelope.key} if envelope.key else {})}
    return exchange(envelope, "/messages", headers, wire(envelope), _read, _GOOD_ENDS)


def _thinking(envelope: Envelope) -> dict[str, Any] | None:
    """Models up to Claude 4.5 take only a budget, those from 4.7 on none, and some cannot be kept from thinking."""
    if envelope.provider.thinking is None or "thinking" in envelope.refused:
        return None
    if not envelope.provider.thinking:
        return {"type": "disabled"}
    if "adaptive_thinking" not in envelope.refused:
        return {"type": "adaptive"}
    budget = (envelope.max_output_tokens or _OUTPUT_TOKENS) // 2
    return {"type": "enabled", "budget_tokens": budget} if budget >= _SMALLEST_BUDGET else None


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _result(call: ToolCall, text: str, images: list[Image]) -> dict[str, Any]:
    content = [{"type": "text", "text": text}, *map(_image, images)] if images else text
    return {"type": "tool_result", "tool_use_id": call.id, "content": content}


def _without_bounds(node: Any) -> Any:
    """The service refuses a schema that bounds a number."""
    if isinstance(node, dict):
        return {key: _without_bounds(value) for key, value in node.items() if key not in ("minimum", "maximum")}
    return [_without_bounds(item) for item in node] if isinstance(node, list) else node


def _read(events: Iterator[Frame], reply: Reply) -> list[str]:
    blocks: dict[int, Frame] = {}
    usage: Frame = {}
    ends: list[str] = []
    for event in events:
        kind, delta = event["type"], event.get("delta") or {}
        if counted := given(**(event.get("message", event).get("usage") or {})):
            usage |= counted
            reply.input_tokens = sum(usage.get(name, 0) for name in _INPUT) if "input_tokens" in usage else None
            reply.output_tokens = usage.get("output_tokens")
        if reason := (delta or event).get("stop_reason"):
            ends.append(reason)
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block = blocks[event["index"]]
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = (block.get(name) or "") + (delta[name] or "")
            reply.text += delta.get("text") or ""
        elif kind in ("message_stop", "message"):
            _finish(event.get("content") or list(blocks.values()), reply)
            return ends
    return []


def _finish(blocks: list[Frame], reply: Reply) -> None:
    reply.text = "".join(block.get("text") or "" for block in blocks if block["type"] == "text")
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = block.pop("partial_json", "") or as_text(block.get("input"))
            reply.tool_calls.append(ToolCall(block["id"], block["name"], arguments))
            block["input"] = as_object(arguments)
    # The service sends empty text blocks, and refuses to take them back.
    reply.native = [block for block in blocks if block["type"] != "text" or (block.get("text") or "").strip()]
