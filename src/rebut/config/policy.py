"""A repository's `.rebut.toml`."""

from dataclasses import field
from functools import cached_property
from typing import Literal

from rebut.config.toml import parse
from rebut.core.plain import MisfitError, digest, plain
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.core.text import text_of
from rebut.messages import Message

POLICY_FILE = ".rebut.toml"


@dataclass(frozen=True)
class GatePolicy:
    require: Literal["probes", "quick", "strict", "bugfix", "full"] = "quick"
    level: Literal["read", "tested", "demonstrated"] = "read"
    full_above: int | None = None
    fail_on: Severity = "P1"
    final_say: Literal["verifier", "author"] = "verifier"
    independent: bool = False
    exact: bool = False
    unread_lines: int = 0

    def __post_init__(self) -> None:
        if self.unread_lines < 0:
            raise MisfitError(Message("settings.negative-unread-lines"))

    @property
    def carries(self) -> bool:
        """Whether a pass may be carried to another tree, where nothing has run."""
        return not self.exact and self.level == "read"


@dataclass(frozen=True)
class RunPolicy:
    test: str | None = None
    checks: list[str] | None = None
    setup: str | None = None
    carry: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    services: list[str] = field(default_factory=list)
    timeout: float = 600
    script_timeout: float = 60
    memory_mb: int = 4096
    mutation_seconds: float = 40

    def __post_init__(self) -> None:
        for name in ("timeout", "script_timeout", "memory_mb"):
            if not getattr(self, name) > 0:
                raise MisfitError(Message("settings.run-not-positive", name=name))
        for name in self.env:
            if not name.isidentifier():
                raise MisfitError(Message("settings.run-env-name", name=repr(name)))


@dataclass(frozen=True)
class Policy:
    exclude: list[str] = field(default_factory=list)
    notes: str = ""
    gate: GatePolicy = field(default_factory=GatePolicy)
    run: RunPolicy = field(default_factory=RunPolicy)

    @cached_property
    def id(self) -> str:
        """A pass holds only under the policy that it was given under. Defaults are left out, so that a release
        which adds a key voids no stored pass."""
        return digest(_changed(plain(self), plain(Policy())))


def parse_policy(data: bytes) -> Policy:
    remedy = Message("settings.correct-policy")
    name = Message("settings.base-policy", file=POLICY_FILE)
    return parse(Policy, text_of(data, name, Message("settings.save-policy", remedy=remedy)), name, remedy)


def _changed(values: dict[str, object], defaults: object) -> dict[str, object]:
    known = defaults if isinstance(defaults, dict) else {}
    return {
        key: _changed(value, known.get(key)) if isinstance(value, dict) else value
        for key, value in values.items()
        if value != known.get(key)
    }
