"""What one process works with: its own clone, providers and consent."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from rebut.batch.records import Result, Spec, Spend
from rebut.batch.sources import sandbox_for
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.report import Call
from rebut.core.verdict import Gap
from rebut.git.target import Target, policy_tree
from rebut.llm.client import ModelClient
from rebut.llm.consent import Permit
from rebut.messages import Message, sentences
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.review.work import Work, load_work
from rebut.sandbox.options import RunOptions

_CHARS_PER_TOKEN = 4
_SETUP_FAILURES = ("not_allowed", "cap", "quota", "auth", "unknown_model", "missing_program")
"""Failures of this worker's set-up. The item is put off, and does not count as failed."""


class NotAllowedError(UserError):
    def __init__(self, text: Message, provider: str) -> None:
        super().__init__(text)
        self.provider = provider


@dataclass
class BatchContext:
    ws: Workspace
    spec: Spec
    options: Options
    run: RunOptions
    permit: Permit

    @cached_property
    def whole(self) -> Work:
        """For an audit, all files count as added."""
        audit = self.spec.kind == "audit"
        base = self.ws.repo.empty_tree if audit else self.spec.tree
        return self._load(self.ws, base, self.spec.tree, "code" if audit else "change")

    @cached_property
    def models(self) -> ModelClient:
        return ModelClient(self.ws, replace(self.options, lang=self.spec.lang), self.permit, self.whole.sources)

    def check(self) -> str:
        """Raises if this machine could do no item. Returns the name of the sandbox, if the batch needs one."""
        role = self.spec.role
        roles = {"audit": [role], "comments": ["responder", "fixer", role]}.get(self.spec.kind, ["fixer"])
        for provider in (each.provider for role in roles for each in self.models.require(role)):
            if obstacle := self.models.recorder.obstacle(provider):
                remedy = self.permit.remedy(provider) if obstacle.kind == "not_allowed" else Message("batch.set-it")
                text = Message("batch.nothing-sent", provider=provider.name, detail=obstacle.detail, remedy=remedy)
                raise NotAllowedError(text, provider.name) if obstacle.kind == "not_allowed" else UserError(text)
        return sandbox_for(self.ws, self.run).isolation.name if self.spec.oracle else ""

    def for_item(self, work: Work) -> "ItemContext":
        return ItemContext(self, work, self.models.about(work.ws, work.sources))

    @contextmanager
    def at(self, tree: str, base: str | None = None) -> Iterator["ItemContext"]:
        """In a workspace of its own, so that the trees of a thousand edits are not all kept in memory."""
        with Workspace(self.ws.repo.cwd, state=self.ws.repo.state) as ws:
            ws.settings, ws.roster = self.ws.settings, self.ws.roster
            yield self.for_item(self._load(ws, base or tree, tree))

    def spent(self, calls: Sequence[Call], began: float, *, ended: bool) -> tuple[Spend, Spend]:
        """What the item took in all, and the part of that which is new. The host's work counts when the item ends."""
        whole, new = Spend(seconds=round(time.time() - began, 3)), Spend(seconds=round(time.time() - began, 3))
        for call in {call.id: call for call in calls}.values():
            for started, tokens, chars, cost in self.ws.calls.sizes(call.id):
                spend = Spend(chars // _CHARS_PER_TOKEN if tokens is None else tokens, tokens is None, cost)
                whole += spend
                new += spend if (ended if call.provider == HOST else started >= began) else Spend()
        return whole, new

    def _load(self, ws: Workspace, base: str, head: str, kind: str = "change") -> Work:
        return load_work(ws, Target(kind, self.spec.label, base, head, self._policy_tree, "batch"))

    @cached_property
    def _policy_tree(self) -> str:
        return policy_tree(self.ws.repo, self.ws.reviews.pin)


class ItemContext(NamedTuple):
    batch: BatchContext
    work: Work
    models: ModelClient

    def unanswered(self, gaps: Sequence[Gap]) -> Result:
        reason = sentences(dict.fromkeys(gap.reason for gap in gaps))
        if any(gap.waiting for gap in gaps):
            return Result("waiting", reason)
        put_off = self.models.calls and self.models.calls[-1].outcome in _SETUP_FAILURES
        return Result("put_off" if put_off else "failed", reason)
