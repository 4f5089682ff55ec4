"""Ollama's own API. Its Chat Completions can neither set the size of the context nor keep the input from being cut."""

import json
from collections.abc import Iterator
from typing import Any

from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Failure, Reply, ToolCall
from rebut.llm.window import answer_room, context_of, tokens_in
from rebut.messages import Message


def wire(envelope: Envelope) -> bytes:
    request, provider = envelope.request, envelope.provider
    attachments = Attachments(envelope)
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.system},
        _from_user(*attachments.to(request.prompt)),
    ]
    for turn in request.turns:
        messages += turn.reply.native
        images: list[Image] = []
        for call, result in turn.answered_calls:
            text, more = attachments.to(result)
            messages.append({"role": "tool", "content": text, **given(tool_name=call.name, tool_call_id=call.id)})
            images += more
        # Whether a tool's images reach the model depends on its template.
        if images:
            messages.append(_from_user(" ".join(each.mention for each in images), images))
    limits = given(num_ctx=context_of(provider), num_predict=envelope.max_output_tokens)
    level = provider.effort and ("thinking_level" in envelope.refused or provider.effort)
    body = given(
        model=provider.model,
        messages=messages,
        stream=True,
        truncate=False,
        shift=False,
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        format=schema_for(envelope),
        think=level or (None if "thinking" in envelope.refused else provider.thinking),
        options=limits | given(temperature=provider.temperature),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    """Older versions know neither `truncate` nor `shift`, and drop what does not fit without a word."""
    provider = envelope.provider
    context = context_of(provider) or 0
    if (needed := tokens_in(envelope.request, provider) + answer_room(provider) // 2) > context:
        raise Failure("too_long", Message("tool.over-context", needed=needed, context=context))
    reply = exchange(envelope, "/api/chat", bearer(envelope), wire(envelope), _read, ("stop",))
    if (used := (reply.input_tokens or 0) + (reply.output_tokens or 0)) >= context:
        raise Failure("too_long", Message("tool.over-context", needed=used, context=context), reply)
    return reply


def _from_user(text: str, images: list[Image]) -> dict[str, Any]:
    return {"role": "user", "content": text, **given(images=[image.base64 for image in images])}


def _read(lines: Iterator[Frame], reply: Reply) -> list[str]:
    calls: list[Frame] = []
    for line in lines:
        message = line.get("message") or {}
        reply.text += message.get("content") or ""
        reply.reasoning += message.get("thinking") or ""
        calls += message.get("tool_calls") or []
        if line.get("done") is True:
            reply.input_tokens, reply.output_tokens = line.get("prompt_eval_count"), line.get("eval_count")
            for call in calls:
                arguments = json.dumps(call["function"].get("arguments") or {})
                reply.tool_calls.append(ToolCall(call.get("id") or "", call["function"]["name"], arguments))
            reply.native = [given(role="assistant", content=reply.text, thinking=reply.reasoning, tool_calls=calls)]
            return [line.get("done_reason") or "no reason"]
    return []
