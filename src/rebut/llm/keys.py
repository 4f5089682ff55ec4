"""A provider's pool of keys. A key that failed goes to the back for a while, and is never dropped for good."""

import time
from collections.abc import Collection, Sequence
from dataclasses import field
from typing import Any

from rebut.config.headers import from_variable
from rebut.config.provider import Provider
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.core.routing import RULES
from rebut.core.secrets import MASK, SHORTEST_KEY
from rebut.llm.key_command import PrintedKeys
from rebut.llm.request import Envelope, Failure, Reply, ToolCall
from rebut.store.calls import Calls

_RECOGNISABLE_CHARS = 16


def keys_of(provider: Provider) -> list[str]:
    """For a provider that needs none, the one empty key."""
    if not provider.key_variables:
        return [""]
    return list(dict.fromkeys(filter(None, map(from_variable, provider.key_variables))))


@dataclass
class KeyPool:
    calls: Calls
    printed: PrintedKeys = field(default_factory=PrintedKeys)
    _spent: dict[tuple[str, str], Failure] = field(default_factory=dict, repr=False)
    """For this run only: the next one tries again, as the user may have topped up."""

    def usable(self, provider: Provider, tried: Sequence[str] = ()) -> list[str]:
        """The best comes first."""
        keys = [key for key in keys_of(provider) if (provider.name, key) not in self._spent]
        if keys[1:]:
            keys.sort(key=lambda key: (tried.count(key), self.calls.resting_until(_hash(key))))
        return keys

    def take(self, envelope: Envelope, tried: Sequence[str]) -> str:
        provider = envelope.provider
        if keys := self.usable(provider, tried):
            return self.printed.key_for(envelope) if provider.api_key_command else keys[0]
        failures = [self._spent[provider.name, key] for key in keys_of(provider)]
        last = max(failures, key=lambda failure: failure.kind == "quota")
        raise Failure(last.kind, last.detail, reset=last.reset)

    def failed(self, provider: Provider, key: str, failure: Failure) -> None:
        rule = RULES[failure.kind]
        if rule.rest and rule.attempts == 1:
            # Whatever a command prints next belongs to the same account.
            self._spent[provider.name, "" if provider.api_key_command else key] = failure
        if rule.rest and provider.spare_key_envs:
            self.calls.rest(_hash(key), time.time() + (rule.rest if failure.wait is None else failure.wait))

    def worked(self, provider: Provider, key: str) -> None:
        if provider.spare_key_envs and self.calls.resting_until(_hash(key)):
            self.calls.rest(_hash(key), 0)


def without_keys(text: str, keys: Collection[str], mask: str = MASK) -> str:
    """The start of a key is masked too: a message may have been shortened, or a stream cut, in the middle of it."""
    for key in sorted(keys, key=len, reverse=True):
        # A header may hold an address, which begins like many others.
        start = key if "://" in key else key[:_RECOGNISABLE_CHARS]
        if len(key) >= SHORTEST_KEY and start in text:
            for length in range(len(key), len(start) - 1, -1):
                text = text.replace(key[:length], mask)
    return text


def cleaned(reply: Reply, keys: Collection[str]) -> Reply:
    """Only the user's keys go: masking all that looks like a secret could break the reply's JSON."""
    return Reply(**_cleaned(vars(reply), keys))


def _cleaned(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, ToolCall):
        return ToolCall(**_cleaned(vars(value), keys))
    if isinstance(value, dict):
        return {name: _cleaned(item, keys) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, keys) for item in value]
    return without_keys(value, keys) if isinstance(value, str) else value


def _hash(key: str) -> str:
    return digest("key", key)
