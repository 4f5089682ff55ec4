"""Put one question to a model: serve its tool calls, and have a malformed reply repaired once."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import Generic

from rebut.config.provider import Provider
from rebut.core.record import dataclass
from rebut.core.report import Call
from rebut.core.routing import Outage
from rebut.llm.channels.registry import reads_folders
from rebut.llm.parse import Malformed, R, parse_repaired, parse_reply
from rebut.llm.recorder import Recorder, Waiting
from rebut.llm.request import Failure, Request, Turn
from rebut.llm.tools import MAX_READ_CHARS, READ_LIMIT_REACHED, Tool, call_tool
from rebut.llm.window import Window
from rebut.messages import Message, Text
from rebut.roles.prompts import repair_prompt

MAX_TURNS = 40


@dataclass
class Answer(Generic[R]):
    provider: Provider
    role: str
    outcome: str = "ok"
    """Or `waiting`, `malformed`, `blind` (it could read none of the files it asked for), or a `FailureKind`."""
    detail: Text = ""
    value: R | None = None
    text: str = ""
    """The reply as received, where it was complete and malformed."""
    calls: list[Call] = field(default_factory=list)
    reset: str = ""
    after: "list[Answer[R]]" = field(default_factory=list)
    """For a missing answer: the failures of the other providers that were asked the same."""
    side: str = ""


def with_tools(provider: Provider, request: Request, tools: Sequence[Tool]) -> Request:
    if provider.access != "tools" or reads_folders(provider):
        return request
    tools = [tool for tool in tools if request.allows(tool.name)]
    specs = [{"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in tools]
    return replace(request, tools=specs)


def ask(
    recorder: Recorder,
    provider: Provider,
    request: Request,
    kind: type[R],
    tools: Sequence[Tool] = (),
    tell: Callable[[Text], None] = lambda state: None,
    outage: Outage | None = None,
    hear: Callable[[str], None] | None = None,
) -> Answer[R]:
    answer: Answer[R] = Answer(provider, request.role)
    tools = [tool for tool in tools if request.allows(tool.name)]

    def converse(request: Request) -> tuple[str, bool]:
        """The final text, and whether the model tried to read and never could."""
        worked: list[bool] = []
        read = 0
        window = Window(provider, lambda sent: recorder.call(provider, sent, answer.calls, outage, hear), answer.calls)
        while (reply := window.ask(request)).tool_calls:
            if not request.tools or len(request.turns) > MAX_TURNS + 1:
                recorder.ws.calls.retire([answer.calls[-1].id])
                answer.calls[-1].outcome = "tool_protocol"
                why = Message("asking.endless-tool-calls" if request.tools else "asking.unoffered-tools")
                raise Failure("tool_protocol", why)
            results, pictures = [], list(request.pictures)
            for call in reply.tool_calls:
                if len(request.turns) >= MAX_TURNS or read > MAX_READ_CHARS:
                    results.append(READ_LIMIT_REACHED)
                    continue
                ok, result = call_tool(tools, call.name, call.arguments)
                worked.append(ok)
                read += len(result)
                results.append(result)
                pictures += [each for tool in tools if tool.name == call.name for each in tool.pictures_in(result)]
            tell(Message("asking.reading", n=len(worked)))
            request = replace(request, turns=(*request.turns, Turn(reply, results)), pictures=tuple(pictures))
        return reply.text, bool(worked) and not any(worked)

    try:
        text, blind = converse(with_tools(provider, request, tools))
        try:
            value = parse_reply(text, kind)
        except Malformed as fault:
            answer.text, answer.calls[-1].outcome = text, "malformed"
            tell(Message("asking.repairing"))
            repair = replace(request, prompt=repair_prompt(request.stage, recorder.ws.mask(text), str(fault)))
            value = parse_repaired(converse(repair)[0], text, kind)
    except Waiting:
        answer.outcome = "waiting"
    except Failure as failure:
        answer.outcome, answer.detail, answer.reset = failure.kind, failure.detail, failure.reset
    except Malformed as fault:
        answer.calls[-1].outcome = answer.outcome = "malformed"
        answer.detail = fault.text
    else:
        if blind:
            answer.outcome, answer.detail = "blind", Message("asking.no-file-read")
        answer.value, answer.text = value, ""
    return answer
