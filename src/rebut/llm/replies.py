"""What each stage must answer. The closing field comes last, so a reply that was cut off lacks it."""

import json
from collections.abc import Iterable
from dataclasses import field
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

from rebut.core.claim import Kind
from rebut.core.criteria import Standing
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.llm import shapes
from rebut.llm.forms import Form, json_schema

# Accepted, and never asked for: the id of a run is shorter.
_INLINE = ("language", "script", "patch")


def _script_names() -> Iterable[str]:
    from rebut.languages.registry import SCRIPTS

    return SCRIPTS


ScriptName = Annotated[str, _script_names]
_NOT_EMPTY = {"min_length": 1}


@dataclass(kw_only=True)
class StageReply(Form):
    closing: ClassVar[str]
    on_request: ClassVar[tuple[str, ...]] = ()
    """Fields that are in a request's schema only where it asks for them."""

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        if "findings" not in cls.names():
            return said
        for key, value in said.items():
            if key not in cls.names() and shapes.holds_finding(value, key):
                raise ValueError(f"what `{key}` holds belongs in `findings`")
        return said | {"findings": []} if said.get("findings", ...) is None else said


@dataclass(kw_only=True)
class Scripted(Form):
    """It names a run of the reviewer's, or holds a script."""

    run: str | None = None
    language: ScriptName | None = None
    script: str | None = None
    patch: str | None = None


@dataclass(kw_only=True)
class Cited(Form):
    file: str = ""
    line: int | None = None
    quote: str = ""

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return shapes.with_place(said) | {"quote": said.get("quote") or said.get("text") or said.get("rule")}


@dataclass(kw_only=True)
class Raised(Scripted):
    title: str = field(metadata=_NOT_EMPTY)
    description: str = ""
    severity: Severity
    confidence: int = field(metadata={"ge": 1, "le": 10})
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    suggestion: str | None = None
    kind: str | None = None
    rule: Cited | None = None
    same_as: str | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        if any(shapes.holds_finding(value) for value in said.values()):
            raise ValueError("each finding is an entry of its own in `findings`")
        # A rule that is given in words may be no quote, so the description keeps it too.
        fields = set(cls.names()) - ({"rule"} if isinstance(said.get("rule"), str) else set())
        return shapes.as_finding(said, fields) | {"same_as": _finding_id(said.get("same_as"))}


@dataclass(kw_only=True)
class Evidence(Form):
    file: str
    line: int | None = None
    quote: str

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return shapes.with_place(said)


@dataclass(kw_only=True)
class Criterion(Form):
    id: str | None = None
    criterion: str = ""
    reason: str = ""
    code: Evidence | None = None
    test: Evidence | None = None
    status: Standing

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said | {"id": shapes.numbered(said.get("id"), "C{}", "c|criterion")}


@dataclass(kw_only=True)
class Claimed(Scripted):
    kind: Kind
    text: str = field(metadata=_NOT_EMPTY)
    finding: int | None = None
    untried: str | None = None
    same_as: str | None = None


@dataclass(kw_only=True)
class Settled(Form):
    answer: str = ""
    settled: bool = True
    run: str | None = None


@dataclass(kw_only=True)
class Prototype(Form):
    result: str = ""
    run: str | None = None


@dataclass(kw_only=True)
class Designed(Form):
    """What it lacks is judged against the plan, and asked for with the plan at hand."""

    alternative: str = ""
    difference: str = ""
    cost: str = ""
    prototype: Prototype | None = None


@dataclass(kw_only=True)
class ReviewReply(StageReply):
    closing: ClassVar[str] = "verdict"
    on_request: ClassVar[tuple[str, ...]] = (
        "follow_ups",
        "check",
        "design",
        "criteria",
        "claims",
        "rule",
        "run",
        *_INLINE,
    )
    findings: list[Raised]
    follow_ups: list[str] | None = None
    check: Settled | None = None
    design: Designed | None = None
    criteria: list[Criterion] | None = None
    claims: list[Claimed] | None = None
    verdict: Literal["approve", "needs_changes"]


