"""What the user asks of a review."""

from dataclasses import field, replace

from rebut.core.errors import UserError
from rebut.core.profiles import ALIASES, PROFILES
from rebut.core.record import dataclass
from rebut.core.rounds import Round
from rebut.dedupe.foreign import Foreign
from rebut.git.target import Selector, Target
from rebut.llm.options import ModelOptions
from rebut.messages import Message
from rebut.sandbox.options import RunOptions


@dataclass(kw_only=True)
class Options(ModelOptions):
    selector: Selector = field(default_factory=Selector)
    target: Target | None = None
    """Trees that are frozen already, in place of what the selector names."""
    why: str | None = None
    focus: list[str] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    profile: str = "quick"
    new: bool = False
    rounds: int | None = None
    retry: bool = False
    run: RunOptions | None = None
    """None unless code may be run."""
    test_command: str | None = None
    mutants: bool = False
    criteria: str = ""
    roles: list[str] = field(default_factory=list)
    """Further reviewers, beside the profile's."""
    accept_single: bool = False
    imports: list[Foreign] = field(default_factory=list)
    follows: Round | None = None
    """The round whose claims hold for this one, if that is not the last on its branch."""
    recheck: list[str] = field(default_factory=list)
    """The ids of another review's findings that this one is to rule on, however slight they are."""

    def checked(self) -> "Options":
        profile = ALIASES.get(self.profile, self.profile)
        if profile not in PROFILES:
            raise UserError(Message("profile.unknown", name=profile, choices=list(PROFILES)))
        return replace(self, profile=profile)
