"""What rebut needs of a forge, for one pull request. There is no way to approve or to merge."""

from typing import Protocol

from rebut.core.pull import Check, Comment, Pull, Spot, Thread
from rebut.core.verdict import Verdict


class Forge(Protocol):
    suggests: bool
    """Whether it offers to apply a `suggestion` block."""

    def pull(self) -> Pull: ...

    def checks(self, commit: str) -> list[Check]: ...

    def reviews(self) -> dict[str, bool]:
        """By name, whether that person approves or asks for changes."""

    def me(self) -> str:
        """The token's account, as comments name their author."""

    def maintains(self, comment: Comment) -> bool:
        """Whether its author is a maintainer."""

    def comments(self) -> list[Comment]:
        """Those on the pull request as a whole, the oldest first."""

    def threads(self) -> list[Thread]: ...

    def comment(self, body: str) -> None: ...

    def edit(self, comment: Comment, body: str) -> None: ...

    def open_thread(self, pull: Pull, spot: Spot, body: str) -> None: ...

    def edit_thread(self, thread: Thread, body: str) -> None:
        """Its first comment."""

    def resolve(self, thread: Thread, resolved: bool) -> None: ...

    def set_status(self, commit: str, name: str, verdict: Verdict, text: str) -> None: ...


def last_line(hunk: str | None) -> str:
    """The piece of the diff that comes with a comment ends at the line that it is about."""
    return (hunk or "").rstrip("\n").rpartition("\n")[2][1:].removesuffix("\r")
