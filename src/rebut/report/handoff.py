"""The short hand-off for other agents."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import yaml

from rebut.core.plain import plain
from rebut.core.report import Call, Report
from rebut.core.text import inert, one_line
from rebut.core.verdict import blockers, doubts
from rebut.report import outline

_RESET = re.compile(
    r"(?i)\b(?:resets?|try again|retry[- ]after|retry in)\b.*?(?=[.;](?:\s|$)|$)|[^，。；]*(?:重置|恢复)"
)
_FINE = ("ok", "waiting")


def handoff(report: Report) -> dict[str, Any]:
    calls, still_open = report.calls, [finding for finding in report.findings if finding.is_open]
    quota = [call for call in calls if call.outcome == "quota"]
    hints = (hint[0].strip() for call in quota if (hint := _RESET.search(call.detail or "")))
    fallbacks, unanswered = _failures(calls, report.mode == "dual")
    degraded = [
        *(f"{call.provider}/{call.role} gave no answer: {call.outcome}" for call in unanswered),
        *[f"The evidence is {report.target.evidence}."] * (report.target.evidence != "complete"),
        *["No model reviewed this."] * (not report.reviewers),
        *["A fallback answered."] * bool(fallbacks),
        *[outline.LESS_INDEPENDENT] * report.less_independent,
    ]
    return {
        "status": report.verdict,
        "state": report.state,
        "headline": " ".join(report.reasons),
        "review": report.review,
        "tree": report.target.head,
        "channels_used": list(dict.fromkeys(call.provider for call in calls if call.outcome == "ok")),
        "fallbacks": fallbacks,
        "truncated": any(call.outcome == "cut_off" for call in calls),
        "quota": {"exhausted": sorted({call.provider for call in quota}), "reset_hint": next(hints, None)},
        "degraded": bool(degraded),
        "degraded_because": degraded,
        "rounds": report.round,
        "scores": [each.health_score for each in report.rounds],
        "breaker": report.breaker,
        "counts": {
            "open": {level: sum(f.severity == level for f in still_open) for level in ("P1", "P2", "P3")},
            **dict(sorted(Counter(finding.status for finding in report.findings).items())),
        },
        "blockers": [
            {"id": f.id, "severity": f.severity, "status": f.status, "place": outline.place(f), "title": f.title}
            for f in (*blockers(report.findings, report.fail_on), *doubts(report.findings, report.fail_on))
        ],
        "waivers": [plain(waiver) for waiver in report.waivers],
        "warnings": report.warnings,
        "next": [plain(step) for step in report.next],
    }


def to_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


class _Dumper(yaml.SafeDumper):
    """A text stays on one line, so that none of it can pass for a key or for a command to a CI runner."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        text = inert(data)
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if text != one_line(text) else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def _failures(calls: Sequence[Call], dual: bool) -> tuple[list[dict[str, str]], list[Call]]:
    """The seats that another provider took over after a failure, and the failures that nobody made up for."""
    fallbacks, unanswered = {}, {}
    for index, call in enumerate(calls):
        if call.outcome in _FINE:
            continue
        seat = call.provider, call.role, call.stage
        later = (c for c in calls[index + 1 :] if (c.role, c.stage, c.outcome) == (call.role, call.stage, "ok"))
        # The other side of a double-blind review has a seat of its own, and stands in for nobody.
        beside = dual and call.stage == "review"
        if (answer := next((c for c in later if c.provider == call.provider or not beside), None)) is None:
            unanswered[seat] = call
        elif answer.provider != call.provider:
            fallbacks[seat] = {"from": call.provider, "to": answer.provider, "role": call.role, "why": call.outcome}
    return list(fallbacks.values()), list(unanswered.values())
