"""The review stage: every reviewer reads every part of the change."""

from collections.abc import Sequence
from typing import NamedTuple

from rebut.config.settings import SMALLEST_PROMPT, Provider
from rebut.core.absorb import Raised
from rebut.core.finding import Finding
from rebut.core.text import count
from rebut.flows import briefing, panel
from rebut.flows.recall import admit, stamp
from rebut.flows.sitting import Sitting
from rebut.models import replies
from rebut.models.ask import Answer
from rebut.models.recorder import Recorder
from rebut.roles.roster import Role
from rebut.target import places
from rebut.target.change import Change, Part

UNPARSED = "unparsed"


class Seat(NamedTuple):
    provider: Provider
    role: Role


def questions_for(sitting: Sitting, seats: Sequence[Seat], change: Change) -> list[tuple[panel.Question, Part]]:
    # One size for all, so that reviewers beside each other get the same parts.
    limit = min(
        [seat.provider.max_prompt_chars for seat in seats] + ([sitting.round.room] if sitting.round.room else [])
    )
    room = briefing.room_for_change(sitting, limit)
    parts = change.split(room)
    names = {*sitting.ws.settings.providers, "host", *(seat.role.id for seat in seats)}
    found = []
    for provider, role in seats:
        for number, part in enumerate(parts, 1):
            materials = [
                *briefing.background(sitting),
                *briefing.the_change(sitting, change, part, panel.as_role(provider, role), room),
                *briefing.leads(sitting, part.paths if len(parts) > 1 else None),
                briefing.focus(sitting, provider, role.id, names),
            ]
            label = f" part {number} of {len(parts)}" if len(parts) > 1 else ""
            found.append((panel.question(sitting, provider, role, "review", materials, label), part))
    return found


def read(sitting: Sitting, recorder: Recorder, seats: Sequence[Seat], change: Change) -> bool:
    """Whether all of it was read by all of them."""
    while True:
        asked = questions_for(sitting, seats, change)
        answers = panel.ask_all(sitting, recorder, [question for question, _ in asked], replies.ReviewReply)
        refused = [len(q.request.prompt) for (q, _), a in zip(asked, answers, strict=True) if a.outcome == "too_long"]
        smaller = min([*refused, sitting.round.room or max(refused)]) // 2 if refused else 0
        if smaller < SMALLEST_PROMPT:
            break
        sitting.round.room = smaller
    for (_, part), answer in zip(asked, answers, strict=True):
        if answer.outcome != "ok":
            sitting.gaps.append(panel.gap_of(sitting, answer))
            _mark_unread(sitting, part, answer)
    # Until every reviewer has finished, none of their findings is shown: one of them may be the host.
    if not sitting.waiting:
        admit(sitting, [raised for answer in answers for raised in _raised(sitting, answer)])
    for provider, role in seats:
        own = [a for a in answers if (a.provider.name, a.role) == (provider.name, role.id)]
        if own and all(answer.outcome == "ok" for answer in own):
            parts = f", in {len(own)} parts" if len(own) > 1 else ""
            sitting.checked.append(f"{provider.name}/{role.id} read {count(len(change.files), 'file')}{parts}.")
    return all(answer.outcome == "ok" for answer in answers)


def claimed(sitting: Sitting, said: replies.Raised, source: str, claim: str) -> Raised:
    mask = sitting.ws.mask
    finding = Finding("", mask(said.title), mask(said.description), said.severity, said.confidence)
    finding.file, finding.line, finding.quote = said.file or None, said.line, mask(said.quote or "")
    finding.sources, finding.suggestion, finding.kind = [source], mask(said.suggestion or ""), said.kind or None
    places.anchor(finding, sitting.change)
    return stamp(sitting, finding, claim), said.same_as


def _raised(sitting: Sitting, answer: Answer[replies.ReviewReply]) -> list[Raised]:
    source, call = f"{answer.provider.name}/{answer.role}", answer.calls[-1].id
    if answer.value:
        return [claimed(sitting, said, source, f"{call}#{n}") for n, said in enumerate(answer.value.findings)]
    if answer.outcome != "malformed":
        return []
    title = f"A reply from {source} that could not be read as findings"
    kept = Finding("", title, sitting.ws.mask(answer.text), "P2", 5, sources=[source], kind=UNPARSED)
    return [(stamp(sitting, kept, f"{call}#{UNPARSED}"), None)]


def _mark_unread(sitting: Sitting, part: Part, answer: Answer[replies.ReviewReply]) -> None:
    why = "has not answered yet" if answer.outcome == "waiting" else "did not read it"
    paths = set(part.paths)
    for entry in sitting.coverage:
        if entry.path in paths and entry.status == "reviewed":
            entry.status, entry.reason = "failed", f"{answer.provider.name}/{answer.role} {why}"
