"""What the user says about who is asked."""

from dataclasses import field

from rebut.core.record import dataclass
from rebut.messages import Locale


@dataclass(kw_only=True)
class ModelOptions:
    reviewers: list[str] = field(default_factory=list)
    verifier: str | None = None
    verify: bool = True
    allow: list[str] = field(default_factory=list)
    author: str | None = None
    lang: Locale | None = None
    task: str = ""
    conversation: str = ""
    connection: str = ""
    """The id of the agent's connection. A provider can be allowed for as long as that is open."""
    again: str = "rebut review"
    """The command that does this once more."""
