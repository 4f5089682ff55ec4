"""A finding. `lifecycle.py` has all the ways in which it changes."""

from dataclasses import field
from typing import Literal

from rebut.core.plain import digest
from rebut.core.profiles import CHECK, META_REVIEW, RED_TEAM
from rebut.core.proof import Proof
from rebut.core.record import dataclass
from rebut.core.signal import NEED_RUN, Severity
from rebut.messages import Message, Text

Status = Literal["unverified", "confirmed", "partial", "rejected", "deferred", "fixed", "waived"]
Escalation = Literal["regression", "broken_promise"]
Shelf = Literal["shown", "please_verify", "appendix", "archive"]

HOST = "host"
PROBE = "probe"
AUTHOR = "author"
PERSON = "person"
IMPORT = "import"
_INFORMED = (RED_TEAM, META_REVIEW, CHECK, "verifier")

STATUS_NAMES: dict[Status, Message] = {
    "unverified": Message("ruling.status-unverified"),
    "confirmed": Message("ruling.status-confirmed"),
    "partial": Message("ruling.status-partial"),
    "rejected": Message("ruling.status-rejected"),
    "deferred": Message("ruling.status-deferred"),
    "fixed": Message("ruling.status-fixed"),
    "waived": Message("ruling.status-waived"),
}


@dataclass
class Quote:
    file: str
    line: int | None
    quote: str


@dataclass(frozen=True)
class Ruling:
    status: Status
    by: str
    reason: Text
    fix: str = ""
    evidence: list[Quote] = field(default_factory=list)
    severity: Severity | None = None


@dataclass
class Excerpt:
    start: int
    lines: list[str]


@dataclass(frozen=True)
class Mark:
    """A line that a change added or removed. A few of them tell whether that change is in some other tree."""

    file: str
    text: str
    added: bool
    layout: bool = False
    """Its text is a line as it is written, or two that follow each other: white space and order count."""
    loose: bool = False
    """It tells the change from its base even without the quotes, brackets and line breaks that formatters alter."""


@dataclass(frozen=True)
class Fix:
    """How a finding was closed, so that undoing the fix opens it again."""

    was: Status
    ruling: Ruling | None
    closed_by: Ruling
    trees: list[str]
    quote_gone: bool
    before: dict[str, str | None]
    """The blobs that the fix replaced, by path."""


@dataclass(frozen=True)
class History:
    """What rebut needs to follow a finding from tree to tree. It is stored, and left out of reports."""

    claims: list[str] = field(default_factory=list)
    """Ids of the claims merged into it, so that a replayed reply adds nothing."""
    accounts: list[str] = field(default_factory=list)
    """What those claims said in other words. Merging is a guess, so the verifier has to see them too."""
    probes: list[str] = field(default_factory=list)
    """The probe signals that report it now."""
    test_command: str | None = None
    tests: list[str] = field(default_factory=list)
    """The `--test-command` under which a probe raised it, and the tests that failed."""
    base: str = ""
    born: str = ""
    """The round that raised it."""
    reviews: list[str] = field(default_factory=list)
    threads: list[str] = field(default_factory=list)
    fingerprint: list[Mark] = field(default_factory=list)
    open_in: list[str] = field(default_factory=list)
    """Trees in which it was raised or upheld."""
    asked_in: list[str] = field(default_factory=list)
    """Trees for which a verifier has answered."""
    appeals: list[str] = field(default_factory=list)
    """The author's answers that a verifier has heard."""
    ruled_on: str = ""
    """The `code_id` that it had at its last ruling."""
    void: bool = False
    """The last ruling on it did not count."""
    within: str = ""
    """The definition in which it was raised. That tells it from the same words elsewhere in the file."""
    fix: Fix | None = None


@dataclass(frozen=True)
class Finding:
    id: str
    title: Text
    description: Text
    severity: Severity
    confidence: int
    file: str | None = None
    line: int | None = None
    sources: list[str] = field(default_factory=list)
    origin: Literal["first", "new", "recurring"] = "first"
    status: Status = "unverified"
    proven: bool = False
    proof: Proof | None = None
    quote: str = ""
    suggestion: Text = ""
    kind: str | None = None
    anchored: bool = False
    side: Literal["head", "base"] = "head"
    introduced: bool = False
    """Its line is one that the change added or removed."""
    excerpt: Excerpt | None = None
    ruling: Ruling | None = None
    answer: Ruling | None = None
    """The author's last answer that went to a verifier."""
    note: Text | None = None
    escalated: Escalation | None = None
    """Why it is a P1 although it was rated lower."""
    rule: Quote | None = None
    """The project's written rule that it breaks, as it stands in the shared base."""
    history: History = field(default_factory=History)

    @property
    def key(self) -> str:
        """Tells it from the others, also before it has an id."""
        return self.id or self.history.claims[0]

    @property
    def is_open(self) -> bool:
        return self.status in ("unverified", "confirmed", "partial")

    @property
    def upheld(self) -> bool:
        return self.status in ("confirmed", "partial")

    @property
    def askers(self) -> set[str]:
        """Who raised it: providers' names, `probe` and `import`."""
        return {source.partition("/")[0] for source in self.sources}

    @property
    def needs_run(self) -> bool:
        """Only a review with --run can close it."""
        return self.proven or any(key.partition("|")[0] in NEED_RUN for key in self.history.probes)

    @property
    def corroborated(self) -> bool:
        """Two sources agree, of which neither had seen the other's findings."""
        return sum(source.partition("/")[2] not in _INFORMED for source in self.sources) > 1

    @property
    def code_id(self) -> str:
        return digest(["".join(line.split()) for line in self.excerpt.lines] if self.excerpt else self.quote)

    @property
    def shelf(self) -> Shelf:
        if self.upheld or self.confidence >= 7 or (self.history.fix and self.history.fix.was != "unverified"):
            return "shown"
        return "please_verify" if self.credible else "appendix" if self.confidence >= 3 else "archive"

    @property
    def credible(self) -> bool:
        """Likely enough that it has to be verified."""
        return self.confidence >= 5 or self.history.void

    def reaches(self, fail_on: Severity) -> bool:
        return self.severity <= fail_on

    def order(self) -> tuple[str, int, str, int, str, str]:
        return self.severity, -self.confidence, self.file or "", self.line or 0, str(self.title), str(self.description)


def add_once(items: list[str], *new: str) -> None:
    items.extend(item for item in dict.fromkeys(new) if item not in items)
