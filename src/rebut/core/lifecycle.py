"""All that can happen to a finding. It is immutable, and `apply` is the only way to its next state.

    unverified ─► confirmed, partial ─► fixed ─► open again, where the fix is absent
        └───────► rejected, deferred, waived ─► unverified, once it is raised about changed code

Whether a ruling may be applied at all is decided in `rulings.py`.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Protocol

from rebut.core import rulings
from rebut.core.anchor import same_place
from rebut.core.finding import AUTHOR, PERSON, PROBE, Excerpt, Finding, Fix, Mark, Ruling
from rebut.core.proof import Proof
from rebut.messages import Text


class Event(Protocol):
    def after(self, finding: Finding) -> Finding: ...


def apply(finding: Finding, *events: Event) -> Finding:
    for event in events:
        finding = event.after(finding)
    return finding


# Being raised


class Placed(NamedTuple):
    """Its quote was found in the change."""

    file: str
    line: int
    side: Literal["head", "base"]
    quote: str
    excerpt: Excerpt | None
    introduced: bool
    within: str

    def after(self, finding: Finding) -> Finding:
        place = self._asdict()
        return replace(_history(finding, within=place.pop("within")), anchored=True, **place)


class Raised(NamedTuple):
    claims: list[str]
    base: str
    head: str
    fingerprint: list[Mark]

    def after(self, finding: Finding) -> Finding:
        return _history(finding, claims=self.claims, base=self.base, open_in=[self.head], fingerprint=self.fingerprint)


class Repeated(NamedTuple):
    """Someone has raised the same defect, as `claim`."""

    claim: Finding

    def after(self, finding: Finding) -> Finding:
        claim, theirs, alone = self.claim, self.claim.history, not finding.corroborated
        finding = _extended(finding, claims=theirs.claims, probes=theirs.probes)
        finding = replace(finding, sources=_union(finding.sources, claim.sources))
        later = not set(theirs.open_in) <= set(finding.history.open_in)
        to_be_ruled = finding.status == "unverified" or (later and finding.upheld)
        if to_be_ruled and not theirs.probes and _account(claim) != _account(finding):
            finding = _extended(finding, accounts=[_account(claim)])
        confidence = max(finding.confidence, claim.confidence) if finding.status == "unverified" else finding.confidence
        finding = replace(finding, confidence=min(10, confidence + (alone and finding.corroborated)))
        if reopens := _reopens(finding, claim):
            finding = _reopened(finding, claim)
        if claim.rule and claim.file == finding.file and finding.status == "unverified":
            finding = replace(finding, rule=finding.rule or claim.rule)
        if finding.is_open and claim.proof and not (finding.proof and finding.proof.script):
            finding = replace(finding, proof=claim.proof)
        if finding.is_open and finding.askers == {PROBE} and finding.history.claims[0] == claim.key:
            # The same signal may by now be about another failure.
            finding = replace(finding, title=claim.title, description=claim.description, suggestion=claim.suggestion)
        if finding.is_open and theirs.tests:
            finding = _history(finding, tests=theirs.tests)
        # A claim about a later tree may name another line. The finding moves there, for the verifier to look at.
        moved = later and finding.is_open and not finding.history.probes and not same_place(finding, claim)
        if not (claim.anchored and claim.file and claim.line):
            return finding
        if moved:
            finding = _history(finding, fingerprint=theirs.fingerprint)
        place = Placed(claim.file, claim.line, claim.side, claim.quote, claim.excerpt, claim.introduced, theirs.within)
        return place.after(finding) if reopens or moved or theirs.probes or not finding.anchored else finding


class Reported(NamedTuple):
    """A round has it among its findings."""

    review: str
    number: int
    thread: str

    def after(self, finding: Finding) -> Finding:
        key = f"{self.review}/{self.number}"
        born = finding.history.born or key
        finding = _history(_extended(finding, reviews=[self.review], threads=[self.thread]), born=born)
        return replace(finding, origin="first" if self.number == 1 else "new" if born == key else "recurring")


class Adopted(NamedTuple):
    """The review of a fix, known by the key `old`, has become a round of the user's own review."""

    old: str
    new: str

    def after(self, finding: Finding) -> Finding:
        return _history(finding, born=self.new) if finding.history.born == self.old else finding


