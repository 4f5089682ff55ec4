"""Decide which of a model's entries are proposed, and which of their rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rebut.core.text import visible
from rebut.git.view import View
from rebut.learn.cases import Case, Kind, kind_of
from rebut.learn.notes import Notes, as_prose
from rebut.learn.rule_check import Checked, checked
from rebut.llm.replies import Lesson
from rebut.messages import Message, Text
from rebut.probes.ast_rules import RuleError

MOST_ENTRIES, LONGEST_ENTRY = 8, 600


@dataclass(frozen=True)
class Entry:
    kind: Kind
    where: str
    text: str
    cases: list[Case]
    draft: str = ""
    """The rule as the model wrote it."""
    rule: Checked | None = None
    fault: Text | None = None
    """Why the draft is no rule."""

    @property
    def ids(self) -> list[str]:
        return [case.finding.id for case in self.cases]

    @property
    def can_have_rule(self) -> bool:
        return self.kind == "trap" and any(case.faulty and case.fixed for case in self.cases)


def admitted(
    lessons: Sequence[Lesson], cases: Mapping[str, Case], notes: Notes, project: View
) -> tuple[list[Entry], list[Text]]:
    """The entries, and why each of the others is left out."""
    entries, left_out = list[Entry](), list[Text]()
    for lesson in lessons:
        cited = [cases[name] for name in dict.fromkeys(lesson.cites) if name in cases]
        where = lesson.where.strip() or next((f"`{case.finding.file}`" for case in cited if case.finding.file), "`*`")
        entry = Entry(lesson.kind, as_prose(project.mask(where)), as_prose(project.mask(lesson.text)), cited)
        if why := _objection(lesson, entry, notes):
            left_out.append(Message("learn.left-out", start=entry.text[:60], why=why))
        elif len(entries) == MOST_ENTRIES:
            left_out.append(Message("learn.left-out", start=entry.text[:60], why=Message("learn.too-many")))
        else:
            entries.append(with_rule(entry, lesson.ast_grep or "", project))
            notes = replace(notes, text=f"{notes.text}\n{entry.text}")
    return entries, left_out


def with_rule(entry: Entry, draft: str, project: View) -> Entry:
    if not draft.strip():
        return entry
    entry = replace(entry, draft=visible(draft))
    if not entry.can_have_rule:
        return replace(entry, fault=Message("learn.rule-no-fix"))
    try:
        return replace(entry, rule=checked(entry.draft, entry.text, entry.cases, project), fault=None)
    except RuleError as error:
        return replace(entry, fault=error.text)


def _objection(lesson: Lesson, entry: Entry, notes: Notes) -> Text | None:
    if notes.has_text(entry.text):
        return Message("learn.known")
    if not entry.cases or set(lesson.cites) - set(entry.ids):
        return Message("learn.uncited")
    if unfit := [case.finding.id for case in entry.cases if kind_of(case.finding) != entry.kind]:
        return Message("learn.no-defect" if entry.kind == "trap" else "learn.not-intended", id=unfit[0])
    if not entry.text or len(entry.text) + len(entry.where) > LONGEST_ENTRY:
        return Message("learn.bad-length", most=LONGEST_ENTRY)
    return None