@dataclass(kw_only=True)
class Ruled(Form):
    id: str
    reason: str = ""
    evidence: list[Evidence] = field(default_factory=list)
    status: Literal["confirmed", "partial", "rejected", "deferred", "fixed"]
    severity: Severity | None = None
    fix: str | None = None
    proof_holds: bool | None = None
    worked_on_base: bool | None = None
    break_asked_for: bool | None = None
    promise_fails: bool | None = None
    failed_last_round: bool | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return shapes.as_ruling(said) | {"id": _finding_id(said.get("id"))}


@dataclass(kw_only=True)
class VerifyReply(StageReply):
    closing: ClassVar[str] = "complete"
    on_request: ClassVar[tuple[str, ...]] = ("rule", "run", *_INLINE)
    rulings: list[Ruled]
    findings: list[Raised] | None = None
    complete: Literal[True]


@dataclass(kw_only=True)
class Written(Form):
    id: str
    language: ScriptName = "python"
    script: str | None = None
    patch: str | None = None
    reason: str | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said | {"id": _finding_id(said.get("id"))}


@dataclass(kw_only=True)
class ProveReply(StageReply):
    closing: ClassVar[str] = "complete"
    proofs: list[Written]
    complete: Literal[True]


@dataclass(kw_only=True)
class Replacement(Form):
    file: str
    old: str = ""
    new: str


@dataclass(kw_only=True)
class FixReply(StageReply):
    closing: ClassVar[str] = "complete"
    edits: list[Replacement] = field(default_factory=list)
    patch: str | None = None
    summary: str = ""
    complete: Literal[True]


@dataclass(kw_only=True)
class Triaged(Form):
    id: str
    action: Literal["edit", "answer", "person", "decline"]
    change: str = ""
    reply: str = field(metadata=_NOT_EMPTY)


@dataclass(kw_only=True)
class TriageReply(StageReply):
    closing: ClassVar[str] = "complete"
    threads: list[Triaged]
    complete: Literal[True]


@dataclass(kw_only=True)
class Lesson(Form):
    kind: Literal["trap", "intended"]
    cites: list[str] = field(default_factory=list)
    where: str = ""
    text: str = field(metadata=_NOT_EMPTY)
    ast_grep: str | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        cites, where, rule = said.get("cites") or [], said.get("where"), said.get("ast_grep")
        rule = None if shapes.is_nothing(rule) else rule
        return said | {
            "cites": list(map(_finding_id, cites if isinstance(cites, list) else str(cites).replace(",", " ").split())),
            "where": ", ".join(map(str, where)) if isinstance(where, list) else where,
            # JSON is YAML too.
            "ast_grep": json.dumps(rule, ensure_ascii=False) if rule and isinstance(rule, dict) else rule or None,
        }


@dataclass(kw_only=True)
class LearnReply(StageReply):
    closing: ClassVar[str] = "complete"
    entries: list[Lesson]
    complete: Literal[True]


@dataclass(kw_only=True)
class Prose(StageReply):
    """Free text. It has a closing line instead of a closing field."""

    text: str


@dataclass(kw_only=True)
class Output(Prose):
    """Of `fanout`. A whole JSON object or array needs no closing line."""


STAGES: dict[str, type[StageReply]] = {
    "review": ReviewReply,
    "prove": ProveReply,
    "verify": VerifyReply,
    "fix": FixReply,
    "triage": TriageReply,
    "learn": LearnReply,
    "fanout": Output,
    **dict.fromkeys(("discuss", "advise", "judge"), Prose),
}


def _finding_id(said: Any) -> Any:
    """A bare number may be a place in the list, so it names no finding."""
    return shapes.numbered(said, "F-{:03}", "f|finding") if "f" in str(said).lower() else said


@cache
def schema_of(stage: str, *fields: str) -> dict[str, Any] | None:
    if issubclass(STAGES[stage], Prose):
        return None
    return json_schema(STAGES[stage], set(STAGES[stage].on_request) - set(fields))
