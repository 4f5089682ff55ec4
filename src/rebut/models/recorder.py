"""The recorded call: replay the stored reply, or send the request and store what comes back."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from rebut.config.settings import Provider
from rebut.core.finding import HOST
from rebut.core.plain import build, plain
from rebut.core.report import Call, Usage
from rebut.models import host
from rebut.models.channels.registry import channel_of, reads_folders
from rebut.models.consent import Permit
from rebut.models.parse import CutOff, Malformed, parse_reply
from rebut.models.replies import STAGES
from rebut.models.request import Envelope, Failure, Reply, Request, SchemaRefused
from rebut.store.calls import Asked, Attempt, Calls

_TRIES = {"cut_off": 2, "rate_limit": 3, "overload": 3, "connection": 3}
_LONGEST_WAIT = 60


class Waiting(Exception):
    """The request has been left for the host."""


@dataclass
class Recorder:
    calls: Calls
    permit: Permit
    project_folder: Path
    settings_folder: Path
    key_variables: frozenset[str]
    mask: Callable[[str], str]
    folders: Callable[[bool], dict[str, str]]
    """Names the copies of the trees, and makes them if told to."""
    usage: Usage = field(default_factory=Usage)
    _unconstrained: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def call(self, provider: Provider, request: Request, log: list[Call]) -> Reply:
        """Adds one entry to `log`. Raises `Failure` or `Waiting` where there is no reply that ended properly."""
        entry = Call(request.id_for(provider), provider.name, request.role, request.stage, "ok")
        log.append(entry)
        if stored := self.calls.stored_reply(entry.id):
            entry.cached = True
            return build(Reply, stored)
        body = {"results": request.turns[-1].results} if request.turns else request.document()
        self.calls.add(Asked(entry.id, provider.name, request.stage, request.role), body)
        if provider.kind == HOST:
            envelope = self.envelope(provider, request, make_folders=True)
            host.leave_request(self.project_folder, entry.id, channel_of(provider).wire(envelope))
            entry.outcome = "waiting"
            raise Waiting
        try:
            return self._send(provider, request)
        except Failure as failure:
            entry.outcome, entry.detail = failure.kind, failure.detail
            raise

    def obstacle(self, provider: Provider) -> Failure | None:
        """What keeps any request from being sent to it."""
        if not self.permit.allows(provider):
            return Failure("not_allowed", self.permit.why_not(provider))
        key = os.environ.get(provider.api_key_env or "", "").strip()
        if provider.api_key_env and not (key and key.isascii() and key.isprintable()):
            return Failure("auth", f"the variable {provider.api_key_env} holds no key")
        return None

    def envelope(self, provider: Provider, request: Request, *, make_folders: bool) -> Envelope:
        reads = reads_folders(provider) and provider.access == "tools"
        return Envelope(
            request.id_for(provider),
            request,
            provider,
            self.folders(make_folders) if reads else {},
            self.settings_folder,
            self.key_variables - {provider.api_key_env},
            key=os.environ.get(provider.api_key_env or "", "").strip(),
            max_output_tokens=provider.max_output_tokens,
        )

    def _send(self, provider: Provider, request: Request) -> Reply:
        tries = 0
        while True:
            if obstacle := self.obstacle(provider):
                raise obstacle
            envelope = self.envelope(provider, request, make_folders=True)
            try:
                return self._attempt(replace(envelope, constrained=provider.name not in self._unconstrained))
            except SchemaRefused:
                self._unconstrained.add(provider.name)
            except Failure as failure:
                tries += 1
                pause = 0 if failure.kind == "cut_off" else 0.25 * 2**tries if failure.wait is None else failure.wait
                if tries >= _TRIES.get(failure.kind, 1) or pause > _LONGEST_WAIT:
                    raise
                time.sleep(pause)

    def _attempt(self, envelope: Envelope) -> Reply:
        attempt = self.calls.begin(envelope.id)
        try:
            reply = channel_of(envelope.provider).send(envelope)
            result = Attempt(*_judged(reply, envelope.request.stage), plain(reply))
        except Failure as failure:
            failure.detail = self.mask(failure.detail)
            self._count(failure.reply or Reply())
            partial = plain(replace(failure.reply, text=self.mask(failure.reply.text))) if failure.reply else None
            self.calls.end(attempt, Attempt(failure.kind, failure.detail, partial), replay=False)
            raise
        self._count(reply)
        self.calls.end(attempt, result, replay=True)
        return reply

    def _count(self, reply: Reply) -> None:
        with self._lock:
            usage = self.usage
            if not usage.attempts:
                usage.input_tokens = usage.output_tokens = None
            usage.attempts += 1
            if reply.input_tokens is not None:
                usage.input_tokens = (usage.input_tokens or 0) + reply.input_tokens
            if reply.output_tokens is not None:
                usage.output_tokens = (usage.output_tokens or 0) + reply.output_tokens


def _judged(reply: Reply, stage: str) -> tuple[str, str | None]:
    if not reply.tool_calls:
        try:
            parse_reply(reply.text, STAGES[stage])
        except CutOff as fault:
            raise Failure("cut_off", str(fault), reply) from None
        except Malformed as fault:
            return "malformed", str(fault)
    return "ok", None
