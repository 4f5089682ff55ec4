"""Bring what a model wrote into the form that was asked for.

Only what has one meaning is rewritten, and a doubt is settled against a pass. Anything else stays as it is, so that it
fails validation and the model is asked to repair it.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from rebut.core.nesting import shallow

_OTHER_NAMES = {
    "findings": "finding issues bugs defects problems comments new_findings additional_findings",
    "follow_ups": "followups follow_up questions",
    "title": "summary name headline issue",
    "description": "details detail message body explanation comment",
    "severity": "priority level",
    "file": "path file_path filepath filename file_name location",
    "line": "lines line_number line_no lineno start_line line_start line_range",
    "quote": "snippet code_snippet code",
    "suggestion": "fix suggested_fix recommendation",
    "kind": "type category",
    "id": "finding_id criterion_id",
    "status": "verdict ruling",
    "reason": "reasoning explanation rationale",
    "text": "claim description",
    "old": "old_string old_text",
    "new": "new_string new_text",
}
_SEVERITIES = {
    "P1": "p0 p1 blocker blocking critical fatal severe serious urgent highest high major error 致命 严重 高",
    "P2": "p2 medium moderate normal warning 中 中等",
    "P3": "p3 p4 p5 lowest low minor trivial nit nitpick info informational note optional suggestion 低 轻微",
}
_CONFIDENCES = {
    "certain": 10,
    "very_high": 9,
    "high": 8,
    "medium": 6,
    "moderate": 6,
    "low": 3,
    "高": 8,
    "中": 6,
    "低": 3,
}
_CHOICES = {
    "approve": "approved accept accepted lgtm pass passed",
    "needs_changes": "need_changes request_changes changes_requested needs_work reject rejected block fail",
    "confirmed": "confirm valid true_positive",
    "rejected": "reject refuted false_positive",
    "partial": "partially partially_confirmed partially_met partly_met",
    "deferred": "defer",
    "met": "satisfied",
    "unmet": "not_met not_satisfied fail failed",
    "unevidenced": "no_evidence not_evidenced untested",
    "promise": "promised promises",
    "preserve": "preserved preserves preservation",
    "python": "py python3",
    "javascript": "js node nodejs",
    "typescript": "ts",
    "shell": "sh bash",
    "go": "golang",
}
_NOTHING = ("", "n_a", "na", "none", "null", "unknown", "unchanged")
_PLACE = re.compile(r"(.{1,500}?)(?::L?|#L|,? \(?lines? )(\d{1,9})(?:[-–:]L?\d+)*\)?")
_LONGEST_TITLE = 120


def word(text: str) -> str:
    """`Needs Changes`, `needsChanges` and `**needs-changes**` are all `needs_changes`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def names_for(field: str) -> list[str]:
    return [field, *_OTHER_NAMES.get(field, "").split()]


def by_field(said: dict[str, Any], fields: Collection[str]) -> dict[str, Any]:
    """Under the names of the fields, where a key stands for one. No value replaces another."""
    found: dict[str, Any] = {}
    for key, value in said.items():
        if found.get(name := word(key)) is None:
            found[name] = value
        elif value not in (None, found[name]):
            raise ValueError(f"`{name}` is given twice")
    for field in fields:
        for other in (name for name in _OTHER_NAMES.get(field, "").split() if name in found and name not in fields):
            if found.get(field) is None:
                found[field] = found.pop(other)
    return found


def holds_finding(value: Any, key: str = "") -> bool:
    if isinstance(value, list):
        is_named = re.search(r"finding|issue|bug|defect|problem|vulnerabilit|^p[0-3]$|critical|blocker", word(key))
        return bool(value and is_named) or any(map(holds_finding, value))
    if not isinstance(value, dict):
        return False
    keys = set(map(word, value))
    is_one = keys & {"severity", "priority", "quote"} and keys & {"title", "description", "message", "summary", "issue"}
    return bool(is_one) or any(holds_finding(item, name) for name, item in value.items())


def with_place(said: dict[str, Any]) -> dict[str, Any]:
    """`file` may hold the line too."""
    file, line = said.get("file"), said.get("line")
    if isinstance(file, dict):
        inner = by_field(file, ("file", "line"))
        file, line = inner.get("file"), line or inner.get("line")
    if isinstance(file, str) and (place := _PLACE.fullmatch(file := file.strip().strip("`"))):
        file, line = place[1], line or place[2]
    return said | {"file": file, "line": line}


def as_finding(said: dict[str, Any], fields: Collection[str]) -> dict[str, Any]:
    """What it says under names of its own goes into the description."""
    texts = [prose(said.get("description"))]
    texts += [f"{key}: {prose(value)}" for key, value in said.items() if key not in (*fields, "id") and prose(value)]
    description = "\n".join(filter(None, texts))
    title = said.get("title") or prose(said.get("description")).strip().partition("\n")[0][:_LONGEST_TITLE]
    if isinstance(quote := said.get("quote"), str) and re.fullmatch(r"`[^`\n]+`", quote):
        quote = quote[1:-1]
    # 5 is the least that can keep a change from passing.
    confidence = 5 if said.get("confidence") is None else said["confidence"]
    return with_place(said) | {"title": title, "description": description, "quote": quote, "confidence": confidence}


