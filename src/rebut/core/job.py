"""What to run, and on which tree."""

from dataclasses import field
from typing import NamedTuple

from rebut.core.record import dataclass
from rebut.messages import Text

# A job names its folders by these paths, in its command, variables and scratch files. The launcher puts in real ones.
OWN = "/run/rebut"
SCRATCH, HOME, BIN = f"{OWN}/scratch", f"{OWN}/home", f"{OWN}/bin"
PROJECT = f"{OWN}/project"
"""The root of the copy. Its real path may hold spaces."""
CACHE = f"{OWN}/cache"
"""Holds a build cache for each language: see `Build.warm`."""
NOT_RUN = f"{SCRATCH}/not-run"
"""While this file exists, the command has not begun. It holds a code for the reason."""
PICTURES, REMARKS = "pictures", "remarks"
"""In the scratch folder of a script: a folder of screenshots, and lines to put before the last one that it prints."""
OUTPUT = "(output)"
"""Among the files to collect: all that the command printed, uncut."""
FAILED_BUILD = "(failed build)"
"""Among the collected files, unasked: the end of what a build printed that rebut found by itself, if it failed."""


class Component(NamedTuple):
    """One language's code under one manifest."""

    folder: str
    language: str

    @property
    def label(self) -> str:
        return f"{self.folder}/ ({self.language})" if self.folder else self.language


@dataclass(frozen=True)
class Job:
    tree: str
    command: list[str]
    """It starts in the root of the copy."""
    scratch: dict[str, str] = field(default_factory=dict)
    """Files for the scratch folder, which lies outside the copy."""
    collect: list[str] = field(default_factory=list)
    """Scratch files to read back. One that was not written is left out."""
    env: dict[str, str] = field(default_factory=dict)
    """A PYTHONPATH here is added to the project's own."""
    timeout: float | None = None
    """Seconds; by default the policy's."""
    attempt: int = 0
    """Another number is really run again."""
    masked: bool = False
    """For what a model wrote: secrets are masked in the copy, and secret and excluded files are absent."""
    confirmed: bool = False
    """A masked job runs on the whole tree too, and takes from that run only whether it passed."""
    overlay: dict[str, str] = field(default_factory=dict)
    """Files that replace or join the tree's, before it is built."""
    services: bool = True
    """Whether the policy's services are started first."""
    components: tuple[Component, ...] = ()
    """They are built first. The first of each language gives that language's environment."""
    script: str = ""
    """The kind of script that it runs, which may bring tools of its own."""


class CannotRunError(Exception):
    def __init__(self, detail: Text, output: str = "") -> None:
        self.detail, self.output = detail, output
