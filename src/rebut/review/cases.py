"""Put findings before a model, in groups: each with its code, its proof and the nearest part of the change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rebut.core.finding import Finding, add_once
from rebut.core.proof import Proof
from rebut.core.run import Run
from rebut.core.text import to_json
from rebut.git.change import Change, Part
from rebut.git.packet import numbered
from rebut.llm.ask import Answer
from rebut.llm.client import ModelClient
from rebut.llm.fallback import Question
from rebut.llm.parse import R
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text
from rebut.report.data import finding_data
from rebut.report.outline import runs_of
from rebut.review import standards
from rebut.review.brief import Brief
from rebut.review.context import ReviewContext, StageResult
from rebut.review.work import Work
from rebut.roles.prompts import Material, frame

GROUP = 12
_AROUND = 15
_OUTPUT_CHARS = 2_500
_RULE_GONE = "The maintainers have since removed this rule. That fixes a mere breach of it: quote the rule."
_MERGED = "These were taken for the same defect. If only one of them holds, it is partial, not rejected or fixed."


def ask_about(
    context: ReviewContext,
    so_far: StageResult,
    reviewer: Reviewer,
    stage: str,
    findings: Sequence[Finding],
    more: Callable[[list[Finding]], list[Material]],
    kind: type[R],
    repair: int = 0,
) -> list[tuple[list[Finding], Answer[R]]]:
    """Each group with its answer. One that the model refuses as too long is asked in halves."""
    brief, models, groups, answers = context.brief(so_far), context.models, _grouped(findings), []

    def asked(group: list[Finding], label: Text, who: Reviewer) -> Question:
        label = Message("review.label-repair", label=label, n=repair) if repair else label
        return question(models, brief, who, stage, group, more(group), label, context.sent)

    while groups:
        given = models.ask_each([(reviewer, partial(asked, *group)) for group in groups], kind)
        pairs, groups = zip(groups, given, strict=True), []
        for (group, label), answer in pairs:
            if answer.outcome == "too_long" and (half := len(group) // 2):
                for n, some in enumerate((group[:half], group[half:]), 1):
                    groups.append((some, Message("review.label-part", label=label, n=n, total=2)))
            else:
                answers.append((group, answer))
    return answers


def _grouped(findings: Sequence[Finding]) -> list[tuple[list[Finding], Text]]:
    """Each group with the label under which its progress is shown."""
    ordered = sorted(findings, key=lambda finding: (finding.file or "", finding.id))
    groups = [ordered[start : start + GROUP] for start in range(0, len(ordered), GROUP)]
    return [
        (group, Message("review.label-group", n=n, total=len(groups)) if len(groups) > 1 else "")
        for n, group in enumerate(groups, 1)
    ]


def question(
    models: ModelClient,
    brief: Brief,
    reviewer: Reviewer,
    stage: str,
    group: Sequence[Finding],
    more: Sequence[Material] = (),
    label: Text = "",
    change: Change | None = None,
) -> Question:
    """`change` is what is shown of the work; by default, all."""
    work, change = brief.work, change or brief.work.change
    cases = to_json([_case(work, finding) for finding in group], indent=1)
    code = _code(work, group)
    taken = len(cases) + len(code) + sum(len(material.text) for material in more)
    room = max(1_000, brief.room_for_change(reviewer.provider.max_prompt_chars) - taken)
    rules = _rules(work, stage, group, change, room)
    room = max(1_000, room - rules.size)
    materials = [
        *brief.background(),
        *rules.materials,
        *brief.the_change(change, _nearest(change, group, room), reviewer, room),
        Material("code", "The code at each finding, as it now is:", code),
        Material("findings", "The findings:", cases if group else ""),
        *more,
    ]
    remarks = work.runner.script_notes if work.runner and stage == "prove" else []
    later = [frame("verify-later")] if stage == "verify" and change.base is not work.change.base else []
    later += [frame("verify-scripts")] * (stage == "verify" and any(work.runner or f.proof for f in group))
    asked = models.question(reviewer, stage, materials, label, [*rules.remarks, *remarks, *later])
    return replace(asked, request=replace(asked.request, findings=[finding_data(finding) for finding in group]))


def _rules(work: Work, stage: str, group: Sequence[Finding], change: Change, room: int) -> standards.Sent:
    if stage not in standards.STAGES or not work.rules:
        return standards.Sent()
    paths = [finding.file for finding in group if finding.file in work.change.diff.by_path and finding.file]
    room = standards.share(room, len(_nearest(change, group, room).text))
    cited = {finding.rule.file for finding in group if finding.rule}
    every = [file.path for file in work.change.files]
    return standards.fitted(work, stage, paths if len(paths) == len(group) > 0 else every, room, cited)


def experiment(caption: str, proof: Proof) -> Material:
    blocks = [f"Script ({proof.language}):\n{proof.script.rstrip()}"]
    blocks += [f"Patch:\n{proof.patch.rstrip()}"] if proof.patch else []
    blocks += [f"{label}:\n{_ending(run) or '(no output)'}" for label, run in runs_of(proof)]
    pictures = [picture for _, run in runs_of(proof) for picture in run.pictures]
    return Material("experiment", caption, "\n\n".join(blocks), pictures)


def _ending(run: Run) -> str:
    # Such a run is not stored. Output that differs each time would make a new request of every retry.
    if run.outcome == "could_not_run":
        return ""
    text = run.output[-_OUTPUT_CHARS:].rstrip()
    return "\n".join([*(picture.mention for picture in run.pictures if picture.id not in text), text])


def _case(work: Work, finding: Finding) -> dict[str, object]:
    names = ("id", "title", "description", "severity", "status", "file", "line", "quote")
    case: dict[str, object] = {name: getattr(finding, name) for name in names}
    if finding.history.accounts and (finding.status == "unverified" or work.target.head not in finding.history.open_in):
        case["merged"] = {"note": _MERGED, "reports": finding.history.accounts}
    if rule := finding.rule:
        gone = {} if standards.still_holds(work, rule) else {"note": _RULE_GONE}
        case["rule"] = {"file": rule.file, "line": rule.line, "quote": rule.quote, **gone}
    if work.target.head not in finding.history.open_in:
        case["note"] = "From an earlier version. Is it fixed?"
        case["code_then"] = finding.excerpt.lines if finding.excerpt else None
    elif not finding.anchored:
        case["note"] = "Its quote is nowhere in the files."
    elif finding.side == "base":
        case["note"] = "Its quote is a line that the change removed."
    return case


def _code(work: Work, group: Sequence[Finding]) -> str:
    """Each line once, however close together the findings lie."""
    blocks, shown = [], set[tuple[str, int]]()
    for file, line in sorted({(each.file, each.line) for each in group if each.file and each.line}):
        span = [n for n in range(line - _AROUND, line + _AROUND + 1) if (file, n) not in shown]
        if lines := work.change.head.lines(file):
            block = numbered(file, lines, span)
            blocks.append(block.removeprefix(f"{file}\n") if (file, span[0] - 1) in shown else block)
        shown.update((file, n) for n in span)
    return "".join(blocks)


def _nearest(change: Change, group: Sequence[Finding], room: int) -> Part:
    """The whole change if it fits; else first the pieces that hold the findings, then their files, then the rest."""
    files, quotes = {f.file for f in group}, [f.quote for f in group if f.quote]
    pieces = [(file.path, piece) for file in change.files for piece in change.pieces(file, max(1_000, room // 4))]
    if sum(len(piece) for _, piece in pieces) > room:
        pieces.sort(key=lambda pair: (pair[0] not in files, not any(quote in pair[1] for quote in quotes)))
    part, left = Part(), 0
    for path, piece in pieces:
        if len(part.text) + len(piece) > room:
            left += 1
        else:
            part.text += piece
            add_once(part.paths, path)
    part.text += f"({left} more pieces of the diff, further from these findings, did not fit.)\n" if left else ""
    return part
