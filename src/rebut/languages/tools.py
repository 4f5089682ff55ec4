"""What a language adds to a run: folders to read, programs and variables."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields
from pathlib import Path
from typing import Literal

from rebut.core.record import dataclass
from rebut.messages import Text


@dataclass(frozen=True)
class Mount:
    """A file or folder of the machine that a run can see."""

    source: Path
    label: str = ""
    """What a run's output calls it, in place of its path."""
    at: Path | None = None
    """Where it appears, if not at its own path: in the project, or below `core.job.HOME`."""
    access: Literal["read", "overlay", "private", "write"] = "read"
    """What a run writes to an `overlay` or a `private` folder is gone afterwards. Where the system has no overlays, the
    first is read-only and the second is copied for each run. Only rebut's own caches are ever mounted to `write`."""
    caches: Sequence[str] = ()
    """Folders in it that stay writable, and start empty, where an `overlay` is read-only."""
    needs_caches: bool = False
    """They have to be there even if it lacks them, which without overlays costs a mount for each of its entries."""

    @property
    def place(self) -> Path:
        return self.at or self.source


@dataclass(frozen=True)
class Tools:
    mounts: Sequence[Mount] = ()
    hidden: Sequence[Path] = ()
    """Files in the mounts or the system that may hold credentials. A run finds them empty."""
    own_path: Sequence[str] = ()
    """The project's own programs, which lead the PATH. A relative folder lies in the copy."""
    path: Sequence[Path] = ()
    """The folders of programs that the user has installed."""
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Programs to make in `core.job.BIN`, which is on the PATH: for each name, the words that it stands for."""
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Text files to write, by their paths below `core.job.OWN`."""
    copied: Mapping[str, Path] = field(default_factory=dict)
    """Files that the user's install made, by their paths in the copy. They replace nothing, and may be written over."""
    watched: Sequence[Path] = ()
    """Their times change when a package is installed or removed, and then no stored run is replayed."""
    unwatched: Sequence[str] = ()
    """Patterns for failures that an install can mend without changing those times. Such a run is not stored."""
    found: Sequence[str] = ()
    """For `doctor`: what was chosen, such as the path of the interpreter."""
    faults: Sequence[Text] = ()
    """What is known to be amiss, each with the command that mends it. Shown where no test passes."""

    def __add__(self, other: "Tools") -> "Tools":
        pairs = {each.name: (getattr(self, each.name), getattr(other, each.name)) for each in fields(self)}
        joined = {name: {**a, **b} if isinstance(a, Mapping) else (*a, *b) for name, (a, b) in pairs.items()}
        return Tools(**joined)  # type: ignore[arg-type]
