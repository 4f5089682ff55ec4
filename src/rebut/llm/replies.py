"""What each stage must answer. The closing field comes last, so a reply that was cut off lacks it."""

import json
from functools import cache
from typing import Any, ClassVar, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rebut.core.claim import Kind
from rebut.core.criteria import Standing
from rebut.core.signal import Severity
from rebut.languages.registry import ScriptName
from rebut.llm import shapes

# Accepted, and never asked for: the id of a run is shorter.
_INLINE = ("language", "script", "patch")


class _Model(BaseModel):
    # Each validator is built on first use, as most runs need only one.
    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_form(cls, said: Any) -> Any:
        if not isinstance(said, dict):
            return said
        said = cls._rearranged(shapes.by_field(said, cls.model_fields))
        values = {}
        for name, field in cls.model_fields.items():
            if (value := said.get(name)) is not None and name in shapes.BY_NAME:
                value = shapes.BY_NAME[name](value)
            kinds = (field.annotation, *get_args(field.annotation))
            choices = [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
            values[name] = shapes.choice(value, choices)
        return {name: value for name, value in values.items() if value is not None}

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said


class StageReply(_Model):
    closing: ClassVar[str]
    on_request: ClassVar[tuple[str, ...]] = ()
    """Fields that are in a request's schema only where it asks for them."""

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        if "findings" not in cls.model_fields:
            return said
        for key, value in said.items():
            if key not in cls.model_fields and shapes.holds_finding(value, key):
                raise ValueError(f"what `{key}` holds belongs in `findings`")
        return said | {"findings": []} if said.get("findings", ...) is None else said


class Scripted(_Model):
    """It names a run of the reviewer's, or holds a script."""

    run: str | None = None
    language: ScriptName | None = None
    script: str | None = None
    patch: str | None = None


class Cited(_Model):
    file: str = ""
    line: int | None = None
    quote: str = ""

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return shapes.with_place(said) | {"quote": said.get("quote") or said.get("text") or said.get("rule")}


class Raised(Scripted):
    title: str = Field(min_length=1)
    description: str = ""
    severity: Severity
    confidence: int = Field(ge=1, le=10)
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
        fields = cls.model_fields.keys() - ({"rule"} if isinstance(said.get("rule"), str) else set())
        return shapes.as_finding(said, fields) | {"same_as": _finding_id(said.get("same_as"))}


class Evidence(_Model):
    file: str
    line: int | None = None
    quote: str

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return shapes.with_place(said)


class Criterion(_Model):
    id: str | None = None
    criterion: str = ""
    reason: str = ""
    code: Evidence | None = None
    test: Evidence | None = None
    status: Standing

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said | {"id": shapes.numbered(said.get("id"), "C{}", "c|criterion")}


class Claimed(Scripted):
    kind: Kind
    text: str = Field(min_length=1)
    finding: int | None = None
    untried: str | None = None
    same_as: str | None = None


class Settled(_Model):
    answer: str = ""
    settled: bool = True
    run: str | None = None


class Prototype(_Model):
    result: str = ""
    run: str | None = None


class Designed(_Model):
    """What it lacks is judged against the plan, and asked for with the plan at hand."""

    alternative: str = ""
    difference: str = ""
    cost: str = ""
    prototype: Prototype | None = None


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


class Ruled(_Model):
    id: str
    reason: str = ""
    evidence: list[Evidence] = []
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


class VerifyReply(StageReply):
    closing: ClassVar[str] = "complete"
    on_request: ClassVar[tuple[str, ...]] = ("rule", "run", *_INLINE)
    rulings: list[Ruled]
    findings: list[Raised] | None = None
    complete: Literal[True]


class Written(_Model):
    id: str
    language: ScriptName = "python"
    script: str | None = None
    patch: str | None = None
    reason: str | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said | {"id": _finding_id(said.get("id"))}


class ProveReply(StageReply):
    closing: ClassVar[str] = "complete"
    proofs: list[Written]
    complete: Literal[True]


class Replacement(_Model):
    file: str
    old: str = ""
    new: str


class FixReply(StageReply):
    closing: ClassVar[str] = "complete"
    edits: list[Replacement] = []
    patch: str | None = None
    summary: str = ""
    complete: Literal[True]


class Triaged(_Model):
    id: str
    action: Literal["edit", "answer", "person", "decline"]
    change: str = ""
    reply: str = Field(min_length=1)


class TriageReply(StageReply):
    closing: ClassVar[str] = "complete"
    threads: list[Triaged]
    complete: Literal[True]


class Lesson(_Model):
    kind: Literal["trap", "intended"]
    cites: list[str] = []
    where: str = ""
    text: str = Field(min_length=1)
    rule: str | None = None

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        cites, where, rule = said.get("cites") or [], said.get("where"), said.get("rule")
        rule = None if shapes.is_nothing(rule) else rule
        return said | {
            "cites": list(map(_finding_id, cites if isinstance(cites, list) else str(cites).replace(",", " ").split())),
            "where": ", ".join(map(str, where)) if isinstance(where, list) else where,
            # JSON is YAML too.
            "rule": json.dumps(rule, ensure_ascii=False) if rule and isinstance(rule, dict) else rule or None,
        }


class LearnReply(StageReply):
    closing: ClassVar[str] = "complete"
    entries: list[Lesson]
    complete: Literal[True]


class Prose(StageReply):
    """Free text. It has a closing line instead of a closing field."""

    text: str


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
    schema, unasked = STAGES[stage].model_json_schema(), set(STAGES[stage].on_request) - set(fields)
    for table in (schema, *schema.get("$defs", {}).values()):
        table["properties"] = {name: value for name, value in table["properties"].items() if name not in unasked}
    return dict(_strict(schema, schema.get("$defs", {})))


def _strict(node: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """The subset of JSON Schema that servers can constrain a reply to: no references, and every key required."""
    if "$ref" in node:
        return _strict(named[node["$ref"].rpartition("/")[2]], named)
    if "anyOf" in node:
        return {"anyOf": [_strict(option, named) for option in node["anyOf"]]}
    if "properties" in node:
        properties = {name: _strict(value, named) for name, value in node["properties"].items()}
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    if "items" in node:
        return {"type": "array", "items": _strict(node["items"], named)}
    return {key: node[key] for key in ("type", "enum", "minimum", "maximum") if key in node}
