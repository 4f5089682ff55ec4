"""Take what was just raised into the findings that are already known."""

from collections.abc import Sequence

from rebut.core import lifecycle
from rebut.core.anchor import same_place
from rebut.core.finding import PROBE, Finding
from rebut.core.lifecycle import apply
from rebut.dedupe import groups

Raised = tuple[Finding, str | None]
"""A finding with no id yet, and the id that its reviewer says it repeats."""


def absorb(raised: Sequence[Raised], known: Sequence[Finding], elsewhere: Sequence[Finding] = ()) -> list[Finding]:
    """Returns every finding that `raised` speaks of: known ones as they then are, and new ones without an id.

    Findings whose code is `elsewhere` than in this tree match only the very claim that raised them.
    """
    now = {finding.key: finding for finding in (*elsewhere, *known)}
    by_claim = {claim: key for key, finding in now.items() for claim in finding.history.claims}
    touched, unmatched = set[str](), []
    for claim, same_as in sorted(raised, key=lambda pair: (pair[0].order(), pair[0].sources)):
        if key := by_claim.get(claim.key):
            now[key] = apply(now[key], lifecycle.Repeated(claim)) if claim.history.probes else now[key]
            touched.add(key)
        elif match := _restated(claim, same_as, _unclaimed([now[f.key] for f in known], claim, raised)):
            now[match.key] = apply(match, lifecycle.Repeated(claim))
            touched.add(match.key)
        else:
            unmatched.append(claim)
    # A probe tells its own signals apart exactly, so only what models say is grouped by likeness.
    new = [claim for claim in unmatched if claim.history.probes]
    said = [claim for claim in unmatched if not claim.history.probes]
    for members in groups.group([remark(claim) for claim in said]):
        new += _merged([said[index] for index in sorted(members)])
    return sorted([*(finding for key, finding in now.items() if key in touched), *new], key=Finding.order)


def _merged(alike: list[Finding]) -> list[Finding]:
    """One finding for each definition that they lie in."""
    kept: list[Finding] = []
    for claim in alike:
        if (index := next((n for n, each in enumerate(kept) if not _apart(each, claim)), None)) is None:
            kept.append(claim)
        else:
            kept[index] = apply(kept[index], lifecycle.Repeated(claim))
    return kept


def remark(finding: Finding) -> groups.Remark:
    text = f"{finding.title}\n{finding.description}"
    return groups.Remark(finding.sources[0], text, finding.file, finding.line, finding.quote)


def _restated(claim: Finding, same_as: str | None, known: Sequence[Finding]) -> Finding | None:
    if claim.history.probes:
        return None
    # Known findings have been followed into this tree, so the same words on another line are another copy of them.
    known = [f for f in known if not (f.anchored and f.quote == claim.quote and f.line != claim.line)]
    # That a line is untested, say, is another thing than that it is wrong, however alike the two sound.
    known = [f for f in known if not (f.askers == {PROBE} and f.severity == "P3" and claim.severity != "P3")]
    # A probe's finding stays open while the probe reports it, which it may still do once the rule is kept.
    known = [f for f in known if not (claim.rule and f.history.probes)]
    for finding in known:
        named = finding.id == same_as and claim.file in (finding.file, None)
        if named and not (
            _is_cleared(finding) and (claim.anchored or finding.anchored) and not same_place(finding, claim)
        ):
            return finding
    # Likeness is a guess. It must not hand a new defect the waiver, the rejection or the fix of another.
    exact = {f.key for f in known if _is_cleared(f) or _is_earlier(f, claim)}
    known = [f for f in known if (same_place(f, claim) if f.key in exact else not _apart(f, claim))]
    index = groups.best_match(remark(claim), [remark(finding) for finding in known])
    return None if index is None else known[index]


def _unclaimed(known: Sequence[Finding], claim: Finding, raised: Sequence[Raised]) -> list[Finding]:
    """A reviewer that names two lines means two defects, so what it repeats on one is not what it says of the other."""
    others = [other for other, _ in raised if other.sources == claim.sources and other.line != claim.line]
    return [f for f in known if not (f.anchored and any(same_place(f, other) for other in others))]


def _is_cleared(finding: Finding) -> bool:
    lowered = bool(finding.ruling and finding.ruling.severity and finding.severity != "P1")
    # Once its code has changed, a repeat opens it again.
    stands = finding.history.ruled_on == finding.code_id
    return finding.status == "waived" or (stands and (lowered or finding.status in ("rejected", "deferred")))


def _is_earlier(finding: Finding, claim: Finding) -> bool:
    """It was found in another version. The reviewer was shown it, and would have named it as `same_as`."""
    placed = finding.anchored and claim.anchored and not finding.history.probes
    return placed and not set(claim.history.open_in) <= set(finding.history.open_in)


def _apart(finding: Finding, claim: Finding) -> bool:
    """They lie in different definitions, or break different rules of one file."""
    ours, theirs = finding.rule, claim.rule
    if ours and theirs and ours.file == theirs.file and ours.line != theirs.line and ours.quote != theirs.quote:
        return True
    placed = finding.anchored and claim.anchored
    return placed and not same_place(finding, claim) and finding.history.within != claim.history.within
