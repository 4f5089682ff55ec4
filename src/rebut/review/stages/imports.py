"""Take other tools' findings into a review, where they are proved and verified like a reviewer's."""

import re
from dataclasses import replace
from pathlib import Path

from rebut.core.anchor import squeeze
from rebut.core.finding import IMPORT, Finding
from rebut.core.plain import digest
from rebut.core.secrets.text import MASK
from rebut.dedupe.foreign import Foreign, Origin, masked
from rebut.dedupe.places import placed
from rebut.git.change import Change
from rebut.messages import Message, Text
from rebut.review.context import ReviewContext, StageResult
from rebut.tracking import anchors

CONFIDENCE = 5
"""The least at which every finding is verified, and at which an unverified P1 keeps a review from passing."""
_LONGEST = 4_000


def import_findings(context: ReviewContext, so_far: StageResult) -> StageResult:
    """It comes after the reviewers, so that a merged finding keeps a reviewer's title."""
    change, said = context.change, context.options.imports
    if not said:
        return StageResult()
    known = {*change.head.tree.entries, *change.base.tree.entries}
    repo, hidden, usable = context.ws.repo, set[str](), list[Foreign]()
    reports = {name: repo.relative(Path(name)) or "" for name in {each.origin.report for each in said} if name}
    meant = placed(said, known, change.diff.by_path, change.head.lines, repo.root.as_posix(), reports)
    for each, files in zip(said, meant, strict=True):
        # What a tool says of a secret or excluded file may quote it.
        if unseen := [file for file in files or [each.file or ""] if file and not change.head.shows(file.lstrip("/"))]:
            hidden.update(unseen)
        else:
            usable.append(replace(each, file=files[0] if len(files) == 1 else each.file, origin=Origin()))
    raised = [_finding(context, each) for each in dict.fromkeys(usable)]
    findings, found = so_far.known.admit([(finding, None) for finding in raised], context.round)
    checked, not_checked = list[Text](), list[Text]()
    if raised:
        tools = sorted({finding.sources[0].partition("/")[2] for finding in raised})
        checked.append(Message("checked.imported", n=len(usable), tools=tools, left=len(found)))
    if hidden:
        where = sorted({context.ws.mask(file) for file in hidden})
        not_checked.append(Message("checked.not-imported", n=len(said) - len(usable), files=where))
    if cut := sum(len(each.text) > _LONGEST for each in usable):
        not_checked.append(Message("checked.imports-cut", most=_LONGEST, n=cut))
    return StageResult(findings, (), checked, not_checked)


def _finding(context: ReviewContext, said: Foreign) -> Finding:
    shown = masked(said, context.ws.mask)
    shown = replace(shown, text=shown.text[:_LONGEST])
    rest = shown.text.strip().removeprefix(shown.title).strip()
    description = f"{rest}\n\nRule: {shown.rule[:200]}".strip() if said.rule else rest
    # One prefixed source only, so that a file cannot pose as a probe, the host or a provider, or corroborate itself.
    name = re.sub(r"[^\w.-]+", "-", shown.sources[0]).strip("-")[:60]
    place = shown.file, said.line, [f"{IMPORT}/{name or 'unnamed'}"]
    finding = Finding("", shown.title, description, said.severity, CONFIDENCE, *place)
    finding = _anchored(finding, shown.quote[:_LONGEST], context.change)
    # Not bound to the tree: the same file, given again after a fix, must not open the finding again.
    return anchors.raised(finding, context.change, f"{IMPORT}#{digest(context.round.review, said.content)}")


def _anchored(finding: Finding, quote: str, change: Change) -> Finding:
    """Tools count lines well, so without a quote the line number is trusted."""
    file, line = finding.file or "", finding.line or 0
    there = (change.head.lines(file) or [])[line - 1 : line] if line else []
    if there and all(squeeze(part) in squeeze(there[0]) for part in quote.split(MASK)):
        return anchors.placed(finding, change, change.head, file, line)
    return anchors.anchored(replace(finding, quote=quote), change) if quote.strip() else finding
