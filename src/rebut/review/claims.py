"""The claims of a round: those that it takes over, and those that its reviewers list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from rebut.core import lifecycle
from rebut.core.claim import Claim, judged
from rebut.core.finding import Finding
from rebut.core.lifecycle import apply
from rebut.core.proof import fails_alike
from rebut.core.rounds import Round
from rebut.dedupe.repeats import Raised
from rebut.git.command import GitError
from rebut.llm import replies
from rebut.llm.ask import Answer
from rebut.messages import Message
from rebut.review.raised import handed_in, script_of
from rebut.review.work import Work
from rebut.tracking import anchors

MOST_CLAIMS = 20
"""Of one reply, that are run."""
PROGRESS, DONE = Message("claim.progress"), Message("claim.done")
_TELLING_CHARS = 12


class Listed(NamedTuple):
    claim: Claim
    key: str
    """Of the finding that its failure is, or belongs to."""
    is_explained: bool
    """Its reviewer reported that finding."""


def inherited(work: Work, last: Round | None, review: str) -> list[Claim]:
    """Those of the branch's last round, unless that work has been merged or given up since."""
    claims = last and (last.known_claims if last.claims is None else last.claims)
    if not last or not claims:
        return []
    if last.review != review:
        try:
            then, now = _added(work, last.shared, last.head), _added(work, work.target.shared, work.target.head)
        except GitError:
            return []
        if 4 * len(then & now) < len(then) or (not then and last.shared != work.target.shared):
            return []
    if last.base == work.target.base:
        return claims
    # What an earlier commit promised is, from a later base, behaviour to preserve.
    is_later = work.target.base != work.target.shared
    return [replace(claim, kind="preserve") for claim in claims if claim.held_on] if is_later else claims


def _added(work: Work, base: str, head: str) -> set[str]:
    diff = work.ws.repo.diff(base, head)
    texts = ((file.path, (diff.head.text(file.path) or "").split("\n")) for file in diff.files if file.new)
    lines = ("".join(rows[n - 1].split()) for path, rows in texts for n in diff.added(path) if n <= len(rows))
    return {line for line in lines if len(line) >= _TELLING_CHARS}


def listed_in(work: Work, answer: Answer[replies.ReviewReply]) -> list[Listed]:
    """They have no ids yet, but for that of an earlier claim which one replaces."""
    found, call = [], answer.calls[-1].id
    findings = answer.value.findings if answer.value else []
    scripts = [(tried := script_of(work, each)) and tried.script for each in findings]
    for number, said in enumerate((answer.value and answer.value.claims) or ()):
        tried = script_of(work, said) if number < MOST_CLAIMS else None
        reason = Message("claim.unknown-run") if said.run else Message("claim.no-script")
        reason = Message("claim.too-many", n=MOST_CLAIMS) if number >= MOST_CLAIMS else reason
        why = work.ws.mask(said.untried or reason)
        claim = Claim(said.same_as or "", said.kind, work.ws.mask(said.text), answer.provider.name, reason=why)
        claim = replace(claim, language=tried.language, script=tried.script) if tried else claim
        own = scripts.index(claim.script) if claim.script in scripts else (said.finding or 0) - 1
        is_explained = 0 <= own < len(findings)
        found.append(Listed(claim, f"{call}#{own if is_explained else f'claim-{number}'}", is_explained))
    return found


def examined(work: Work, known: Sequence[Claim], listed: Sequence[Listed]) -> tuple[list[Claim], list[Listed]]:
    """The known claims that stay, and the new ones, numbered and judged. One that has held is never replaced."""
    from rebut.sandbox.evidence import Examiner

    assert work.runner
    examiner = Examiner(work.runner, work.change.diff)
    replaced = {each.claim.id for each in listed} & {claim.id for claim in known if not claim.held_on}
    numbers = count(1 + max((int(claim.id[1:]) for claim in known), default=0))
    scripts, new = {(c.kind, c.script) for c in known if c.script and c.id not in replaced}, []
    for each in (each for each in listed if (each.claim.kind, each.claim.script) not in scripts):
        claim = each.claim if each.claim.id in replaced else replace(each.claim, id=f"C{next(numbers)}")
        if claim.script:
            work.progress(PROGRESS, Message("claim.running", id=claim.id), False)
            claim = judged(claim, examiner.examine(claim.language, claim.script), work.target.head)
        new.append(each._replace(claim=claim))
    return [claim for claim in known if claim.id not in replaced], new


def as_findings(work: Work, listed: Sequence[Listed]) -> Iterator[Raised]:
    """For broken claims that no finding explains. Those that fail in one way are one finding."""
    groups: list[list[Listed]] = []
    for each in (each for each in listed if each.claim.state == "broken" and not each.is_explained):
        alike = (
            g for g in groups if (a := g[0].claim.head) and (b := each.claim.head) and a.output and fails_alike(a, b)
        )
        if group := next(alike, None):
            group.append(each)
        else:
            groups.append([each])
    for group in groups:
        claim = min((each.claim for each in group), key=lambda claim: claim.kind != "promise")
        is_promise, last = claim.kind == "promise", claim.head.printed.strip().rpartition("\n")[2] if claim.head else ""
        title = Message("claim.promise-broken" if is_promise else "claim.behaviour-broken", text=claim.text)
        description = Message("claim.script-fails", last=last[:300] or "-")
        finding = Finding("", title, description, "P1" if is_promise else "P2", 8, sources=[f"{claim.by}/claims"])
        finding = apply(finding, lifecycle.ProofRan(handed_in(claim.by, claim.language, claim.script)))
        yield anchors.raised(finding, work.change, *(each.key for each in group)), None


def summary(claim: Claim) -> str:
    """For a later reviewer."""
    state = "holds" if claim.held_on else "broken" if claim.state == "broken" else "not shown"
    return f"{claim.id} [{claim.kind}, {state}] {claim.text}"
