"""The recorded call: replay the stored reply, or send the request and store what comes back."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

from rebut.config.provider import Provider
from rebut.core.finding import HOST
from rebut.core.plain import build, plain
from rebut.core.report import Call
from rebut.core.routing import Outage
from rebut.llm import going_on, host, pictures
from rebut.llm.budget import Budget
from rebut.llm.channels.registry import channel_of, reads_folders, tool_route
from rebut.llm.concurrency import Accounts, Slot
from rebut.llm.consent import Permit
from rebut.llm.keys import KeyPool, cleaned, keys_of, without_keys
from rebut.llm.parse import CutOff, Malformed, parse_reply
from rebut.llm.replies import STAGES
from rebut.llm.request import (
    FOLDER_TOOLS,
    Envelope,
    Failure,
    FailureKind,
    PicturesRefused,
    Reply,
    Request,
    SchemaRefused,
)
from rebut.llm.retries import Retries
from rebut.llm.tool_command import tools_file
from rebut.llm.tools import Tool
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.store import folders
from rebut.store.calls import Asked, Attempt

_USUAL_OUTPUT_LIMIT = 8_192

Hear = Callable[[str], None]


class Waiting(Exception):
    """The request has been left for the host."""


class Toolbox(NamedTuple):
    """The tools that programs and the host are given beside their own."""

    tools: Sequence[Tool] = ()
    origin: dict[str, Any] | None = None
    """What another process makes them from."""
    reading: Sequence[Tool] = ()
    """They stand in for the copies of the trees, for a role that may not do all that those allow."""

    def within(self, allowed: Sequence[str] | None) -> list[Tool]:
        if allowed is None:
            return list(self.tools)
        reading = () if set(FOLDER_TOOLS) <= set(allowed) else self.reading
        return [tool for tool in (*reading, *self.tools) if tool.name in allowed]


class Recorder:
    def __init__(self, ws: Workspace, permit: Permit, copies: Callable[[bool], dict[str, str]]) -> None:
        """`copies` names the folders with the copies of the trees, and makes them if told to."""
        self.ws, self.permit, self.copies = ws, permit, copies
        self.toolbox = Toolbox()
        self.budget, self._keys = Budget(ws.calls, ws.settings.limits), KeyPool(ws.calls)
        self._accounts = Accounts()
        self._unconstrained: set[str] = set()
        """The providers that have refused a schema."""
        self._refused: dict[str, frozenset[str]] = {}
        """By provider, the forms without which it answered."""
        self._sightless: set[str] = set()
        """Those that answered only once their pictures were left out."""

    def call(
        self,
        provider: Provider,
        request: Request,
        log: list[Call],
        outage: Outage | None = None,
        hear: Hear | None = None,
    ) -> Reply:
        """Adds one entry to `log`. Raises `Failure` or `Waiting` where there is no reply that ended properly.

        With an `outage` it only replays.
        """
        entry = Call(request.id_for(provider), provider.name, request.role, request.stage, "ok")
        log.append(entry)
        if stored := self.ws.calls.stored_reply(entry.id):
            entry.cached = True
            return build(Reply, stored)
        body = {"results": request.turns[-1].results} if request.turns else request.document()
        self.ws.calls.add(Asked(entry.id, provider.name, request.stage, request.role), body)
        if provider.kind == HOST:
            envelope = self.envelope(provider, request, make_folders=True)
            if envelope.tools_file and self.toolbox.origin:
                host.leave_tools(self.ws, entry.id, self.toolbox.origin, request.allowed)
            going_on.leave_command(self.ws, entry.id, self.permit)
            host.leave_request(self.ws, entry.id, channel_of(provider).wire(envelope))
            entry.outcome = "waiting"
            raise Waiting
        try:
            if outage:
                entry.cached = True
                raise Failure(cast(FailureKind, outage.kind), outage.detail, reset=outage.reset)
            with self._accounts.slot(provider) as slot:
                return self._send(provider, request, slot, hear)
        except Failure as failure:
            entry.outcome, entry.detail, entry.reset = failure.kind, failure.detail, failure.reset
            raise

    def obstacle(self, provider: Provider) -> Failure | None:
        """What keeps any request from being sent to it."""
        if not self.permit.allows(provider):
            return Failure("not_allowed", self.permit.why_not(provider))
        if not keys_of(provider):
            return Failure("auth", Message("permit.no-key", name=provider.api_key_env))
        if variable := provider.empty_header_variable:
            return Failure("auth", Message("permit.no-header", name=variable))
        return None

    def envelope(self, provider: Provider, request: Request, *, make_folders: bool) -> Envelope:
        reads = reads_folders(provider) and provider.access == "tools"
        tools = self.toolbox.within(request.allowed)
        has_tools = tools and tool_route(provider) in ("command", "mcp")
        name = request.id_for(provider)
        copies = self.copies(make_folders) if reads and request.allows(*FOLDER_TOOLS) else {}
        shown = pictures.files_for(self.ws, request) if provider.sees else {}
        takes_pictures = has_tools and any(tool.name == "try" for tool in tools)
        if reads and provider.sees and (shown or takes_pictures):
            copies = copies | {pictures.FOLDER: str(pictures.folder_of(self.ws, name))}
            if make_folders:
                pictures.place(self.ws, name, shown)
        return Envelope(
            name,
            request,
            provider,
            copies,
            folders.settings_file().parent,
            self.ws.key_variables - {provider.api_key_env},
            max_output_tokens=provider.max_output_tokens,
            pictures=shown,
            tools_file=tools_file(self.ws, name) if has_tools else None,
        )

    def _send(self, provider: Provider, request: Request, slot: Slot, hear: Hear | None) -> Reply:
        limit, cut = provider.max_output_tokens, None
        retries = Retries(provider, self._keys, slot, self._sleep)
        sightless, refused = provider.name in self._sightless, self._refused.get(provider.name, frozenset())
        while True:
            if obstacle := self.obstacle(provider):
                raise obstacle
            envelope = self.envelope(provider, request, make_folders=True)
            key, constrained = self._key_for(envelope, retries.tried), provider.name not in self._unconstrained
            envelope = replace(envelope, pictures={}) if sightless else envelope
            slot.begin_attempt()
            try:
                envelope = replace(envelope, constrained=constrained, refused=refused, key=key, max_output_tokens=limit)
                reply = self._attempt(self._overheard(envelope, hear))
            except Failure as failure:
                if form := next((form for form in failure.forms if _uses(envelope, form)), None):
                    refused |= {form}
                    continue
                if isinstance(failure, SchemaRefused) and constrained:
                    self._unconstrained.add(provider.name)
                    continue
                if isinstance(failure, PicturesRefused):
                    sightless = True
                    continue
                if cut and failure.kind in ("error", "too_long"):
                    # The model has not the room that it was offered, which is no fault of the channel.
                    raise cut from None
                if not retries.wait_for_next(failure, key):
                    raise
                if failure.length:
                    reached = limit or (failure.reply and failure.reply.output_tokens) or _USUAL_OUTPUT_LIMIT
                    limit, cut = 2 * reached, failure
            else:
                slot.succeed()
                self._keys.worked(provider, key)
                self._refused[provider.name] = refused | self._refused.get(provider.name, frozenset())
                if sightless:
                    self._sightless.add(provider.name)
                return reply

    def _overheard(self, envelope: Envelope, hear: Hear | None) -> Envelope:
        if not hear:
            return envelope
        hear("")
        return replace(envelope, hear=lambda text: hear(without_keys(text, self._secrets)))

    def _key_for(self, envelope: Envelope, tried: list[str]) -> str:
        try:
            return self._keys.take(envelope, tried)
        except Failure as failure:
            failure.detail = self._hidden(failure.detail)
            raise

    def _sleep(self, seconds: float) -> None:
        time.sleep(max(0, min(seconds, self.budget.seconds_left())))

    def _attempt(self, envelope: Envelope) -> Reply:
        provider, budget = envelope.provider, self.budget
        with budget.attempt(envelope, self.obstacle) as number:
            hurried = replace(provider, timeout=max(0.01, min(provider.timeout, budget.seconds_left())))
            try:
                reply = cleaned(self._exchange(replace(envelope, provider=hurried)), self._secrets)
                result = Attempt(*_judged(reply, envelope.request.stage), plain(reply))
            except Failure as failure:
                failure.detail, failure.reset = self._hidden(failure.detail), self._hide(failure.reset)
                partial = cleaned(failure.reply or Reply(), self._secrets)
                kept = plain(replace(partial, text=self.ws.mask(partial.text))) if failure.reply else None
                budget.end(number, provider, Attempt(failure.kind, str(failure.detail), kept), partial, replay=False)
                if failure.kind == "timeout" and hurried.timeout < provider.timeout:
                    budget.check()
                raise
            budget.end(number, provider, result, reply, replay=True)
        return reply

    def _exchange(self, envelope: Envelope) -> Reply:
        send = channel_of(envelope.provider).send
        if not envelope.tools_file:
            return send(envelope)
        from rebut.llm.relay import Relay

        relay = Relay(self.ws, pictures.placing(self.ws, envelope.id, self.toolbox.within(envelope.request.allowed)))
        with relay.serving(envelope.tools_file):
            return send(replace(envelope, tool_seconds=lambda: relay.seconds() * (self.budget.seconds_left() > 0)))

    @property
    def _secrets(self) -> list[str]:
        return [*self.ws.keys, *self._keys.printed.seen]

    def _hide(self, text: str) -> str:
        return self.ws.mask(without_keys(text, self._secrets))

    def _hidden(self, detail: Text) -> Text:
        return self._hide(detail) if isinstance(detail, str) else detail.altered(self._hide)


def _uses(envelope: Envelope, form: str) -> bool:
    wire = channel_of(envelope.provider).wire
    return wire(envelope) != wire(replace(envelope, refused=envelope.refused | {form}))


def _judged(reply: Reply, stage: str) -> tuple[str, str | None]:
    if not reply.tool_calls:
        try:
            parse_reply(reply.text, STAGES[stage])
        except CutOff as fault:
            raise Failure("cut_off", fault.text, reply) from None
        except Malformed as fault:
            return "malformed", str(fault)
    return "ok", None
