"""The short hand-off for other agents."""

import re
from collections import Counter
from typing import Any

import yaml

from rebut.core.plain import plain
from rebut.core.report import Call, Report
from rebut.core.routing import unanswered
from rebut.core.text import inert, one_line
from rebut.core.verdict import blockers, doubts
from rebut.messages import Message
from rebut.report import claims, level, outline

_RESET = re.compile(
    r"(?i)\b(?:resets?|try again|retry[- ]after|retry in)\b.*?(?=[.;](?:\s|$)|$)|[^，。；]*(?:重置|恢复)"
)


def handoff(report: Report) -> dict[str, Any]:
    calls, still_open = report.calls, [finding for finding in report.findings if finding.is_open]
    quota = [call for call in calls if call.outcome == "quota"]
    hints = filter(None, map(_reset, quota))
    fallbacks = [{"from": f.provider, "to": f.stand_in, "role": f.role, "why": f.why} for f in report.fallbacks]
    degraded = [
        *(
            f"{call.provider}/{call.role} gave no answer: {call.outcome}"
            for call in unanswered(calls, report.fallbacks)
        ),
        *[f"The evidence is {report.target.evidence}."] * (report.target.evidence != "complete"),
        *["No model reviewed this."] * (not report.reviewers),
        *["A fallback answered."] * bool(fallbacks),
        *[outline.LESS_INDEPENDENT] * report.less_independent,
    ]
    return {
        "status": report.verdict,
        "level": report.level,
        "state": report.state,
        "headline": " ".join(map(str, report.reasons)),
        "summary": outline.headline(report),
        "shortfall": next(iter(level.shortfall(report)), None),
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
        "claims": [claims.in_short(claim) for claim in report.claims],
        **({"checks": [plain(check) for check in report.checks]} if report.checks else {}),
        **({"designs": [plain(design) for design in report.designs]} if report.designs else {}),
        "tests_passed": report.tests_passed,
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
_Dumper.add_representer(Message, lambda dumper, message: dumper.represent_str(str(message)))


def _reset(call: Call) -> str | None:
    """From the message, where the channel found no time that it knows."""
    return call.reset or ((said := _RESET.search(str(call.detail or ""))) and said[0].strip()) or None
