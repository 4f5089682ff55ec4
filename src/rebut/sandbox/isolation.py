"""The folders of one run, and what keeps a run inside them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from rebut.core.record import dataclass
from rebut.git import scratch
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text


@dataclass(frozen=True)
class Folders:
    copy: Path
    own: Path
    """Holds `scratch`, `home` and what the launcher writes."""
    tmp: Path
    place: Path
    """Where the copy should appear."""
    network: bool = False


class Isolation(Protocol):
    name: str
    holds_processes: bool
    """Whether all that a run starts ends with it."""
    keeps_paths: bool
    """Whether the copy does appear at its place."""

    def obstacle(self) -> Text | None:
        """Why nothing can run, with the remedy."""

    def seen(self, folders: Folders) -> Folders:
        """Where a run finds these folders."""

    def enclose(self, folders: Folders, tools: Tools) -> list[str]:
        """Prepare the folders, and give the words that go before a command."""


@contextmanager
def new_folders(place: Path) -> Iterator[Folders]:
    with scratch.temporary() as folder:
        yield Folders(folder / "copy", folder / "own", folder / "tmp", place)


def in_order(tools: Tools) -> list[Mount]:
    """Each before those that lie in it. Of two at one place, the later stands."""
    return sorted({mount.place: mount for mount in tools.mounts}.values(), key=lambda mount: mount.place)


def with_remedy(cause: Text, remedy: Text) -> Message:
    return Message("problem.phrase", cause=cause, remedy=remedy)
