"""Ollama's own API. Its Chat Completions can neither set the size of the context nor keep the input from being cut."""

import json
from collections.abc import Iterator
from typing import Any

from rebut.llm.channels.api import bearer, encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall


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
    limits = given(num_ctx=provider.context_tokens, num_predict=envelope.max_output_tokens)
    body = given(
        model=provider.model,
        messages=messages,
        stream=True,
        truncate=False,
        shift=False,
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        format=schema_for(envelope),
        think=provider.effort or provider.thinking,
        options=limits | given(temperature=provider.temperature),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    return exchange(envelope, "/api/chat", bearer(envelope), wire(envelope), _read, ("stop",))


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
                reply.tool_calls.append(ToolCall(call.get("id", ""), call["function"]["name"], arguments))
            reply.native = [given(role="assistant", content=reply.text, thinking=reply.reasoning, tool_calls=calls)]
            return [line.get("done_reason") or "no reason"]
    return []
