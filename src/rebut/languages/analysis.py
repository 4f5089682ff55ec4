"""What a language tells the probes that serve all languages. The probes hold the rules and the words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, Self, TypeVar

from rebut.core.signal import Severity
from rebut.languages.context import ProbeContext
from rebut.messages import Text

Body = Literal["works", "empty", "raises", "constant"]
HOOK_CLASS = re.compile(r"Base|Abstract|Mixin|Interface|Null|No[Oo]p|Dummy|Fake|Stub|Hook|Listener|Spec")
"""In the name of a class whose methods may be meant to do nothing."""


class File(Protocol):
    """One version of a file."""

    path: str

    @property
    def is_broken(self) -> bool:
        """Whether it fails to parse."""


F = TypeVar("F", bound=File)


class Symbol(Protocol):
    """A function, a class or another definition."""

    name: str
    """`Type.method` for a member."""
    line: int

    def body(self) -> Body | None:
        """None unless it is a function."""

    def text(self) -> str:
        """With the comments that belong to it."""

    def uses_input(self) -> bool: ...

    def is_never_stub(self) -> bool:
        """Whatever its comments say: it is abstract, or a test double."""

    def may_be_hook(self, worked: bool) -> bool:
        """Whether doing nothing may be its job. `worked` is whether it had a real body before the change."""

    def needs_caller(self) -> bool:
        """False where something is known to call it, judging by its own file."""

    def is_used_in(self, path: str) -> bool: ...

    def is_named_in(self, test: str) -> bool:
        """By the code of that test file, which is known to hold the word."""

    def is_entry_point(self) -> bool: ...

    def severity_if_unused(self, in_new_file: bool) -> Severity | None:
        """None where its callers may live in other projects."""


class Test(Protocol):
    name: str
    line: int

    def text(self) -> str: ...

    def skipped(self) -> tuple[str, str]:
        """`always`, `sometimes` or nothing, and the test, group or file that bears the mark."""

    def size(self) -> int | None:
        """How many of its statements can be reached. None if its body lies elsewhere."""

    def assertions(self) -> tuple[int, int]:
        """How many can fail, and how many cannot."""

    def replaces_assertions(self, before: Self) -> bool:
        """Whether it has gained something that stands in their place, such as a call of a helper."""

    def is_inverted(self, before: Self) -> bool:
        """Whether it has gained a mark with which it passes only if it fails."""


class Misfit(NamedTuple):
    signature: str
    path: str
    cause: Text
    fitted: bool
    """Whether the call was right before the change."""


class StaleUse(NamedTuple):
    """A use of a name that is gone or, with `misfit`, a call that its function rejects."""

    path: str
    line: int
    subject: str
    name: str
    severity: Severity | None
    owner: str = ""
    """The file or class that had the name."""
    misfit: Misfit | None = None
    outcome: Text = ""


class Analysis(NamedTuple, Generic[F]):
    suffixes: Sequence[str]
    changed: Callable[[ProbeContext], Sequence[tuple[F | None, F | None]]]
    """Each changed file, before and after."""
    is_product: Callable[[F], bool]
    """False for a test, an example and generated code."""
    is_test: Callable[[str], bool]
    symbols: Callable[[ProbeContext, F], Mapping[str, Symbol]]
    tests: Callable[[F], Mapping[Any, Test]]
    lost_tests: Callable[[ProbeContext, F, F | None], Sequence[Test]]
    """The deleted tests whose code is all still there, with no new test to take over."""
    stale_uses: Callable[[ProbeContext], Iterable[StaleUse]]
    stub_effects: Mapping[Body, Text] = {}
    """What a stub does, where the language can say that more exactly than the probe."""
    follows_names: bool = True
    """Whether it can tell what a name refers to, which `stale-caller` and `test-only` need."""


def parses(*versions: File | None) -> bool:
    return not any(file and file.is_broken for file in versions)
