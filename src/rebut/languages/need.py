"""Packages that one side of a change needs and the user's environment does not have."""

from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path
from typing import Literal

from rebut.core.record import dataclass
from rebut.languages.tools import Tools
from rebut.messages import Text

Cause = Literal["absent", "missing", "different"]


@dataclass(frozen=True)
class Recipe:
    """How rebut prepares them in a folder of its cache. Both commands start there, and see nothing of the project."""

    files: Mapping[str, str]
    """All that the folder holds at first, and the key of what is prepared. Nothing in them may make the package manager
    run code, or turn to an address that only the change names."""
    download: str
    """A shell command that has the network. It must run no code of a package, such as an install script or a build."""
    manager: Tools
    """The package manager and its toolchain."""
    tools: Callable[[Path], Tools]
    """From the prepared folder, what takes the place of the language's `tools`."""
    settings: Tools = field(default_factory=Tools)
    """The user's and the base's settings for the package manager, with any credentials. Only `download` gets them."""
    finish: str = ""
    """A shell command without the network, for builds and install scripts."""


@dataclass(frozen=True)
class Need:
    cause: Cause
    """`absent`: the change leaves the dependencies alone, and the user has installed none.
    `missing`: it adds or removes some, and this side lacks one. Tests still run, as most will not need it.
    `different`: it changes versions, and this side needs others than are installed. No run would say anything."""
    install: str
    """The command with which the user would install them, from the top of the project."""
    recipe: Recipe | None
    refusal: Text = ""
    """Why there is no recipe."""
