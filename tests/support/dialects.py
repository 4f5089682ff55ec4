"""How each API reads a request and streams a reply. `scripted.Model` speaks them all, and picks one by the path."""

import json
from collections.abc import Callable
from typing import NamedTuple

THOUGHT, SIGNATURE = "Let me look.", "c2lnbmVk"


class Dialect(NamedTuple):
    path: str
    read: Callable
    """From a request's body to its prompt and the tools' results."""
    frames: Callable
    """From a `Stream` to the frames of its content, and those of its end."""
    content_type: str = "text/event-stream"

    def stream(self, reply):
        content, end = self.frames(reply)
        ends = reply.finish and not reply.error
        frames = content + (end if ends else [reply.error] if reply.error else [])
        lines = [json.dumps(frame, ensure_ascii=False) for frame in frames]
        if "ndjson" in self.content_type:
            return "".join(f"{line}\n" for line in lines)
        names = [f"event: {frame['type']}\n" if "type" in frame else "" for frame in frames]
        done = "data: [DONE]\n\n" if ends and self.frames is _chat else ""
        return ": keep-alive\n\n" + "".join(f"{n}data: {line}\n\n" for n, line in zip(names, lines, strict=True)) + done


def _pieces(text):
    return [text[at : at + 40] for at in range(0, len(text), 40)]


def _text(content):
    """Of a message that may hold pictures too."""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _read_messages(body):
    messages = body["messages"]
    return _text(messages[1]["content"]), [message["content"] for message in messages if message["role"] == "tool"]


def _chat(reply):
    deltas = [{"reasoning_content": THOUGHT}] if reply.tools else []
    deltas += [{"content": piece} for piece in _pieces(reply.text)]
    for index, (name, arguments) in enumerate(reply.tools):
        text = json.dumps(arguments)
        opening = {"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": text[:5]}}
        deltas += [{"tool_calls": [opening]}, {"tool_calls": [{"index": index, "function": {"arguments": text[5:]}}]}]
    finish = "tool_calls" if reply.tools and reply.finish == "stop" else reply.finish
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}}
    end = [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas], end


def _read_responses(body):
    return _text(body["input"][0]["content"]), [_text(item["output"]) for item in body["input"] if "output" in item]


def _responses(reply):
    items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
    if reply.text:
        items.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]})
    for index, (name, arguments) in enumerate(reply.tools):
        items.append(
            {"type": "function_call", "call_id": f"c{index}", "name": name, "arguments": json.dumps(arguments)}
        )
    content = [{"type": "response.created", "response": {"status": "in_progress", "error": None}}]
    content += [{"type": "response.output_text.delta", "delta": piece} for piece in _pieces(reply.text)]
    content += [{"type": "response.output_item.done", "item": item} for item in items]
    reason = {"stop": None, "length": "max_output_tokens"}.get(reply.finish, reply.finish)
    status = "incomplete" if reason else "completed"
    usage = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 60}}
    response = {"id": "resp_1", "status": status, "output": items, "usage": usage | {"total_tokens": 110}}
    response["incomplete_details"] = reason and {"reason": reason}
    return content, [{"type": f"response.{status}", "response": response}]


def _read_anthropic(body):
    first, *later = (message["content"] for message in body["messages"] if message["role"] == "user")
    return _text(first), [_text(block["content"]) for blocks in later for block in blocks]


def _anthropic(reply):
    thinking = [{"type": "thinking_delta", "thinking": THOUGHT}, {"type": "signature_delta", "signature": SIGNATURE}]
    blocks = [
        ({"type": "thinking", "thinking": ""}, thinking),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]),
    ]
    for index, (name, arguments) in enumerate(reply.tools):
        text = json.dumps(arguments) if arguments else ""
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in (text[:5], text[5:])]
        blocks.append(({"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}, deltas))
    usage = {"input_tokens": 30, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 1}
    content = [{"type": "message_start", "message": {"usage": usage, "stop_reason": None}}, {"type": "ping"}]
    for index, (block, deltas) in enumerate(blocks):
        content.append({"type": "content_block_start", "index": index, "content_block": block})
        content += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        content.append({"type": "content_block_stop", "index": index})
    reason = {"stop": "tool_use" if reply.tools else "end_turn", "length": "max_tokens"}.get(reply.finish, reply.finish)
    last = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}
    return content, [last, {"type": "message_stop"}]


def _read_gemini(body):
    first, *later = (part for content in body["contents"] if content["role"] == "user" for part in content["parts"])
    return first["text"], [part["functionResponse"]["response"]["output"] for part in later if "inlineData" not in part]


def _gemini(reply):
    parts = [{"text": THOUGHT, "thought": True}, *({"text": piece} for piece in _pieces(reply.text))]
    parts += [{"functionCall": {"name": n, "args": args}, "thoughtSignature": SIGNATURE} for n, args in reply.tools]
    reason = {"stop": "STOP", "length": "MAX_TOKENS"}.get(reply.finish, reply.finish)
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 6, "thoughtsTokenCount": 4, "cachedContentTokenCount": 60}
    end = {"candidates": [{"content": {"parts": [{"text": ""}]}, "finishReason": reason}], "usageMetadata": usage}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts], [end]


def _ollama(reply):
    messages = [{"thinking": THOUGHT}, *({"content": piece} for piece in _pieces(reply.text))]
    messages += [{"tool_calls": [{"function": {"name": name, "arguments": args}}]} for name, args in reply.tools]
    end = {"message": {}, "done": True, "done_reason": reply.finish, "prompt_eval_count": 100, "eval_count": 10}
    return [{"message": {"role": "assistant", "content": ""} | message, "done": False} for message in messages], [end]


DIALECTS = {
    "openai": Dialect("/chat/completions", _read_messages, _chat),
    "responses": Dialect("/responses", _read_responses, _responses),
    "anthropic": Dialect("/messages", _read_anthropic, _anthropic),
    "gemini": Dialect(":streamGenerateContent?alt=sse", _read_gemini, _gemini),
    "ollama": Dialect("/api/chat", _read_messages, _ollama, "application/x-ndjson"),
}


def dialect_at(path):
    ends = path.partition("?")[0], path.partition("&")[0]
    return next((dialect for dialect in DIALECTS.values() if any(end.endswith(dialect.path) for end in ends)), None)
