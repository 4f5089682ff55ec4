"""How many requests an account takes at once. Services do not say so beforehand, so it is learnt from refusals."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field

from rebut.config.provider import Provider
from rebut.core.record import dataclass

_RAISE_AFTER_SECONDS = 60


@dataclass
class Account:
    limit: float = float("inf")
    running: int = 0
    answered: int = 0
    given_up: int = 0
    """How many requests have waited out a rate limit in vain."""
    changed_at: float = 0
    turn: threading.Condition = field(default_factory=threading.Condition)


class Slot:
    """One request's place among those under way. It is kept during a back-off, so no other takes the next opening."""

    def __init__(self, account: Account, most: int | None) -> None:
        self._account, self._most = account, most or float("inf")
        self._given_up = account.given_up
        self._running = self._answered = 0

    @property
    def is_hopeless(self) -> bool:
        """Whether another request has waited in vain since this one was made."""
        return self._account.given_up > self._given_up

    def take(self) -> None:
        account = self._account
        with account.turn:
            account.turn.wait_for(lambda: account.running < min(account.limit, self._most))
            account.running += 1

    def leave(self) -> None:
        with self._account.turn:
            self._account.running -= 1
            self._account.turn.notify_all()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Afterwards it waits for a place again, under the limit of that time."""
        self.leave()
        try:
            yield
        finally:
            self.take()

    def begin_attempt(self) -> None:
        self._running, self._answered = self._account.running, self._account.answered

    def lower_limit_after(self, kind: str) -> bool:
        """False if other requests are not to blame. Silence means a queue only if others were answered meanwhile."""
        account = self._account
        with account.turn:
            at_once = max(self._running, account.running)
            queued = kind == "timeout" and account.answered > self._answered
            if at_once < 2 or not (queued or kind in ("rate_limit", "overload")):
                return False
            account.limit = 1 if queued else max(1, min(account.limit, account.running - 1))
            account.changed_at = time.monotonic()
            return True

    def give_up(self) -> None:
        with self._account.turn:
            self._account.given_up += 1

    def succeed(self) -> None:
        account = self._account
        with account.turn:
            account.answered += 1
            if time.monotonic() > account.changed_at + _RAISE_AFTER_SECONDS:
                account.limit, account.changed_at = account.limit + 1, time.monotonic()


class Accounts:
    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}

    @contextmanager
    def slot(self, provider: Provider) -> Iterator[Slot]:
        account = self._accounts.setdefault(provider.billing_group or provider.candidate.account, Account())
        slot = Slot(account, provider.max_concurrent)
        slot.take()
        try:
            yield slot
        finally:
            slot.leave()
