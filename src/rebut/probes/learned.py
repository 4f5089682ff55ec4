"""Code that matches one of the project's own ast-grep rules. It is loaded only where there are some."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rebut.core import secrets
from rebut.core.anchor import unformatted
from rebut.core.errors import UserError
from rebut.core.paths import is_syntax_rule
from rebut.core.plain import digest
from rebut.core.signal import Signal
from rebut.core.text import text_of
from rebut.core.verdict import Gap
from rebut.git.tree import Tree, split_lines
from rebut.languages.context import ProbeContext
from rebut.messages import Message
from rebut.probes.ast_rules import SEVERITIES, Match, Rule, RuleError, parse_rules
from rebut.probes.probe import Probe


class Outcome(NamedTuple):
    signals: list[Signal]
    gaps: list[Gap]
    """One for each rule file that cannot be used."""


def outcome(context: ProbeContext) -> Outcome:
    """The base's rules hold whatever the change does to them. Those that it adds or edits hold too."""
    head, signals, gaps = context.diff.head, list[Signal](), []
    files = {
        (path, tree.oid(path)): tree for tree in context.rule_trees for path in filter(is_syntax_rule, tree.entries)
    }
    for (path, blob), tree in files.items():
        try:
            for rule in rules_in(tree, path):
                signals += [_signal(rule, path, *found) for found in _introduced(context, rule)]
        except UserError as error:
            # The change that mends or removes a broken file has to be able to pass.
            if head.oid(path) == blob:
                broken = Message("learned-rule.broken", file=path, cause=error.text)
                gaps.append(Gap(broken.altered(secrets.mask), []))
    distinct: dict[tuple[str, str], Signal] = {}
    for signal in sorted(signals, key=lambda signal: (signal.severity is None, signal.severity)):
        distinct.setdefault((signal.file, signal.subject), signal)
    return Outcome(list(distinct.values()), gaps)


def rules_in(tree: Tree, path: str) -> list[Rule]:
    if (data := tree.raw(path)) is None:
        raise RuleError(Message("learned-rule.no-file"))
    return [rule for rule in parse_rules(text_of(data, path)) if rule.level != "off"]


def _introduced(context: ProbeContext, rule: Rule) -> Iterator[tuple[str, int, Match]]:
    """Each match with its first added line. One that the base had is silent, also if it moved or was reformatted."""
    diff = context.diff
    before = {file.path: rule.matches(file.old_path, diff.base.text(file.old_path)) for file in context.files}
    gone = Counter(
        unformatted(match.text)
        for path, matches in before.items()
        for match in matches
        if not diff.removed(path).isdisjoint(match.lines)
    )
    for file in (file for file in context.files if rule.covers(file.path)):
        added, removed = diff.added(file.path), diff.removed(file.path)
        text = diff.head.text(file.path)
        old_lines, new_lines = split_lines(diff.base.text(file.old_path) or ""), split_lines(text or "")
        old_kept = (n for n in range(1, len(old_lines) + 1) if n not in removed)
        moved_to = dict(zip(old_kept, (n for n in range(1, len(new_lines) + 1) if n not in added), strict=False))
        old_starts = {moved_to.get(match.lines.start) for match in before[file.path]}
        for match in rule.matches(file.path, text):
            if not (own := added.intersection(match.lines)) or match.lines.start in old_starts:
                continue
            if gone[unformatted(match.text)]:
                gone[unformatted(match.text)] -= 1
            else:
                yield file.path, min(own), match


def _signal(rule: Rule, source: str, path: str, line: int, match: Match) -> Signal:
    severity = SEVERITIES[rule.level]
    return Signal(
        " ".join(match.message.split()) or Message("learned-rule.title", id=rule.id),
        Message("learned-rule.matches", id=rule.id, file=source),
        severity,
        9 if severity == "P1" else 8,
        path,
        line,
        digest(rule.id, unformatted(match.text))[:12],
        rule.source.get("note", "").strip(),
    )


PROBE = Probe("learned-rule", (), lambda context: context.shared(outcome).signals)
