"""The report as SARIF 2.1.0, for code scanning."""

import re
from collections import Counter
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from rebut.core.anchor import squeeze
from rebut.core.finding import Finding
from rebut.core.plain import digest, plain
from rebut.core.report import Report
from rebut.core.text import inert
from rebut.report import claims, level, outline, rules
from rebut.report.markdown import finding_markdown

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"P1": "error", "P2": "warning", "P3": "note"}


def sarif(report: Report) -> dict[str, Any]:
    """Only open findings are results. GitHub ignores a suppression, and closes an alert when its result is gone."""
    shown = [f for f in report.findings if f.is_open and f.shelf != "appendix"]
    set_aside = [_set_aside(f) for f in report.findings if f.status in ("waived", "deferred")]
    marks = _fingerprints(report.findings)
    ids = sorted({_rule(finding) for finding in shown})
    driver = {"name": "rebut", "version": version("rebut")}
    tool = {"driver": driver | {"rules": [{"id": rule, "shortDescription": {"text": rule}} for rule in ids]}}
    # No results from a review that did not finish must not read as a clean scan.
    finished = report.verdict in ("pass", "block") and report.target.evidence == "complete"
    notices = [*outline.reasons(report), *outline.not_checked(report)]
    invocation = {
        "executionSuccessful": finished,
        "toolExecutionNotifications": [
            {"level": "note" if finished else "error", "message": {"text": _text(str(notice))}} for notice in notices
        ],
    }
    facts = {"verdict": report.verdict, "review": report.review, "round": report.round, "head": report.target.head}
    shown_by_runs = {
        "level": report.level,
        "summary": str(outline.headline(report)),
        "shortfall": next(map(str, level.shortfall(report)), None),
        "claims": [claims.in_short(claim) for claim in report.claims],
        "checks": list(map(plain, report.checks)),
        "designs": list(map(plain, report.designs)),
        "testsPassed": report.tests_passed,
    }
    run = {
        "tool": tool,
        "invocations": [invocation],
        "results": [_result(report, finding, marks[finding.id]) for finding in sorted(shown, key=Finding.order)],
        "properties": facts
        | shown_by_runs
        | {
            "projectRules": list(map(plain, report.rules)),
            "lessIndependent": report.less_independent,
            "setAside": set_aside,
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _fingerprints(findings: list[Finding]) -> dict[str, str]:
    """By the code, not by its line, id or description: a job that has lost the store must still know its alerts.

    Those that are left out count too, or the next with the same code would take over their alerts.
    """
    seen: Counter[str] = Counter()
    marks = {}
    for finding in sorted(findings, key=lambda finding: (len(finding.id), finding.id)):
        key = digest(
            finding.file, finding.history.within, squeeze(finding.quote) if finding.anchored else str(finding.title)
        )
        seen[key] += 1
        marks[finding.id] = f"{key}:{seen[key]}"
    return marks


def _rule(finding: Finding) -> str:
    asker, _, name = finding.sources[0].partition("/")
    return f"probe/{name}" if asker == "probe" else "project-rule" if finding.rule else "review"


def _result(report: Report, finding: Finding, fingerprint: str) -> dict[str, Any]:
    standing = outline.standing(finding)
    rule = f"{rules.LABEL}: {rules.broken(finding)}\n\n" if finding.rule else ""
    text = f"{finding.title}\n\n{finding.description}\n\n{rule}{finding.id} {finding.severity}: {standing}"
    facts = ("id", "severity", "status", "confidence", "proven", "sources")
    cited = {"rule": plain(finding.rule)} if finding.rule else {}
    return {
        "ruleId": _rule(finding),
        "level": _LEVELS[finding.severity],
        "message": {"text": _text(text), "markdown": _braces(finding_markdown(finding, known=report.claims))},
        "locations": [{"physicalLocation": _place(report, finding)}],
        "partialFingerprints": {"rebut/v1": fingerprint, "primaryLocationLineHash": fingerprint},
        "properties": {name: getattr(finding, name) for name in facts} | cited,
    }


def _set_aside(finding: Finding) -> dict[str, Any]:
    why = finding.ruling.reason if finding.ruling else finding.status
    facts = {name: getattr(finding, name) for name in ("id", "severity", "status", "file", "line")}
    return facts | {"title": inert(str(finding.title)), "justification": inert(str(why))}


def _place(report: Report, finding: Finding) -> dict[str, Any]:
    """Code scanning refuses a result with no file, so one that has no place is put on the change's first file."""
    changed = [entry.path for entry in report.coverage]
    path = finding.file if finding.anchored or finding.file in changed else next(iter(changed), ".")
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(path or ".", errors="surrogateescape")}}
    if finding.anchored and finding.side == "head" and finding.line:
        place["region"] = {"startLine": finding.line}
    return place


def _text(text: str) -> str:
    # In a message, brackets make a link.
    return _braces(re.sub(r"[\[\]]", r"\\\g<0>", inert(text)) if "](" in text else inert(text))


def _braces(text: str) -> str:
    # `{0}` is a placeholder there.
    return re.sub(r"\{\d+\}", r"{\g<0>}", text)
