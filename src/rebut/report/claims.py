"""What a report says of claims, whatever the format."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rebut.core.claim import Claim, State
from rebut.core.finding import Finding
from rebut.core.proof import Proof
from rebut.core.report import Report
from rebut.core.run import Picture
from rebut.messages import Message, Text
from rebut.report.pictures import before_and_after, without_mentions

MARKS: dict[State, str] = {"shown": "✓", "kept": "✓", "broken": "✗", "unshown": "–", "untried": "–"}
"""In the order in which claims are listed."""
KINDS = {"promise": Message("claims.promise"), "preserve": Message("claims.old-behaviour")}
_LONGEST_SEEN = 200


class Row(NamedTuple):
    state: State
    id: str
    text: Text
    seen: str = ""
    pictures: Sequence[Picture] = ()


def listed(report: Report) -> list[Claim]:
    """A broken claim is told with its finding. Only a pass, which leads with its claims, has to own up to it there."""
    told = {finding.id for finding in report.findings if finding.is_open and report.verdict != "pass"}
    claims = [claim for claim in report.claims if claim.state != "broken" or claim.finding not in told]
    return sorted(claims, key=lambda claim: list(MARKS).index(claim.state))


def rows(report: Report) -> list[Row]:
    """One for each claim that is listed, but only one for all behaviour that was kept."""
    claims = listed(report)
    found = [row_of(claim) for claim in claims if claim.state != "kept"]
    if kept := [_named(claim) for claim in claims if claim.state == "kept"]:
        found.insert(sum(row.state == "shown" for row in found), Row("kept", "", Message("claims.kept", claims=kept)))
    return found


def row_of(claim: Claim) -> Row:
    if claim.holds:
        return Row(claim.state, claim.id, claim.text, seen(claim), before_and_after(claim.base, claim.head))
    if claim.state == "broken":
        said = Message("claims.broken", text=claim.text, why=claim.finding or claim.reason)
    elif claim.state == "unshown":
        said = Message("claims.not-shown", text=claim.text, why=claim.reason)
    else:
        said = Message("claims.not-tried", text=claim.text, why=claim.reason)
    return Row(claim.state, claim.id, said)


def seen(claim: Claim) -> str:
    """The last line that its script printed with the change."""
    printed = without_mentions(claim.head.printed, claim.head) if claim.head else ""
    last = printed.strip().rpartition("\n")[2].strip()
    return last if len(last) <= _LONGEST_SEEN else f"{last[: _LONGEST_SEEN - 1]}…"


def broken_by(finding: Finding, claims: Sequence[Claim]) -> list[Text]:
    """Only by its id, where the finding's title has a claim's words."""
    broken = (claim for claim in claims if claim.state == "broken" and claim.finding == finding.id)
    return [claim.id if claim.text in str(finding.title) else _named(claim) for claim in broken]


def beside(finding: Finding, claims: Sequence[Claim], shown: Proof | None) -> Claim | None:
    """A claim that the finding breaks, to be shown with it if no proof is, or none with a picture."""
    broken = [c for c in claims if c.state == "broken" and c.finding == finding.id and finding.is_open]
    pictured = [claim for claim in broken if claim.head and claim.head.pictures]
    if not (shown and shown.head):
        return next(iter(pictured or broken), None)
    return None if shown.head.pictures else next(iter(pictured), None)


def in_short(claim: Claim) -> dict[str, Any]:
    """As data, without its script and its runs."""
    facts = {"id": claim.id, "kind": claim.kind, "text": claim.text, "state": claim.state}
    more = {"seen": seen(claim), "reason": str(claim.reason), "finding": None if claim.holds else claim.finding}
    return facts | {name: value for name, value in more.items() if value}


def _named(claim: Claim) -> Message:
    return Message("claims.named", id=claim.id, text=claim.text)