def as_ruling(said: dict[str, Any]) -> dict[str, Any]:
    """Evidence in words is a reason, and no quote."""
    evidence = listed(said.get("evidence") or [])
    evidence = evidence if isinstance(evidence, list) else [evidence]
    reasons = [prose(said.get("reason")), *(each for each in evidence if isinstance(each, str))]
    quotes = [each for each in evidence if not isinstance(each, str)]
    return said | {"reason": "\n".join(filter(None, reasons)), "evidence": quotes}


def choice(value: Any, choices: Collection[object]) -> Any:
    if not choices or not isinstance(value, str) or value in choices:
        return value
    names = {name: each for each in choices for name in (word(str(each)), *_CHOICES.get(str(each), "").split())}
    return names.get(word(value), value)


def prose(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(prose, value))
    if isinstance(value, dict):
        return "\n".join(f"{key}: {prose(item)}" for key, item in value.items())
    return "" if value is None else str(value)


def listed(value: Any) -> Any:
    """One entry alone, entries under their ids, or the list as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError):
            return shallow(lambda: json.loads(value, object_pairs_hook=keeping_repeats))
    if not value or not isinstance(value, dict):
        return value
    if all(isinstance(entry, dict) for entry in value.values()):
        return [{"id": name} | entry for name, entry in value.items()]
    return [value]


def keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets the last of two equal keys win. Here the other is kept, with a space, for `by_field` to find."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key if found.get(key, value) == value else f"{key} "] = value
    return found


def first_number(value: Any) -> int | None:
    """Of `12`, `"12-14"`, `"L12"`, `[12, 14]` or `{"start": 12}`."""
    if type(value) is int:
        return value
    if isinstance(value, dict):
        value = value.get("start", list(value.values()))
    found = re.search(r"\d{1,9}", prose(value))
    return int(found[0]) if found else None


def is_nothing(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and word(value) in _NOTHING)


def _severity(value: Any) -> Any:
    """The gravest that it names. A bare number could count in either direction."""
    words = set(word(prose(value)).split("_")) - {"severity", "priority", "very", "to", "or"}
    if is_nothing(value):
        return None
    named = [(level, words & set(names.split())) for level, names in _SEVERITIES.items()]
    is_clear = words <= set().union(*(found for _, found in named)) or re.match(r"(?i)\W*p[0-3]\b", prose(value))
    return next((level for level, found in named if found and is_clear), value)


def _confidence(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value)
    if not (said := re.fullmatch(r"\s*(\d{1,3}(?:\.\d+)?)\s*(?:(%)|(?:/|out of)\s*([1-9]\d{0,2}))?\s*", str(value))):
        return _CONFIDENCES.get(word(prose(value)), value)
    number = float(said[1])
    is_share = "." in said[1] and number <= 1
    whole = 100 if said[2] else int(said[3]) if said[3] else 1 if is_share else 100 if number >= 20 else 10
    return max(1, math.ceil(round(10 * number / whole, 6)))


def _quote(value: Any) -> Any:
    text = prose(value) if isinstance(value, list) else value
    return re.sub(r"(?s)\A```\w*\n(.+?)\n```\Z", r"\1", text) if isinstance(text, str) else text


def _one_quote(value: Any) -> Any:
    value = value[0] if value and isinstance(value, list) else value
    return None if is_nothing(value) or (isinstance(value, dict) and all(map(is_nothing, value.values()))) else value


def _rule(value: Any) -> Any:
    value = _one_quote(value)
    return value if value is None or isinstance(value, dict) else {"quote": prose(value)}


def _questions(value: Any) -> list[str]:
    return [prose(each) for each in (value if isinstance(value, list) else [value]) if not is_nothing(each)]


def numbered(value: Any, form: str, prefixes: str) -> Any:
    found = re.fullmatch(rf"(?i)\W{{0,9}}(?:{prefixes})?[\W_]*(\d{{1,9}})\W*", str(value))
    return form.format(int(found[1])) if found else value


def _each(names: str, tidy: Callable[[Any], Any]) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    return ((name, tidy) for name in names.split())


BY_NAME: dict[str, Callable[[Any], Any]] = dict(
    [
        ("severity", _severity),
        ("confidence", _confidence),
        ("quote", _quote),
        ("rule", _rule),
        ("follow_ups", _questions),
        ("check", lambda value: value if isinstance(value, dict) else {"answer": value}),
        ("design", lambda value: value if isinstance(value, dict) else {"alternative": value}),
        ("prototype", lambda value: value if isinstance(value, dict) else {"result": value}),
        *_each("alternative difference cost result", prose),
        ("untried", lambda value: prose(value) if value else None),
        *_each("line finding", first_number),
        *_each("code test", _one_quote),
        *_each("title description suggestion reason fix summary criterion kind run same_as id change answer", prose),
        *_each("findings rulings criteria claims proofs edits threads entries", listed),
        *_each(
            "language proof_holds worked_on_base break_asked_for promise_fails failed_last_round",
            lambda value: None if is_nothing(value) else value,
        ),
    ]
)
"""How the value of each field is read, whichever record has it."""
