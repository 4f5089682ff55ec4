"""What a report says first. The rest is behind `--verbose` in a terminal, and folded in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len, set_cell_size

from rebut.core.claim import Claim
from rebut.core.finding import AUTHOR, PROBE, Finding
from rebut.core.proof import Proof
from rebut.core.report import Report
from rebut.core.verdict import Step, blockers, doubts
from rebut.messages import Message, Text
from rebut.report import claims, history, level, outline

CUT = "[…]"
ACCOUNT, FIX, REMARK, REASON = (240, 420), (70, 400), (160, 300), (30, 160)
"""In cells: the length after which a text ends with its sentence, and the most that it may take."""

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?](?=\s)|[。！？]")
_ERROR = re.compile(r"(?im)^[\w. ]{0,60}(?:error|exception|panic): \S.*")
# They are true of nearly every review. What is not named here is shown.
_STANDING = {
    "checked.no-criteria",
    "checked.no-intent",
    "checked.no-specialist",
    "extras.no-types",
    "history.both-approved",
    "history.reviewer-approved",
    "mutants.further",
    "tests.unfinished-probes",
}
_TOLD = {"checked.other-profile", "follow-up.line"}


def shortened(text: str, room: tuple[int, int]) -> str:
    """On one line. It ends with `CUT` if anything is left out."""
    text, (enough, most) = re.sub(r"\s*\n\s*", " ", text.strip()), room
    ends = [end.end() for end in _SENTENCE_END.finditer(text[: most + 1])] + [len(text)]
    fitting = [text[:end] for end in ends if cell_len(text[:end]) <= most]
    kept = next((each for each in fitting if cell_len(each) >= enough), fitting[-1] if fitting else "")
    if kept != text and cell_len(kept) < enough / 2:
        kept = re.sub(r" \S{0,30}$", "", set_cell_size(text, most))
    return text if kept == text else f"{kept} {CUT}"


def opening(report: Report) -> list[Text]:
    """What to do, or why it is no pass, and then the verdict's other reasons."""
    reasons = [reason for reason in outline.reasons(report) if reason != outline.LESS_INDEPENDENT]
    if report.verdict != "block" or report.state:
        return reasons
    if report.breaker:
        return [Message("short.person-decides"), *reasons]
    ids = sorted(finding.id for finding in blockers(report.findings, report.fail_on))
    return [Message("short.fix-first", ids=ids), *(each for each in reasons if _id(each) != "verdict.must-fix")]


def standing(report: Report, *, verbose: bool = False) -> list[Text]:
    """The counts of a later round, and how the review has gone."""
    fixed = report.rounds[-1].fixed if report.rounds else []
    origins = [finding.origin for finding in report.findings if finding.is_open]
    counts = Message("short.counts", fixed=len(fixed), open=origins.count("recurring"), new=origins.count("new"))
    said = [counts] * (report.round > 1 and report.verdict != "waiting")
    return [*said, *(each for each in history.standing(report) if verbose or each.id not in _STANDING)]


def in_the_way(report: Report) -> set[str]:
    """The ids of the findings that keep it from passing."""
    return {f.id for f in (*blockers(report.findings, report.fail_on), *doubts(report.findings, report.fail_on))}


def account(finding: Finding) -> Text:
    """What happens. Where the verifier has corrected the reviewer, or judged a fix or an answer, in its words."""
    ruling = finding.ruling
    looked_again = len(finding.history.asked_in) > 1 and not finding.proven
    by_verifier = ruling and ruling.by not in (AUTHOR, PROBE)
    if ruling and by_verifier and finding.upheld and (finding.status == "partial" or finding.answer or looked_again):
        return ruling.reason
    return finding.description or (ruling.reason if ruling and finding.is_open else "")


def details(finding: Finding, known: Sequence[Claim]) -> list[tuple[Message, Text]]:
    """The rule that it breaks, the fix, a note, and the proof or else the claims that it breaks."""
    rows = dict(outline.details(finding, known))
    spare = [outline.RULING, outline.AUTHOR_SAYS, outline.ESCALATED, *[outline.BREAKS] * (outline.PROOF in rows)]
    return [(label, text) for label, text in rows.items() if label not in spare]


def error_of(proof: Proof) -> str:
    """The last error that its script met only with the change. A failed assertion says no more than that it failed."""
    usual = proof.control.printed if proof.control else ""
    errors = _ERROR.findall(proof.head.printed) if proof.head else []
    return next((line for line in reversed(errors) if line not in usual and "assert" not in line.lower()), "")


def claim_rows(report: Report) -> list[claims.Row]:
    """A pass lists its promises, and only counts what was kept. Any report lists what does not hold."""
    cut = [replace(c, reason=shortened(c.reason, REASON)) if isinstance(c.reason, str) else c for c in report.claims]
    spare = ("kept",) if report.verdict == "pass" else ("kept", "shown")
    return [row for row in claims.rows(replace(report, claims=cut)) if row.state not in spare]


def not_checked(report: Report) -> list[Text]:
    """Without the standing caveats, and without what the opening has said."""
    said = {"checked.nothing-ran"} if report.level == "read" and level.shortfall(report) else set()
    # A language that no probe covers has been looked at, if a model has read it.
    said |= {"checked.no-probe"} if report.reviewers else set()
    return [each for each in outline.not_checked(report) if _id(each) not in _STANDING | said]


def scope(report: Report) -> dict[Message, list[Text]]:
    """Like `outline.scope`, but of what was checked only the follow-up checks, and what went otherwise than asked."""
    stood_in = outline.stood_in(report.fallbacks)
    return outline.scope(report) | {
        Message("heading.checked"): [c for c in report.checked if c in stood_in or _id(c) in _TOLD],
        Message("heading.not-checked"): not_checked(report),
    }


def other_choices(report: Report) -> list[Step]:
    """What can be done about a blocker other than to fix it. A proof cannot be argued with."""
    if report.verdict != "block" or report.breaker or not report.next:
        return []
    blocking = blockers(report.findings, report.fail_on)
    answers = [
        Step(f"rebut rule {finding.id} rejected --why TEXT --evidence FILE:LINE", Message("short.step-answer"))
        for finding in blocking
        if not finding.proven
    ]
    waivers = [Step(f"rebut waive {each.id} --why TEXT", Message("short.step-waive"), "person") for each in blocking]
    return answers[:1] + waivers[:1]


def _id(text: Text) -> str:
    return text.id if isinstance(text, Message) else ""