class Numbered(NamedTuple):
    id: str

    def after(self, finding: Finding) -> Finding:
        return replace(finding, id=self.id)


class Noted(NamedTuple):
    note: Text | None

    def after(self, finding: Finding) -> Finding:
        return replace(finding, note=self.note)


# Being followed into another tree


class Renamed(NamedTuple):
    path: str

    def after(self, finding: Finding) -> Finding:
        history, old = finding.history, f"|{finding.file}"

        def moved(keys: list[str]) -> list[str]:
            return [f"{key.removesuffix(old)}|{self.path}" if key.endswith(old) else key for key in keys]

        marks = [replace(mark, file=self.path) if mark.file == finding.file else mark for mark in history.fingerprint]
        finding = _history(finding, fingerprint=marks, claims=moved(history.claims), probes=moved(history.probes))
        return replace(finding, file=self.path)


class Relocated(NamedTuple):
    line: int
    excerpt: Excerpt

    def after(self, finding: Finding) -> Finding:
        return replace(finding, line=self.line, excerpt=self.excerpt)


class LineGone(NamedTuple):
    def after(self, finding: Finding) -> Finding:
        # Its excerpt stays as it was, and must not be taken for code that has not changed since the ruling.
        return _history(finding, ruled_on="")


class FixSeen(NamedTuple):
    """Closes or reopens it, by whether this tree has the fix that once closed it."""

    present: bool

    def after(self, finding: Finding) -> Finding:
        if not (fix := finding.history.fix):
            return finding
        if self.present:
            return replace(finding, status="fixed", ruling=fix.closed_by)
        return replace(finding, status=fix.was, ruling=fix.ruling)


class FixOffered(NamedTuple):
    """A patch would fix it. It stays open in trees that lack the patch."""

    fix: Fix

    def after(self, finding: Finding) -> Finding:
        return _history(finding, fix=self.fix)


class Introduced(NamedTuple):
    """It was deferred as outside some other change, and the one under review adds its line."""

    base: str
    head: str
    fingerprint: list[Mark]

    def after(self, finding: Finding) -> Finding:
        finding = _history(finding, asked_in=[], base=self.base, fingerprint=self.fingerprint)
        return replace(_extended(finding, open_in=[self.head]), status="unverified", ruling=None, introduced=True)


class Fingerprinted(NamedTuple):
    fingerprint: list[Mark]

    def after(self, finding: Finding) -> Finding:
        return _history(finding, fingerprint=self.fingerprint)


# Probes and proofs


class ProbesReport(NamedTuple):
    """Holds those of its signals that the probes still report."""

    signals: list[str]

    def after(self, finding: Finding) -> Finding:
        return _history(finding, probes=self.signals)


class ProofRan(NamedTuple):
    proof: Proof

    def after(self, finding: Finding) -> Finding:
        return replace(finding, proof=self.proof)


class StillFails(NamedTuple):
    """Its proof still fails on a later tree, so no verifier need be asked."""

    head: str

    def after(self, finding: Finding) -> Finding:
        return _extended(finding, open_in=[self.head], asked_in=[self.head])


# Rulings


class Ruled(NamedTuple):
    """Any valid ruling but `fixed`: a verifier's, the author's, or a person's waiver."""

    ruling: Ruling
    head: str
    facts: rulings.Facts | None = None
    """Only a verifier gives these."""

    def after(self, finding: Finding) -> Finding:
        ruling, severity, escalated = self.ruling, self.ruling.severity or finding.severity, finding.escalated
        reason = self.facts and rulings.escalation(finding, ruling, self.facts, self.head)
        proven = finding.proven or bool(self.facts and rulings.accepted_proof(finding, ruling, self.facts, self.head))
        if self.facts and (proof := rulings.of_new_code(finding, self.facts, self.head)):
            finding = replace(finding, proof=replace(proof, of_new_code=True))
        if reason:
            severity, escalated = "P1", escalated if severity == "P1" else reason
        elif severity != finding.severity:
            escalated = None
        # A ruling names a severity only where that is the verifier's own correction.
        ruling = replace(ruling, severity=None) if reason or severity == finding.severity else ruling
        finding = _history(_extended(finding, open_in=[self.head]), ruled_on=finding.code_id, void=False)
        finding = replace(finding, severity=severity, escalated=escalated, proven=proven)
        return replace(finding, status=ruling.status, ruling=ruling, note=None)


