"""Which findings need a proof or a ruling, and which rulings count."""

from typing import NamedTuple

from rebut.core.finding import AUTHOR, HOST, PROBE, STATUS_NAMES, Escalation, Finding, Ruling
from rebut.core.proof import Proof
from rebut.core.signal import Severity
from rebut.messages import Message


class Facts(NamedTuple):
    """What the verifier answered about a finding, and what rebut checked of its quotes. None is no answer."""

    worked_on_base: bool | None = None
    break_asked_for: bool | None = None
    promise_fails: bool | None = None
    proof_holds: bool | None = None
    counter_evidence: bool = True
    """One of the quotes bears on the claim."""
    shows_fix: bool = True
    """One of them could be the fix."""
    caused: bool = False
    """The change may have caused it."""
    rounds_before: int = 0
    """How many rounds came before this one, if the defect was there in the last of them already."""


def fresh_proof(finding: Finding, head: str) -> Proof | None:
    """Runs on this tree that support or refute the finding, and that no verifier has seen."""
    proof = finding.proof
    if not proof or proof.judged or proof.outcome == "none":
        return None
    if finding.proven:
        # A rewritten proof that passes closes nothing by itself: it might have stopped testing the defect.
        passes = proof.latest_tree == head and proof.latest and proof.latest.outcome == "passed"
        return proof if passes and head not in finding.history.asked_in else None
    return proof if proof.tree == head else None


def needs_proof(finding: Finding, head: str) -> bool:
    if not finding.is_open or finding.proven or (finding.proof and finding.proof.tree == head):
        return False
    if finding.askers == {PROBE} or (finding.history.probes and finding.upheld and not finding.ruling):
        return False
    if finding.status == "unverified" and head in finding.history.asked_in:
        # The verifier raised it, or ruled on it to no effect. Only `--retry` spends more on it.
        return False
    return finding.severity == "P1" or (finding.severity == "P2" and finding.shelf != "archive")


def needs_ruling(finding: Finding, head: str, fail_on: Severity) -> bool:
    if finding.is_open and fresh_proof(finding, head):
        return True
    if not finding.is_open or finding.proven or head in finding.history.asked_in:
        return False
    # An old test that now fails shows a break, and only the verifier can say whether that was asked for.
    optional = finding.askers == {PROBE} and not finding.reaches(fail_on) and finding.kind != "old-tests"
    if finding.history.probes and (finding.upheld or optional):
        return False
    if finding.upheld:
        return head not in finding.history.open_in
    return finding.severity == "P1" or finding.credible


def escalation(finding: Finding, ruling: Ruling, facts: Facts, head: str) -> Escalation | None:
    """A real defect blocks, however rare it seems, if it breaks what worked or what the change is for.

    Each further reading finds a rarer case, so that rounds would not end. Of what the last fix did not cause, a broken
    promise is raised only in the first round, and a regression in the first two.
    """
    if ruling.status not in ("confirmed", "partial") or min(finding.severity, ruling.severity or "P3") == "P3":
        return None
    if _worked_on_base(finding, ruling, facts, head) and not facts.break_asked_for:
        return "regression" if facts.rounds_before < 2 else None
    return "broken_promise" if facts.promise_fails and not facts.rounds_before else None


def why_void(finding: Finding, ruling: Ruling, facts: Facts, head: str, answer: Ruling | None = None) -> Message | None:
    """None if the ruling counts. `answer` is the author's, if the finding is disputed."""
    proof = fresh_proof(finding, head)
    refuted = bool(proof and proof.outcome == "passes")
    if lacking := _lacking(ruling, refuted):
        return lacking
    lowers = (ruling.severity or "P1") > finding.severity and not escalation(finding, ruling, facts, head)
    softens = lowers or ruling.status not in ("confirmed", "partial")
    if softens and finding.severity == "P1" and ruling.by == HOST and finding.askers != {HOST}:
        return Message("ruling.host-cannot-dismiss")
    if ruling.status == "fixed":
        if head in finding.history.open_in:
            return Message("ruling.nothing-changed")
        return None if facts.shows_fix else Message("ruling.no-quote-shows-fix")
    # A claim that it is fixed is judged on newer files, which cannot show that the finding was wrong when raised.
    if softens and answer and answer.status == "fixed":
        return Message("ruling.asked-whether-fixed")
    if softens and finding.upheld and not answer and not (refuted and head in finding.history.open_in):
        return Message("ruling.fixed-or-open")
    if ruling.status == "deferred":
        regression = finding.severity != "P3" and _worked_on_base(finding, ruling, facts, head)
        refused = regression or (finding.severity == "P1" and (finding.introduced or facts.caused))
        return Message("ruling.introduced-p1") if refused else None
    return Message("ruling.quotes-unrelated") if softens and not (facts.counter_evidence or refuted) else None


def why_refused(finding: Finding, answer: Ruling, head: str, *, caused: bool = False) -> Message | None:
    """None if the author may give this answer."""
    if answer.status in ("waived", "unverified"):
        return Message("ruling.refused-status", id=finding.id, status=answer.status)
    if not finding.is_open:
        return Message("ruling.refused-closed", id=finding.id, status=STATUS_NAMES[finding.status])
    if answer.status == "confirmed":
        return None
    if finding.proven:
        return Message("ruling.refused-proven", id=finding.id)
    if answer.status == "deferred":
        introduced = finding.severity == "P1" and (finding.introduced or caused)
        return Message("ruling.refused-introduced-p1", id=finding.id) if introduced else None
    if answer.status == "fixed" and (finding.history.probes or head in finding.history.open_in):
        return Message("ruling.refused-same-files", id=finding.id)
    if not answer.evidence:
        return Message("ruling.refused-no-evidence", id=finding.id, status=STATUS_NAMES[answer.status])
    return None


def needs_verifier(finding: Finding, answer: Ruling, fail_on: Severity, final_say: str) -> bool:
    return answer.status != "confirmed" and finding.reaches(fail_on) and final_say != AUTHOR


def accepted_proof(finding: Finding, ruling: Ruling, facts: Facts, head: str) -> Proof | None:
    """A verifier that saw the proof and confirms the finding accepts the proof, unless it says otherwise."""
    proof = fresh_proof(finding, head)
    accepted = ruling.status == "confirmed" if facts.proof_holds is None else facts.proof_holds
    upheld = ruling.status in ("confirmed", "partial")
    return proof if proof and proof.outcome == "reproduced" and accepted and upheld else None


def of_new_code(finding: Finding, facts: Facts, head: str) -> Proof | None:
    """The proof, if it passes on the base only because it found nothing to try there."""
    proof = fresh_proof(finding, head)
    return proof if proof and proof.base and proof.base.outcome == "passed" and facts.worked_on_base is False else None


def _worked_on_base(finding: Finding, ruling: Ruling, facts: Facts, head: str) -> bool:
    """A proof that passes on the base answers this, unless the verifier saw that it found nothing to try there."""
    proof = fresh_proof(finding, head) if ruling.status == "deferred" else accepted_proof(finding, ruling, facts, head)
    shown = bool(proof and proof.outcome == "reproduced" and proof.base and proof.base.outcome == "passed")
    return shown if facts.worked_on_base is None else facts.worked_on_base


def _lacking(ruling: Ruling, refuted: bool) -> Message | None:
    if not str(ruling.reason).strip():
        return Message("ruling.no-reason")
    if ruling.status in ("confirmed", "partial") and not ruling.fix.strip():
        return Message("ruling.no-fix")
    if ruling.status in ("rejected", "partial", "fixed") and not ruling.evidence and not refuted:
        return Message("ruling.no-evidence")
    return None
