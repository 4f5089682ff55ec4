"""Try a model's ast-grep rule on the faulty code, the fixed code and the rest of the project."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import yaml

from rebut.core import secrets
from rebut.git.view import View
from rebut.learn.cases import Case, Place
from rebut.messages import Message
from rebut.probes.ast_rules import Rule, RuleError, parse_rules

MOST_OTHER_MATCHES = 10


class Checked(NamedTuple):
    name: str
    source: dict[str, object]
    others: list[str]
    """Where it matches in the project today, as `path:line`."""

    def text(self, name: str) -> str:
        return yaml.safe_dump(self.source | {"id": name}, sort_keys=False, allow_unicode=True, width=120)


def checked(text: str, message: str, cases: Sequence[Case], project: View) -> Checked:
    """Raises `RuleError`. `message` is for a rule that has none."""
    if secrets.MASK in project.mask(text):
        raise RuleError(Message("learn.rule-secret"))
    rules = parse_rules(re.sub(r"(?s)\A```\w*\n(.*)\n```\Z", r"\1", text.strip()))
    if len(rules) != 1:
        raise RuleError(Message("learn.rule-not-one"))
    rule, pairs = rules[0], [(case.faulty, case.fixed) for case in cases if case.faulty and case.fixed]
    if not any(_hits(rule, faulty) for faulty, _ in pairs):
        faulty = pairs[0][0]
        if not rule.covers(faulty.path):
            raise RuleError(Message("learn.rule-other-files", file=faulty.path))
        raise RuleError(Message("learn.rule-misses", place=_named(faulty)))
    if still := [fixed for _, fixed in pairs if _hits(rule, fixed)]:
        raise RuleError(Message("learn.rule-matches-fix", place=_named(still[0])))
    others: list[str] = []
    for path in filter(rule.covers, project.paths):
        others += dict.fromkeys(f"{path}:{match.lines.start}" for match in rule.matches(path, project.tree.text(path)))
        if len(others) > MOST_OTHER_MATCHES:
            raise RuleError(Message("learn.rule-too-broad", most=MOST_OTHER_MATCHES, places=others[:3]))
    by_findings = "error" if any(case.finding.severity == "P1" for case in cases) else "warning"
    level = rule.level if rule.level in ("error", "warning") else by_findings
    source = rule.source | {"severity": level, "message": rule.source.get("message") or message}
    return Checked("-".join(re.findall(r"[a-z0-9]+", rule.id.lower()))[:60] or "rule", source, others)


def _hits(rule: Rule, place: Place) -> bool:
    matches = rule.matches(place.path, place.view.tree.text(place.path))
    return any(match.lines.start < place.lines.stop and place.lines.start < match.lines.stop for match in matches)


def _named(place: Place) -> str:
    return f"{place.path}:{place.lines.start}"
