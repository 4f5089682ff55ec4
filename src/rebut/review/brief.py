"""All that a model is told about the work: the change, its purpose, the base's notes and the probes' hints."""

from collections.abc import Sequence
from dataclasses import field, replace

from rebut.core.criteria import listed_criteria
from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.core.rounds import Round
from rebut.core.signal import Signal
from rebut.core.text import listed
from rebut.git.change import Change, Part
from rebut.git.packet import surroundings
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message
from rebut.project.evidence import pictures_in
from rebut.review.work import Work
from rebut.roles.prompts import Material

_MOST_HINTS = 40
_FRAME_CHARS = 3_500
_CAPTIONS = {
    "change": "The change:",
    "code": "The files under review, shown as if newly added:",
    "plan": "The plan, shown as a new file:",
    "content": "The text, shown as a new file:",
}


@dataclass(frozen=True)
class Brief:
    """Its texts are masked already."""

    work: Work
    purpose: str | None = None
    criteria: str = ""
    evidence: dict[str, str] = field(default_factory=dict)
    focus: Sequence[str] = ()
    earlier: Sequence[str] = ()
    """The findings of earlier rounds, a line each."""
    signals: Sequence[Signal] = ()
    room: int | None = None
    """The size of a request, once a model has refused a larger one."""

    @classmethod
    def of(cls, work: Work, current: Round) -> "Brief":
        told = current.purpose, current.criteria, current.evidence, current.focus, current.earlier or ()
        return cls(work, *told, room=current.room)

    def supplied_with(self, evidence: dict[str, str]) -> "Brief":
        return replace(self, evidence={name: self.work.ws.mask(text) for name, text in evidence.items()})

    def background(self) -> list[Material]:
        purpose = self.purpose or "The intent is unknown: no purpose was given."
        return [
            Material("purpose", "Why this work exists, as its author claims:", purpose),
            Material("criteria", "The acceptance criteria:", _numbered(self.criteria)),
            Material("notes", "The maintainers' notes for reviewers:", self.work.ws.mask(self.work.policy.notes)),
            *self.supplied(),
        ]

    def supplied(self) -> list[Material]:
        return [
            Material("evidence", f"Supplied as evidence ({name}):", text, pictures_in(text))
            for name, text in self.evidence.items()
        ]

    def leads(self, paths: list[str] | None = None) -> list[Material]:
        """What probes and earlier rounds have found."""
        changed = self.work.change.diff.by_path
        signals = [s for s in self.signals if paths is None or s.file in paths or s.file not in changed]
        known = [f"{s.file}:{s.line}: {s.title}" for s in signals if s.severity == "P1"]
        hints = [f"{s.file}:{s.line}: {s.title}. {s.description}" for s in signals if s.severity != "P1"]
        earlier = "Raised in earlier rounds, and checked separately. If you meet one again, give its id as `same_as`:"
        return [
            Material("known", "Already reported by static checks; do not repeat these:", self._lines(known)),
            Material("hints", "Leads from static checks. Many are harmless:", self._lines(hints)),
            Material("earlier", earlier, "\n".join(self.earlier)),
        ]

    def worries(self, reviewer: Reviewer) -> Material:
        """`NAME=TEXT` is for the provider or role of that name alone; any other text is for all."""
        ws, worries = self.work.ws, []
        for entry in self.focus:
            name, addressed, text = entry.partition("=")
            if not addressed or name not in {*ws.settings.providers, "host", *ws.roster.ids}:
                worries.append(entry)
            elif name in (reviewer.provider.name, reviewer.role.id):
                worries.append(text)
        caption = "The user asks you to look closely at this, and still at all the rest:"
        return Material("focus", caption, "\n".join(worries))

    def the_change(self, change: Change, part: Part, reviewer: Reviewer, room: int) -> list[Material]:
        caption = _CAPTIONS[self.work.target.kind]
        if change.base is not self.work.change.base:
            caption = "What has changed since this work was last reviewed:"
        materials = [Material("files", "Also changed:", self._others(part)), Material("diff", caption, part.text)]
        if not reviewer.reads_files:
            around = surroundings(change, part.paths, min(room - len(part.text), max(4_000, len(part.text) // 3)))
            materials.append(Material("context", "Code around it, as it now is:", around))
        return materials

    def room_for_change(self, limit: int) -> int:
        """What is left for the diff itself, in a request of at most `limit` characters."""
        limit = min(limit, self.room or limit)
        others = sum(len(m.text) + len(m.caption) for m in self.background()) + sum(map(len, self.focus))
        if others > limit // 2:
            raise UserError(Message("review.background-too-long", size=others, limit=limit))
        listings = sum(len(m.text) for m in self.leads()) + len(self._others(Part()))
        return max(limit // 4, limit - others - listings - _FRAME_CHARS)

    def _others(self, part: Part) -> str:
        sent, shown = dict.fromkeys(file.path for file in self.work.change.files), set(part.paths)
        skipped = [f"{entry.path} ({entry.reason})" for entry in self.work.coverage if entry.path not in sent]
        apart = [path for path in sent if path not in shown]
        rows = [f"Not shown: {listed(skipped, 30)}"] if skipped else []
        return "\n".join([*rows, f"Reviewed separately: {listed(apart, 40)}"] if apart else rows)

    def _lines(self, rows: list[str]) -> str:
        more = [f"({len(rows) - _MOST_HINTS} more)"] if len(rows) > _MOST_HINTS else []
        return self.work.ws.mask("\n".join([*(row[:300] for row in rows[:_MOST_HINTS]), *more]))


def _numbered(criteria: str) -> str:
    numbered = "\n".join(f"{name}. {criterion}" for name, criterion in listed_criteria(criteria).items())
    return f"{criteria.rstrip()}\n\nBy number:\n{numbered}" if numbered else criteria
