"""What a ruling may do to a finding."""

from rebut.core.finding import AUTHOR, HOST, PROBE, Finding, Fix, Ruling, add_once
from rebut.core.proof import Proof
from rebut.core.signal import Severity


def fresh_proof(finding: Finding, head: str) -> Proof | None:
    """Runs on this tree that speak for or against the finding, and that no verifier has seen."""
    proof = finding.proof
    if not proof or proof.judged or proof.outcome == "none":
        return None
    if finding.proven:
        # A rewritten proof that passes closes nothing by itself: it might have stopped testing the defect.
        passes = proof.latest_tree == head and proof.latest and proof.latest.outcome == "passed"
        return proof if passes and head not in finding.trail.asked_in else None
    return proof if proof.tree == head else None


def needs_proof(finding: Finding, head: str) -> bool:
    if not finding.is_open or finding.proven or (finding.proof and finding.proof.tree == head):
        return False
    if finding.askers == {PROBE} or (finding.trail.probes and finding.upheld and not finding.ruling):
        return False
    if finding.status == "unverified" and head in finding.trail.asked_in:
        # The verifier raised it, or ruled on it to no effect. Only `--retry` spends more on it.
        return False
    return finding.severity == "P1" or (finding.severity == "P2" and finding.shelf != "archive")


def needs_ruling(finding: Finding, head: str, fail_on: Severity) -> bool:
    if finding.is_open and fresh_proof(finding, head):
        return True
    if not finding.is_open or finding.proven or head in finding.trail.asked_in:
        return False
    if finding.trail.probes and (finding.upheld or (finding.askers == {PROBE} and not finding.reaches(fail_on))):
        return False
    if finding.upheld:
        return head not in finding.trail.open_in
    return finding.severity == "P1" or finding.confidence >= 5


def why_void(finding: Finding, ruling: Ruling, head: str, plea: Ruling | None = None) -> str | None:
    """None if the ruling counts. That its quotes exist is checked where the trees are. `plea` is the author's."""
    proof = fresh_proof(finding, head)
    refuted = bool(proof and proof.outcome == "passes")
    if lacking := _lacking(ruling, refuted):
        return f"it gives no {lacking}"
    softens = ruling.status not in ("confirmed", "partial") or (ruling.severity or "P1") > finding.severity
    if softens and finding.severity == "P1" and ruling.by == HOST and finding.askers != {HOST}:
        return "host cannot dismiss or lower a P1 that another reviewer or a probe raised"
    if ruling.status == "fixed":
        return "nothing has changed since it was found" if head in finding.trail.open_in else None
    # The author's word that it is fixed brings other files, which say nothing about those where it was found.
    if softens and plea and plea.status == "fixed":
        return "it was asked whether the finding is fixed or still open"
    if softens and finding.upheld and not plea and not (refuted and head in finding.trail.open_in):
        return "a confirmed finding is either fixed or still open"
    if ruling.status == "deferred" and finding.severity == "P1" and finding.introduced:
        return "a P1 that this change introduced cannot be deferred"
    return None


def why_refused(finding: Finding, answer: Ruling, head: str) -> str | None:
    """None if the author may give this answer. Otherwise the rest of a sentence that begins with the finding's id."""
    if answer.status in ("waived", "unverified"):
        return f"cannot be ruled {answer.status}; choose confirmed, partial, rejected, deferred or fixed"
    if not finding.is_open:
        return f"is already {finding.status}, so there is nothing to rule on"
    if answer.status == "confirmed":
        return None
    if finding.proven:
        return "is proven by a run, and ends only when its proof passes (`rebut review --run`) or a person waives it"
    if answer.status == "deferred":
        introduced = finding.severity == "P1" and finding.introduced
        return "is a P1 that this change introduced, which cannot be deferred; fix it" if introduced else None
    if answer.status == "fixed" and (finding.trail.probes or head in finding.trail.open_in):
        return "was found by a probe or in these very files; once it is fixed, `rebut review` closes it"
    return (
        None if answer.evidence else f"cannot be {answer.status} without a line that shows it; add --evidence FILE:LINE"
    )


def needs_verifier(finding: Finding, answer: Ruling, fail_on: Severity, final_say: str) -> bool:
    return answer.status != "confirmed" and finding.reaches(fail_on) and final_say != AUTHOR


def rule(finding: Finding, ruling: Ruling, head: str, proof_holds: bool | None = None) -> None:
    """Apply any valid ruling but `fixed`. To confirm a finding in sight of its proof is to accept the proof."""
    if (proof := fresh_proof(finding, head)) and proof.outcome == "reproduced" and not finding.proven:
        accepted = ruling.status == "confirmed" if proof_holds is None else proof_holds
        finding.proven = accepted and ruling.status in ("confirmed", "partial")
    if ruling.severity == finding.severity:
        ruling.severity = None
    record(finding, ruling, head)


def record(finding: Finding, ruling: Ruling, head: str) -> None:
    finding.status, finding.ruling, finding.note = ruling.status, ruling, None
    finding.severity = ruling.severity or finding.severity
    finding.trail.ruled_on = finding.code_id
    add_once(finding.trail.open_in, head)


def close(finding: Finding, ruling: Ruling, head: str, *, quote_gone: bool, before: dict[str, str | None]) -> None:
    finding.trail.fix = Fix(finding.status, finding.ruling, ruling, [head], quote_gone, before)
    finding.status, finding.ruling, finding.note = "fixed", ruling, None


def set_fixed(finding: Finding, fixed: bool) -> None:
    """Show a finding that was once closed as it stands in some tree: with its fix, or without."""
    fix = finding.trail.fix
    if fix and fixed:
        finding.status, finding.ruling = "fixed", fix.closed_by
    elif fix:
        finding.status, finding.ruling = fix.was, fix.ruling


def _lacking(ruling: Ruling, refuted: bool) -> str | None:
    if not ruling.reason.strip():
        return "reason"
    if ruling.status in ("confirmed", "partial") and not ruling.fix.strip():
        return "fix"
    if ruling.status in ("rejected", "partial", "fixed") and not ruling.evidence and not refuted:
        return "quoted evidence"
    return None
