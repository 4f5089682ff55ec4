"""Keep a conversation with tools within the model's context. The model is told of everything that is left out."""

import json
from collections.abc import Callable
from dataclasses import replace

from rebut.config.provider import Provider
from rebut.core.record import dataclass
from rebut.core.report import Call
from rebut.llm.request import Failure, Reply, Request, Turn
from rebut.messages import Message

NO_ROOM = "error: your context has no room for this result. Give your answer now."
_LEFT_OUT = "({} characters are left out here, as your context has no room for them. Ask for less at a time.)"
# Code has more to a token, and Chinese about as many.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_PICTURE = 1_500
_TOKENS_PER_MESSAGE = 10
_ANSWER_TOKENS = 8_192
_SMALLEST_PIECE = 200
_LONGEST_LAST_LINE = 200
_OLLAMA_CONTEXT = 32_768


def context_of(provider: Provider) -> int | None:
    """In tokens. Ollama is told its size; another server's is known only if the settings give it."""
    if provider.kind == "ollama":
        options = provider.extra_body.get("options")
        given = options.get("num_ctx") if isinstance(options, dict) else None
        return given if isinstance(given, int) and given > 0 else provider.context_tokens or _OLLAMA_CONTEXT
    return provider.context_tokens


def answer_room(provider: Provider) -> int:
    return min(provider.max_output_tokens or _ANSWER_TOKENS, (context_of(provider) or 0) // 4)


def tokens_in(request: Request, provider: Provider) -> int:
    """A guess on the high side, raised to the server's own count where that is higher."""
    total = _tokens(request.system, request.prompt, json.dumps(request.tools))
    for turn in request.turns:
        reply = turn.reply
        said = _tokens(reply.text + reply.reasoning, *(call.name + call.arguments for call in reply.tool_calls))
        total = max(total, reply.input_tokens or 0) + said + _tokens(*turn.results)
    return total + _TOKENS_PER_PICTURE * len({picture.id for picture in request.mentioned if provider.sees})


@dataclass
class Window:
    """For one conversation. `calls` is where `send` logs."""

    provider: Provider
    send: Callable[[Request], Reply]
    calls: list[Call]
    _turns: tuple[Turn, ...] = ()
    _most: int | None = None

    def __post_init__(self) -> None:
        if context := context_of(self.provider):
            self._most = context - answer_room(self.provider)

    def ask(self, request: Request) -> Reply:
        """`request` has one turn more than the last one. The earlier turns stay as the model saw them."""
        if not request.turns:
            return self.send(request)
        sent = self._fitted(request)
        while True:
            try:
                reply = self.send(sent)
            except Failure as failure:
                if failure.kind != "too_long":
                    raise
                self._most = tokens_in(sent, self.provider) * 3 // 4
                refused, sent = sent, self._fitted(request)
                if sent == refused:
                    raise
            else:
                self._turns = sent.turns
                if sent.turns[-1] != request.turns[-1]:
                    self.calls[-1].detail = Message("tool.shortened")
                return reply

    def _fitted(self, request: Request) -> Request:
        reply, results = request.turns[-1].reply, list(request.turns[-1].results)

        def with_results(results: list[str]) -> Request:
            return replace(request, turns=(*self._turns, Turn(reply, results)))

        if self._most is None or tokens_in(with_results(results), self.provider) <= self._most:
            return with_results(results)
        # Half of what is left, so that the model can ask again for the part that it needs.
        room = (self._most - tokens_in(with_results([""] * len(results)), self.provider)) // 2
        for done, at in enumerate(sorted(range(len(results)), key=lambda at: len(results[at]))):
            results[at] = _shortened(results[at], room // (len(results) - done))
            room -= _tokens(results[at])
        seen = [*(result for turn in self._turns for result in turn.results), *results]
        if NO_ROOM in results and all(result.startswith("error: ") for result in seen):
            # A smaller part of the change leaves room to read.
            raise Failure("too_long", Message("tool.no-room"))
        return with_results(results)


def _shortened(result: str, tokens: int) -> str:
    """The last line stays: it names the page or the run."""
    if _tokens(result) <= max(tokens, _tokens(NO_ROOM)):
        return result
    if tokens < _SMALLEST_PIECE:
        return NO_ROOM
    last = result.rpartition("\n")[2]
    last = last if len(last) <= _LONGEST_LAST_LINE else ""
    size = _BYTES_PER_TOKEN * max(0, tokens - _tokens(_LEFT_OUT, last))
    start = result.encode(errors="replace")[:size].decode(errors="ignore")
    start = start.rpartition("\n")[0] or start
    return f"{start}\n{_LEFT_OUT.format(len(result) - len(start) - len(last))}\n{last}"


def _tokens(*texts: str) -> int:
    return sum(len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE for text in texts)
