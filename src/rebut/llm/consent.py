"""Nothing is sent unless the user allowed it. Every attempt asks here again."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rebut.config.provider import Provider
from rebut.core.finding import HOST
from rebut.core.record import dataclass
from rebut.messages import Message
from rebut.store.consents import Consent, Consents


def allow_command(name: str, task: str, conversation: str) -> str:
    """A person types it in another shell, where it must allow no more than was asked for."""
    bounds = {"--task": task, "--conversation": conversation}
    return shlex.join(["rebut", "allow", name, *(word for pair in bounds.items() if pair[1] for word in pair)])


@dataclass(frozen=True)
class Permit:
    """Who is asking, as far as consent can be bound to it."""

    ledger: Consents
    purpose: str = "review"
    task: str = ""
    conversation: str = ""
    run: str = ""

    def grant(self, provider: Provider) -> None:
        self.ledger.grant(
            Consent(provider.name, provider.destination, self.purpose, self.task, self.conversation, self.run)
        )

    def allows(self, provider: Provider) -> bool:
        return provider.kind == HOST or any(
            (given.destination, given.purpose) == (provider.destination, self.purpose)
            and given.task in ("", self.task)
            and given.conversation in ("", self.conversation)
            and given.run in ("", self.run)
            for given in self.ledger.given(provider.name)
        )

    def why_not(self, provider: Provider) -> Message:
        consents = self.ledger.given(provider.name)
        if any(given.destination != provider.destination for given in consents):
            return Message("permit.destination-changed")
        if any(given.purpose == self.purpose and (given.task or given.conversation) for given in consents):
            return Message("permit.other-task")
        return Message("permit.not-allowed")

    def remedy(self, provider: Provider) -> Message:
        return Message("permit.run-allow", command=allow_command(provider.name, self.task, self.conversation))

    @contextmanager
    def for_this_run(self, providers: Sequence[Provider]) -> Iterator["Permit"]:
        """Kept in the ledger like any consent, so that `revoke` ends it at once too."""
        permit = replace(self, run=os.urandom(8).hex()) if providers else self
        for provider in providers:
            permit.grant(provider)
        try:
            yield permit
        finally:
            if providers:
                self.ledger.revoke(run=permit.run)
