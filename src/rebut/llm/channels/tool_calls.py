"""Join the pieces of tool calls in Chat Completions. Servers agree on neither `index` nor `id`, or omit both."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from rebut.core.record import dataclass
from rebut.llm.channels.frames import Frame

_NEXT_VALUE = re.compile(r"[^\s,]")


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    arguments: str = ""
    extra: object = None
    """Gemini's signature."""


def joined(pieces: Iterable[Frame], tools: Collection[str], turn: int) -> list[Frame]:
    """Each call in the form in which it goes back, with an id of its own."""
    calls: list[_Call] = []
    for piece in pieces:
        function = piece.get("function") or piece
        arguments = function.get("arguments", function.get("parameters"))
        said = _Call(piece.get("index"), str(piece.get("id") or ""), function.get("name") or "", as_text(arguments))
        if not (call := _continued(calls, said, tools)):
            calls.append(call := _Call(said.index, said.id))
        call.id, call.extra = call.id or said.id, call.extra or piece.get("extra_content")
        call.name = extended(call.name, said.name)
        call.arguments = extended(call.arguments, said.arguments)
    whole: dict[str, Frame] = {}
    for call in (call for call in calls if call.name or call.arguments):
        for arguments in _apart(call.arguments):
            # Mistral takes only nine letters and digits.
            name = call.id if call.id and call.id not in whole else f"call{turn:02}{len(whole):03}"
            whole[name] = {"id": name, "type": "function", "function": {"name": call.name, "arguments": arguments}}
            whole[name] |= {"extra_content": call.extra} if call.extra else {}
    return list(whole.values())


def as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)


def as_object(arguments: str) -> dict[str, Any]:
    """Servers refuse to take back arguments that are no object. The tool's result says what was wrong with them."""
    try:
        value = json.loads(arguments)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def extended(so_far: str, piece: str) -> str:
    """Some servers repeat all that they have sent so far."""
    return piece if piece.startswith(so_far) else so_far + piece


def _continued(calls: list[_Call], said: _Call, tools: Collection[str]) -> _Call | None:
    if not calls:
        return None
    by_index = [call for call in calls if said.index is None or call.index == said.index]
    by_id = [call for call in by_index if said.id and call.id == said.id]
    if not said.name:
        named = [call for call in calls if said.id and call.id == said.id]
        opens = said.id or not said.arguments
        return next(reversed(by_id or by_index or named or ([] if opens else calls)), None)
    call = next(reversed(by_id or by_index), None)
    if not call or not call.name:
        return call
    if said.name != call.name:
        return call if not call.arguments and any(tool.startswith(call.name + said.name) for tool in tools) else None
    # Some servers make up a new id for every piece.
    has_ended = said.index is None or call.arguments.rstrip().endswith("}")
    return None if said.id not in ("", call.id) and has_ended and said.arguments[:1] in "{" else call


def _apart(arguments: str) -> list[str]:
    """Calls of one tool that nothing tells apart arrive as one object after another."""
    found, end = [], 0
    while start := _NEXT_VALUE.search(arguments, end):
        try:
            value, end = json.JSONDecoder().raw_decode(arguments, start.start())
        except ValueError:
            return [arguments]
        found += [arguments[start.start() : end]] if value else []
    return list(dict.fromkeys(found)) or ["{}"]
