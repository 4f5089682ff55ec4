"""Count what attempts use, and let none begin beyond the user's caps."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import field

from rebut.config.provider import Provider
from rebut.config.settings import Limits
from rebut.core.record import dataclass
from rebut.core.report import Usage
from rebut.llm.request import Envelope, Failure, Reply
from rebut.messages import Message
from rebut.store.calls import Attempt, Calls

_CHARS_PER_TOKEN, _USUAL_OUTPUT = 3, 4_000


@dataclass
class Budget:
    calls: Calls
    limits: Limits
    usage: Usage = field(default_factory=Usage)
    _began: float = field(default_factory=time.monotonic)
    _held: int = 0
    """A guess at the tokens of the attempts under way. It only holds others back, and is never reported."""
    _turn: threading.Condition = field(default_factory=threading.Condition)

    @contextmanager
    def attempt(self, envelope: Envelope, obstacle: Callable[[Provider], Failure | None]) -> Iterator[int]:
        """Enters it in the ledger, and gives its number there. Raises `Failure` at a cap, or at an `obstacle`."""
        request = envelope.request
        size = len(request.prompt) + sum(len(result) for turn in request.turns for result in turn.results)
        guess = size // _CHARS_PER_TOKEN + (envelope.max_output_tokens or _USUAL_OUTPUT)
        with self._turn:
            self._turn.wait_for(lambda: not self._held or self._held < self._left("tokens")[0])
            # Consent may have ended during that wait.
            if failure := obstacle(envelope.provider):
                raise failure
            # One transaction, so that processes beside each other cannot both take the day's last attempt.
            with self.calls.db.transaction():
                self.check()
                number = self.calls.begin(envelope.id)
            if not self.usage.attempts:
                self.usage.input_tokens = self.usage.output_tokens = None
            self.usage.attempts += 1
            self._held += guess
        try:
            yield number
        finally:
            with self._turn:
                self._held -= guess
                self._turn.notify_all()

    def end(self, number: int, provider: Provider, result: Attempt, reply: Reply, *, replay: bool) -> None:
        cost = provider.cost(reply.input_tokens, reply.output_tokens)
        seconds = self.calls.end(number, result, replay=replay, cost=cost)
        with self._turn:
            usage = self.usage
            usage.seconds = round(usage.seconds + seconds, 3)
            if reply.input_tokens is not None:
                usage.input_tokens = (usage.input_tokens or 0) + reply.input_tokens
            if reply.output_tokens is not None:
                usage.output_tokens = (usage.output_tokens or 0) + reply.output_tokens
            if cost is not None:
                usage.cost, usage.priced = round((usage.cost or 0) + cost, 9), usage.priced + 1

    def check(self) -> None:
        for what in ("attempts", "tokens", "seconds"):
            left, period = self._left(what)
            if left <= 0:
                cap = getattr(getattr(self.limits, period), what)
                why = Message("budget.run-cap" if period == "run" else "budget.day-cap", what=what, cap=cap)
                raise Failure("cap", why)

    def seconds_left(self) -> float:
        return self._left("seconds")[0]

    def _left(self, what: str) -> tuple[float, str]:
        """Under the tighter of the two caps, and which that is."""
        left = [(float("inf"), "")]
        if (cap := getattr(self.limits.run, what)) is not None:
            used = time.monotonic() - self._began if what == "seconds" else getattr(self.usage, what)
            left.append((cap - used, "run"))
        if (cap := getattr(self.limits.day, what)) is not None:
            left.append((cap - getattr(self.calls.today(), what), "day"))
        return min(left)
