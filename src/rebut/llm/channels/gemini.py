"""Google's Gemini API. It caches the beginning that requests share without being asked."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from rebut.llm.channels.api import encode, exchange, given, schema_for
from rebut.llm.channels.frames import Frame
from rebut.llm.pictures import Attachments, Image
from rebut.llm.request import Envelope, Reply, ToolCall

_BUDGET = {True: -1, False: 0, None: None}
# For Gemini 2.5, which takes no level.
_LEVELS = {"minimal": 1_024, "low": 1_024, "medium": 8_192, "high": 24_576}


def wire(envelope: Envelope) -> bytes:
    request, provider, schema = envelope.request, envelope.provider, schema_for(envelope)
    attachments = Attachments(envelope)
    prompt, images = attachments.to(request.prompt)
    contents: list[dict[str, Any]] = [{"role": "user", "parts": [{"text": prompt}, *map(_image, images)]}]
    for turn in request.turns:
        results = [_result(call, *attachments.to(result)) for call, result in turn.answered_calls]
        contents += [{"role": "model", "parts": turn.reply.native}, {"role": "user", "parts": results}]
    functions = [
        {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
        for tool in request.tools
    ]
    body = given(
        systemInstruction={"parts": [{"text": request.system}]},
        contents=contents,
        tools=functions and [{"functionDeclarations": functions}],
        generationConfig=given(
            responseMimeType=schema and "application/json",
            responseJsonSchema=schema,
            maxOutputTokens=envelope.max_output_tokens,
            temperature=provider.temperature,
            thinkingConfig=_thinking(envelope),
        ),
    )
    return encode(envelope, body)


def send(envelope: Envelope) -> Reply:
    model = quote((envelope.provider.model or "").removeprefix("models/"))
    headers = {"x-goog-api-key": envelope.key} if envelope.key else {}
    path = f"/models/{model}:streamGenerateContent?alt=sse"
    return exchange(envelope, path, headers, wire(envelope), _read, ("STOP",))


def _thinking(envelope: Envelope) -> dict[str, Any]:
    """The service refuses a level and a budget together, and a budget of 0 for a model that always thinks."""
    if effort := envelope.provider.effort:
        budget = _LEVELS.get(effort.lower()) if "thinking_level" in envelope.refused else None
        return {"thinkingBudget": budget} if budget else {"thinkingLevel": effort}
    return {} if "thinking" in envelope.refused else given(thinkingBudget=_BUDGET[envelope.provider.thinking])


def _image(image: Image) -> dict[str, Any]:
    return {"inlineData": {"mimeType": image.media_type, "data": image.base64}}


def _result(call: ToolCall, text: str, images: list[Image]) -> dict[str, Any]:
    """The service refuses a picture beside a function's response, and takes one inside it."""
    parts = list(map(_image, images))
    return {"functionResponse": given(id=call.id, name=call.name, response={"output": text}, parts=parts)}


def _read(chunks: Iterator[Frame], reply: Reply) -> list[str]:
    ends: list[str] = []
    for chunk in chunks:
        if usage := chunk.get("usageMetadata"):
            written = [usage[name] for name in ("candidatesTokenCount", "thoughtsTokenCount") if name in usage]
            reply.input_tokens, reply.output_tokens = usage.get("promptTokenCount"), sum(written) if written else None
        candidate = (chunk.get("candidates") or [{}])[0]
        for part in (candidate.get("content") or {}).get("parts") or []:
            # Each goes back as it came: a signature belongs to the very part that carries it.
            reply.native += [part] if part != {"text": ""} else []
            if call := part.get("functionCall"):
                reply.tool_calls.append(
                    ToolCall(call.get("id") or "", call["name"], json.dumps(call.get("args") or {}))
                )
            elif not part.get("thought"):
                reply.text += part.get("text") or ""
        blocked = (chunk.get("promptFeedback") or {}).get("blockReason")
        ends += filter(None, [blocked and "refusal", candidate.get("finishReason")])
    return ends
