"""Any server that speaks OpenAI's Chat Completions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.failures import ending, is_length
from rebut.llm.channels.frames import Frame
from rebut.llm.channels.tool_calls import as_object, extended, joined
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, Request, ToolCall

_THINKING = {True: {"type": "enabled"}, False: {"type": "disabled"}, None: None}
EFFORTS = {True: "medium", False: "none", None: None}
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_THOUGHTS = ("reasoning_content", "reasoning", "reasoning_text", "reasoning_opaque")
_SIGNED_THOUGHTS = ("reasoning_details", "thinking_blocks")


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments, refused = Attachments(envelope), envelope.refused
    prompt, shown = attachments.to(request.prompt)
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": _content(prompt, shown)},
    ]
    if "system_role" in refused:
        messages = [{"role": "user", "content": _content(f"{request.system}\n\n{prompt}", shown)}]
    for turn in request.turns:
        messages += [_returned(message, refused) for message in turn.reply.native]
        images: list[Image] = []
        for call, result in turn.answered_calls:
            text, more = attachments.to(result)
            name = {"name": call.name} if "nameless_result" in refused else {}
            messages.append({"role": "tool", "tool_call_id": call.id, **name, "content": text})
            images += more
        # A tool's message takes no image, and nothing may come between those of one turn.
        if images:
            messages.append({"role": "user", "content": _content(" ".join(each.mention for each in images), images)})
    constraint = {"type": "json_schema", "json_schema": {"name": request.stage, "strict": True, "schema": schema}}
    implied = EFFORTS[provider.thinking] if "thinking" in refused and "implied_effort" not in refused else None
    limit = _OTHER_LIMIT[provider.max_tokens_field] if "limit_field" in refused else provider.max_tokens_field
    body = given(
        model=provider.model,
        messages=messages,
        stream="streaming" not in refused,
        stream_options=None if refused & {"streaming", "stream_options"} else {"include_usage": True},
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        response_format=schema and constraint,
        temperature=provider.temperature,
        thinking=None if "thinking" in refused else _THINKING[provider.thinking],
        reasoning_effort=provider.effort or implied,
        **{limit: envelope.max_output_tokens},
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    read = partial(_read, envelope.request)
    return exchange(envelope, "/chat/completions", bearer(envelope), wire(envelope), read, ("stop",))


def _content(text: str, images: list[Image]) -> object:
    parts = [{"type": "image_url", "image_url": {"url": image.url}} for image in images]
    return [{"type": "text", "text": text}, *parts] if parts else text


def _returned(message: Frame, refused: frozenset[str]) -> Frame:
    """The model's own turn. Its thoughts go back in the fields that they came in, even where those were empty."""
    if "returned_reasoning" in refused:
        message = {key: value for key, value in message.items() if key not in _THOUGHTS + _SIGNED_THOUGHTS}
    if "absent_reasoning" in refused:
        message = message | {"reasoning_content": message.get("reasoning_content") or message.get("reasoning") or " "}
    return message | {"content": message["content"] or ""} if "null_content" in refused else message


def _read(request: Request, chunks: Iterator[Frame], reply: Reply) -> list[str]:
    ends: list[str] = []
    pieces: list[Frame] = []
    thoughts: Frame = {}
    for chunk in chunks:
        choice = (chunk.get("choices") or [{}])[0]
        _count(chunk.get("usage") or choice.get("usage") or (chunk.get("x_groq") or {}).get("usage") or {}, reply)
        delta = choice.get("delta") or choice.get("message") or {}
        text, is_refusal = _text(delta.get("content")), _is_refusal(delta)
        reply.text = reply.text + text if choice.get("delta") else extended(reply.text, text)
        _add_thoughts(thoughts, delta)
        reply.reasoning = thoughts.get("reasoning_content") or thoughts.get("reasoning") or ""
        called = delta.get("tool_calls") or delta.get("function_call") or []
        pieces += called if isinstance(called, list) else [called]
        # OpenRouter may say `tool_calls` or `stop` where the model's own service said that it ran out of room.
        own = choice.get("native_finish_reason")
        flags = is_refusal and "refusal", chunk.get("truncated") and "truncated", own and is_length(own) and own
        ends += [ending(end) for end in (*flags, choice.get("finish_reason")) if end and end != "null"]
    calls = joined(pieces, [tool["name"] for tool in request.tools], len(request.turns))
    for call in calls:
        function = call["function"]
        reply.tool_calls.append(ToolCall(call["id"], function["name"], function["arguments"]))
        function["arguments"] = function["arguments"] if as_object(function["arguments"]) else "{}"
    reply.native = [{"role": "assistant", "content": reply.text or None, "tool_calls": calls, **thoughts}]
    return ends


def _count(usage: Frame, reply: Reply) -> None:
    """A count that is no number is unknown, and no reason to doubt the reply."""
    for ours, theirs in (("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")):
        if (count := str(usage.get(theirs, usage.get(ours))).removesuffix(".0")).isdecimal():
            setattr(reply, ours, int(count))


def _text(content: Any) -> str:
    """Of a string or a list of parts. Parts that hold thoughts are no part of the answer."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if not isinstance(content, dict):
        return content or ""
    if "type" not in content and "text" not in content:
        raise ValueError(content)
    is_text = content.get("type") in (None, "text", "output_text", "text_delta") and not content.get("thought")
    text = content.get("text") if is_text else ""
    return _text(text["value"] if isinstance(text, dict) else text)


def _is_refusal(delta: Frame) -> bool:
    parts = delta["content"] if isinstance(delta.get("content"), list) else []
    return any(each.get("refusal") for each in (delta, *parts) if isinstance(each, dict))


def _add_thoughts(thoughts: Frame, delta: Frame) -> None:
    for field in _THOUGHTS:
        if isinstance(delta.get(field), str):
            thoughts[field] = thoughts.get(field, "") + delta[field]
    for field in _SIGNED_THOUGHTS:
        for piece in delta.get(field) or []:
            _add_signed(thoughts.setdefault(field, []), piece)


def _add_signed(thoughts: list[Frame], piece: Frame) -> None:
    """OpenRouter and LiteLLM stream a signed thought in pieces, and want it back whole."""
    last = thoughts[-1] if thoughts else {}
    same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not thoughts or not same or "data" in piece or (last.get("signature") and piece.get("thinking")):
        thoughts.append(piece)
        return
    texts = {key: (last.get(key) or "") + piece[key] for key in ("text", "summary", "thinking") if piece.get(key)}
    last |= given(**piece) | texts
