"""Keys that expire, which a provider's `api_key_command` prints."""

import time
from dataclasses import field, replace
from threading import Lock

from rebut.config.headers import is_sendable
from rebut.config.provider import Provider
from rebut.core.record import dataclass
from rebut.llm.channels.programs import process
from rebut.llm.request import Envelope, Failure
from rebut.messages import Message

# Such programs keep a token themselves, and may print one with only minutes left.
_KEPT_SECONDS = 60
_TIMEOUT = 60


@dataclass
class PrintedKeys:
    seen: list[str] = field(default_factory=list, repr=False)
    """All that were printed, to be masked."""
    _latest: dict[str, tuple[str, float]] = field(default_factory=dict, repr=False)
    _running: Lock = field(default_factory=Lock)

    def key_for(self, envelope: Envelope) -> str:
        name = envelope.provider.name
        with self._running:
            if name not in self._latest or time.time() > self._latest[name][1]:
                key = _printed(envelope)
                self._latest[name] = key, time.time() + _KEPT_SECONDS
                self.seen += [] if key in self.seen else [key]
            return self._latest[name][0]

    def expire(self, provider: Provider, key: str) -> None:
        with self._running:
            if self._latest[provider.name][0] == key:
                self._latest[provider.name] = key, 0


def _printed(envelope: Envelope) -> str:
    command = envelope.provider.api_key_command
    program = replace(envelope, provider=replace(envelope.provider, command=command, timeout=_TIMEOUT))
    try:
        ended = process.run(program, [], b"", envelope.settings_folder, process.environment_of(program))
    except Failure as failure:
        raise Failure("auth", Message("permit.key-command-failed", program=command[0], said=failure.detail)) from None
    key = ended.out.strip()
    if ended.code:
        said = Message("channel.exited", code=ended.code, said=" ".join(ended.err.split())[:300])
        raise Failure("auth", Message("permit.key-command-failed", program=command[0], said=said))
    if not key or " " in key or not is_sendable(key):
        raise Failure("auth", Message("permit.no-key-printed", program=command[0]))
    return key