class RulingVoid(NamedTuple):
    """A void ruling closes nothing, but can still raise the finding to P1."""

    ruling: Ruling | None
    head: str
    facts: rulings.Facts

    def after(self, finding: Finding) -> Finding:
        if finding.status != "unverified":
            return finding
        reason = self.ruling and rulings.escalation(finding, self.ruling, self.facts, self.head)
        if reason and finding.severity != "P1":
            finding = replace(finding, severity="P1", escalated=reason)
        return _history(finding, void=True)


class Fixed(NamedTuple):
    fix: Fix

    def after(self, finding: Finding) -> Finding:
        return replace(_history(finding, fix=self.fix), status="fixed", ruling=self.fix.closed_by, note=None)


class Heard(NamedTuple):
    """A verifier has answered for this tree, and is not asked again without `--retry`."""

    head: str
    saw_proof: bool = False

    def after(self, finding: Finding) -> Finding:
        proof = replace(finding.proof, judged=True) if finding.proof and self.saw_proof else finding.proof
        return replace(_extended(finding, asked_in=[self.head]), proof=proof)


class Appealed(NamedTuple):
    """A verifier has heard the author's answer."""

    key: str
    answer: Ruling

    def after(self, finding: Finding) -> Finding:
        return replace(_extended(finding, appeals=[self.key]), answer=self.answer)


class Retried(NamedTuple):
    """Forget this tree's void ruling and timed-out proof, so that both are tried again."""

    head: str
    can_run: bool

    def after(self, finding: Finding) -> Finding:
        proof, asked_in = finding.proof, finding.history.asked_in
        proof = None if self.can_run and finding.is_open and proof and proof.timed_out else proof
        if finding.note and self.head in asked_in:
            proof = replace(proof, judged=False) if proof and not finding.proven else proof
            finding = replace(_history(finding, asked_in=[tree for tree in asked_in if tree != self.head]), note=None)
        return replace(finding, proof=proof)


def _account(finding: Finding) -> str:
    return f"{finding.title}\n{finding.description}".strip()


def _reopens(finding: Finding, claim: Finding) -> bool:
    if finding.ruling and finding.ruling.by in (AUTHOR, PERSON) and claim.severity < finding.severity:
        # What they ruled on, or waived, was milder than this.
        return True
    if finding.status == "waived":
        # A probe names a signal by its function, and other tests may break there later.
        return not set(claim.history.tests) <= set(finding.history.tests)
    if finding.status == "fixed":
        return True
    if finding.proven:
        return False
    if finding.ruling and finding.history.ruled_on == finding.code_id:
        # A ruling on unchanged code stands, unless it upheld a milder account than the one now given.
        return finding.upheld and finding.ruling.severity is None and claim.severity < finding.severity
    if not finding.is_open:
        return True
    return claim.severity < finding.severity or (claim.upheld and not finding.upheld and PROBE in claim.askers)


def _reopened(finding: Finding, claim: Finding) -> Finding:
    theirs = claim.history
    # What was mended is no longer true as it was told.
    if claim.severity < finding.severity or finding.status == "fixed":
        finding = replace(finding, title=claim.title, description=claim.description, suggestion=claim.suggestion)
    if finding.status == "fixed":
        finding = _history(finding, accounts=[])
    finding = _extended(finding, open_in=theirs.open_in, tests=theirs.tests)
    finding = _history(finding, asked_in=[], fix=None, fingerprint=theirs.fingerprint, base=theirs.base)
    finding = replace(finding, ruling=None, note=None, proven=False, proof=None, escalated=None)
    confidence = max(finding.confidence, claim.confidence)
    return replace(finding, status=claim.status, severity=claim.severity, confidence=confidence)


def _history(finding: Finding, **changes: Any) -> Finding:
    return replace(finding, history=replace(finding.history, **changes))


def _extended(finding: Finding, **more: list[str]) -> Finding:
    return _history(finding, **{name: _union(getattr(finding.history, name), new) for name, new in more.items()})


def _union(old: Iterable[str], new: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*old, *new]))
