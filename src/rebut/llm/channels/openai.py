"""Any server that speaks OpenAI's Chat Completions."""

from collections.abc import Iterator
from typing import Any

from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall

_THINKING = {True: {"type": "enabled"}, False: {"type": "disabled"}, None: None}


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments = Attachments(envelope)
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": _content(*attachments.to(request.prompt))},
    ]
    for turn in request.turns:
        messages += turn.reply.native
        images: list[Image] = []
        for call, result in turn.answered_calls:
            text, more = attachments.to(result)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
            images += more
        # A tool's message takes no image, and nothing may come between those of one turn.
        if images:
            messages.append({"role": "user", "content": _content(" ".join(each.mention for each in images), images)})
    constraint = {"type": "json_schema", "json_schema": {"name": request.stage, "strict": True, "schema": schema}}
    body = given(
        model=provider.model,
        messages=messages,
        stream=True,
        stream_options={"include_usage": True},
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        response_format=schema and constraint,
        temperature=provider.temperature,
        thinking=_THINKING[provider.thinking],
        reasoning_effort=provider.effort,
        **{provider.max_tokens_field: envelope.max_output_tokens},
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    return exchange(envelope, "/chat/completions", bearer(envelope), wire(envelope), _read, ("stop", "tool_calls"))


def _content(text: str, images: list[Image]) -> object:
    parts = [{"type": "image_url", "image_url": {"url": image.url}} for image in images]
    return [{"type": "text", "text": text}, *parts] if parts else text


def _read(chunks: Iterator[Frame], reply: Reply) -> list[str]:
    ends: list[str] = []
    parts: list[tuple[int, Frame]] = []
    details: list[Frame] = []
    for chunk in chunks:
        choice = (chunk.get("choices") or [{}])[0]
        if usage := chunk.get("usage") or choice.get("usage"):
            reply.input_tokens, reply.output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
        delta = choice.get("delta") or choice.get("message") or {}
        reply.text += delta.get("content") or ""
        reply.reasoning += delta.get("reasoning_content") or ""
        parts += enumerate(delta.get("tool_calls") or [])
        for detail in delta.get("reasoning_details") or []:
            _add_detail(details, detail)
        flags = delta.get("refusal") and "refusal", chunk.get("truncated") and "truncated"
        ends += filter(None, [*flags, choice.get("finish_reason")])
    calls = _joined(parts)
    reply.tool_calls = [ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls]
    thoughts = given(reasoning_content=reply.reasoning, reasoning_details=details)
    reply.native = [{"role": "assistant", "content": reply.text or None, "tool_calls": calls, **thoughts}]
    return ends


def _joined(parts: list[tuple[int, Frame]]) -> list[Frame]:
    calls: dict[object, Frame] = {}
    for position, part in parts:
        fresh = {"id": f"call_{len(calls)}", "type": "function", "function": {"name": "", "arguments": ""}}
        call = calls.setdefault(part.get("index", part.get("id") or position), fresh)
        function = part.get("function") or {}
        # Gemini's signature travels in `extra_content`.
        call |= given(id=part.get("id"), extra_content=part.get("extra_content"))
        call["function"] |= given(name=function.get("name"))
        call["function"]["arguments"] += function.get("arguments") or ""
    return list(calls.values())


def _add_detail(details: list[Frame], piece: Frame) -> None:
    """OpenRouter streams a signed thought in pieces, and wants it back whole."""
    last = details[-1] if details else {}
    same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not details or not same or "data" in piece:
        details.append(piece)
        return
    texts = {key: (last.get(key) or "") + piece[key] for key in ("text", "summary") if piece.get(key)}
    last |= given(**piece) | texts
