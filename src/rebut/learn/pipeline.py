"""Ask a model what the findings teach, check its answer, and save the patch. Nothing here writes to the work tree."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from rebut.advice.views import current_work, views_of
from rebut.core.errors import UserError
from rebut.core.paths import SYNTAX_RULES
from rebut.core.plain import digest
from rebut.core.progress import Progress
from rebut.core.report import SCHEMA, Call, Usage
from rebut.core.verdict import Gap, Step
from rebut.git.command import GitError, nul_joined
from rebut.learn.cases import Case, case_of, teaching
from rebut.learn.entries import Entry, admitted, with_rule
from rebut.learn.notes import Notes, entry_line, read_notes
from rebut.learn.patch import appending
from rebut.llm.client import ModelClient
from rebut.llm.replies import LearnReply, Lesson
from rebut.messages import Locale, Message, Text
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.review.work import Work, client_for
from rebut.roles.prompts import Material, frame
from rebut.store.files import write_whole

_ROOM_FOR_FINDINGS, _ROOM_FOR_NOTES = 60_000, 20_000


@dataclass
class Proposed:
    kind: str
    where: str
    text: str
    findings: list[str]
    rule: str | None = None
    """The path of its rule."""
    other_matches: list[str] = field(default_factory=list)


@dataclass
class Proposal:
    schema: int = SCHEMA
    status: Literal["done", "waiting", "inconclusive"] = "done"
    reasons: list[Text] = field(default_factory=list)
    entries: list[Proposed] = field(default_factory=list)
    left_out: list[Text] = field(default_factory=list)
    patch: str | None = None
    patch_file: str | None = None
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    next: list[Step] = field(default_factory=list)


def learn(ws: Workspace, options: Options, progress: Progress) -> Proposal:
    ws.repo.require_git()
    notes, findings = read_notes(ws.repo), teaching(ws)
    if not findings:
        return Proposal(reasons=[Message("learn.no-findings")])
    work, current = current_work(ws, options, progress)
    shown = (each for each in findings if work.change.head.shows(each.file or "") and not notes.has_finding(each))
    cases, room, unread = dict[str, Case](), _ROOM_FOR_FINDINGS, 0
    for finding in shown:
        if room > 0:
            cases[finding.id] = case_of(work, finding)
            room -= len(cases[finding.id].account())
        else:
            unread += 1
    if not cases:
        return Proposal(reasons=[Message("learn.all-known", file=notes.path)])
    with client_for(work, options, current) as models:
        entries, left_out, gaps = _entries(work, models, cases, notes)
    asked = views_of(models, gaps, "learn")
    proposal = Proposal(SCHEMA, asked.status, asked.reasons, calls=asked.calls, usage=asked.usage, next=asked.next)
    if gaps:
        return proposal
    proposal.left_out = [*left_out, *[Message("learn.unread", n=unread)] * bool(unread)]
    if not entries:
        return replace(proposal, reasons=[Message("learn.no-entries", n=len(cases))])
    return _with_patch(ws, proposal, entries, notes, models.lang)


def _entries(
    work: Work, models: ModelClient, cases: dict[str, Case], notes: Notes
) -> tuple[list[Entry], list[Text], list[Gap]]:
    project, mask = work.change.head, work.ws.mask
    known = mask(notes.text)[-_ROOM_FOR_NOTES:] if project.shows(notes.path) else ""
    written = Material("notes", "The end of TECH.md, as it is now:", known)
    lessons, gap = _ask(models, [written, _records(models, list(cases.values()))])
    if gap:
        return [], [], [gap]
    entries, left_out = admitted(lessons, cases, notes, project)
    if failed := [entry for entry in entries if entry.fault and entry.can_have_rule]:
        told = "\n\n".join(f"cites: {e.ids}\ntext: {e.text}\nrule:\n{e.draft}\nIt failed: {e.fault}" for e in failed)
        behind = {case.finding.id: case for entry in failed for case in entry.cases}
        materials = [_records(models, list(behind.values())), Material("failed", frame("learn-repair"), mask(told))]
        lessons, gap = _ask(models, materials)
        if gap and gap.waiting:
            return [], [], [gap]
        left_out += [gap.reason] if gap else []
        entries = [_repaired(entry, lessons, work) if entry in failed else entry for entry in entries]
    left_out += [Message("learn.rule-dropped", ids=entry.ids, why=entry.fault) for entry in entries if entry.fault]
    return entries, left_out, []


def _records(models: ModelClient, cases: Sequence[Case]) -> Material:
    text = "\n\n".join(case.account() for case in cases)
    return Material("records", "Findings from this project's reviews:", models.ws.mask(text))


def _ask(models: ModelClient, materials: Sequence[Material]) -> tuple[list[Lesson], Gap | None]:
    answer = models.ask_one(
        models.require("learner")[0], lambda by: models.question(by, "learn", materials), LearnReply
    )
    models.retire_invalid()
    return (answer.value.entries, None) if answer.value and answer.outcome == "ok" else ([], models.gap(answer))


def _repaired(entry: Entry, lessons: Sequence[Lesson], work: Work) -> Entry:
    for lesson in lessons:
        if not entry.rule and set(lesson.cites) & set(entry.ids):
            entry = with_rule(entry, lesson.ast_grep or "", work.change.head)
    return entry


def _with_patch(ws: Workspace, proposal: Proposal, entries: Sequence[Entry], notes: Notes, lang: Locale) -> Proposal:
    lines, rules, proposed = [], dict[str, str](), []
    for entry in entries:
        lines.append(entry_line(entry.kind, entry.where, entry.text, [case.finding for case in entry.cases], lang))
        proposed.append(Proposed(entry.kind, entry.where, entry.text, entry.ids))
        if rule := entry.rule:
            for name in (rule.name + f"-{n}" * (n > 1) for n in count(1)):
                if (path := f"{SYNTAX_RULES}{name}.yml") not in rules and not os.path.lexists(ws.repo.root / path):
                    break
            rules[path], proposed[-1].rule, proposed[-1].other_matches = rule.text(name), path, rule.others
    patch = appending(notes.path, notes.data, notes.addition(list(map(ws.mask, lines)), lang), ws.mask)
    patch += b"".join(appending(path, None, text.split("\n")[:-1], ws.mask) for path, text in rules.items())
    try:
        ws.repo.git.run("apply", "--check", "--whitespace=nowarn", stdin=patch)
    except GitError as error:
        raise UserError(Message("learn.cannot-apply", detail=error.detail)) from None
    text = patch.decode(errors="replace")
    file = ws.repo.folder / "patches" / f"learn-{digest(text)[:8]}.patch"
    write_whole(file, patch)
    done = Message("learn.proposes", entries=len(entries), rules=len(rules), file=notes.path)
    steps = _steps(ws, str(file), [notes.path, *rules], crlf=b"\r\n" in patch)
    return replace(proposal, reasons=[done], entries=proposed, patch=text, patch_file=str(file), next=steps)


def _steps(ws: Workspace, patch: str, files: list[str], *, crlf: bool) -> list[Step]:
    repo = ws.repo
    # In a subfolder, `git apply` passes over the files outside it in silence.
    git = ["git"] if repo.cwd.resolve() == repo.root.resolve() else ["git", "-C", str(repo.root)]
    apply = [*git, "apply", *["--whitespace=nowarn"] * crlf, patch]
    steps = [Step(shlex.join(apply), Message("learn.step-apply"), "person")]
    if ignored := repo.git.fields("check-ignore", "-z", "--stdin", stdin=nul_joined(files), ok=(0, 1)):
        steps.append(Step(shlex.join([*git, "add", "-f", *ignored]), Message("learn.step-add"), "person"))
    return steps
