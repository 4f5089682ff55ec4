"""What follows each kind of failure, and who may stand in for whom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from rebut.core.record import dataclass
from rebut.core.report import Call, Fallback
from rebut.messages import Message, Text

Action = Literal["next_key", "retry", "repair", "split", "next_group", "next_channel", "stop"]

LONGEST_WAIT = 90
_MINUTE, _HOUR = 60, 3600
# Some services say "1 second" of a limit per minute, and some say nothing. Together these outlast it.
_RATE_LIMIT_FACTORS = (1, 1, 4, 16, 48)


class Rule(NamedTuple):
    label: Message
    """What people are told that the failure is."""
    then: Action
    """What to do once keys and attempts are used up."""
    attempts: int = 1
    rest: float = 0
    """The seconds for which the key goes to the back of its pool, unless the service says how long."""
    counts: bool = False
    """Whether the failure counts towards the channel's demotion."""


RULES = {
    "quota": Rule(Message("asking.quota"), "next_group", rest=_HOUR),
    "rate_limit": Rule(Message("asking.rate-limit"), "next_group", len(_RATE_LIMIT_FACTORS) + 1, rest=_MINUTE),
    "overload": Rule(Message("asking.overload"), "next_channel", 3),
    "connection": Rule(Message("asking.connection"), "next_channel", 3, counts=True),
    "cut_off": Rule(Message("asking.cut-off"), "next_channel", 2),
    "malformed": Rule(Message("asking.malformed"), "repair"),
    "too_long": Rule(Message("asking.too-long"), "split"),
    "tool_protocol": Rule(Message("asking.tool-protocol"), "next_channel", counts=True),
    "missing_program": Rule(Message("asking.missing-program"), "next_channel", counts=True),
    "timeout": Rule(Message("asking.timeout"), "next_channel", counts=True),
    "auth": Rule(Message("asking.auth"), "next_channel", rest=_HOUR, counts=True),
    "unknown_model": Rule(Message("asking.unknown-model"), "next_channel", counts=True),
    "refusal": Rule(Message("asking.refusal"), "next_channel", counts=True),
    "error": Rule(Message("asking.error"), "next_channel", counts=True),
    "not_allowed": Rule(Message("asking.not-allowed"), "stop"),
    "blind": Rule(Message("asking.blind"), "stop"),
    "cap": Rule(Message("asking.cap"), "stop"),
}
OUTCOMES = {kind: rule.label for kind, rule in RULES.items()}
OUTCOMES |= {"ok": Message("asking.answered"), "waiting": Message("asking.waiting")}


class Route(NamedTuple):
    action: Action
    pause: float = 0


def route(
    kind: str, retries: int = 0, wait: float | None = None, *, spare_key: bool = False, waited: float = 0
) -> Route:
    """`retries` have been made already, with pauses that add up to `waited`.

    `wait` is what the service asks for, and a `spare_key` is yet untried.
    """
    rule = RULES[kind]
    if rule.rest and spare_key:
        return Route("next_key")
    if retries + 1 >= rule.attempts or (retries > 1 and waited > _MINUTE):
        return Route(rule.then)
    if kind == "rate_limit":
        told = 1 if wait is None else max(0, wait)
        pause = max(told, min(told * _RATE_LIMIT_FACTORS[retries], _MINUTE))
    else:
        pause = 0 if kind == "cut_off" else 0.5 * 2**retries if wait is None else max(0, wait)
    return Route("retry", pause) if pause <= LONGEST_WAIT else Route(rule.then)


def moves_on(outcome: str) -> bool:
    return outcome in RULES and RULES[outcome].then in ("next_group", "next_channel")


@dataclass
class Outage:
    """Why a round passes a provider over."""

    kind: str
    detail: Text
    reset: str = ""


@dataclass
class Health:
    """What a round knows of providers that failed, each by name and destination."""

    outages: dict[str, Outage] = field(default_factory=dict)
    """Another has stood in for these."""
    failed: dict[str, Outage] = field(default_factory=dict)
    """Their failure counts towards their demotion."""
    demoted: dict[str, Outage] = field(default_factory=dict)

    def outage_of(self, provider: str) -> Outage | None:
        return self.outages.get(provider) or self.demoted.get(provider)


class Candidate(NamedTuple):
    name: str
    quality: int | None
    """None where neither the user nor a preset has ranked it."""
    group: str | None
    account: str
    """Tells which providers share a bill, where no group is named."""
    model: str

    def is_no_weaker_than(self, other: "Candidate") -> bool:
        """Never true unless both are ranked."""
        return self.quality is not None and other.quality is not None and self.quality >= other.quality

    def shares_bill(self, other: "Candidate") -> bool:
        return self.group == other.group if self.group and other.group else self.account == other.account


def stand_ins(
    first: Candidate,
    others: Sequence[Candidate],
    failures: Mapping[Candidate, str],
    opposite: Collection[Candidate] = (),
    entitled: Collection[str] = (),
) -> list[Candidate]:
    """Those who may stand in for `first`.

    `opposite` serve the other reviewer of a double-blind review. The `entitled` need no rank, as they would be asked
    if `first` did not exist.
    """
    spent = [failed for failed, kind in failures.items() if RULES[kind].then == "next_group"]
    return [
        other
        for other in others
        if other != first
        and (other.is_no_weaker_than(first) or other.name in entitled)
        and not any(other != failed and other.shares_bill(failed) for failed in spent)
        and not any(other.name == rival.name or other.model == rival.model for rival in opposite)
    ]


def demoted(rounds: Sequence[Mapping[str, Outage]]) -> dict[str, Outage]:
    """Those that failed two rounds running, given each round's failures that count, in order."""
    twice = {name: outage for before, then in pairwise(rounds) for name, outage in then.items() if name in before}
    return {
        name: replace(out, detail=Message("review.provider-demoted", why=out.detail)) for name, out in twice.items()
    }


def unanswered(calls: Sequence[Call], fallbacks: Sequence[Fallback]) -> list[Call]:
    """The last failure for each provider and role that neither a later call nor a stand-in made up for."""
    taken = {(each.provider, each.role, each.stage) for each in fallbacks}
    failed: dict[tuple[str, str, str], Call] = {}
    for call in calls:
        job = call.provider, call.role, call.stage
        if call.outcome not in ("ok", "waiting") and job not in taken:
            failed[job] = call
        elif call.outcome == "ok" and job in failed and failed[job].outcome in ("malformed", "too_long"):
            del failed[job]
    return list(failed.values())
