"""What an interpreter has installed, read from its folders."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rebut.core.job import HOME
from rebut.languages.machine import ENVIRONMENT_SIGNS, Machine
from rebut.languages.python.interpreters import interpreter, read
from rebut.languages.python.remembered import remembered
from rebut.languages.python.requirements import normal
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools


class Distribution(NamedTuple):
    version: str
    about: Path
    """Its `.dist-info` or `.egg-info`."""

    @property
    def origin(self) -> str:
        """The JSON that says where it came from, if not from an index."""
        return read(self.about / "direct_url.json")

    @property
    def is_editable(self) -> bool:
        return bool(re.search(r'"editable": *true', self.origin))


class Installed:
    def __init__(self, python: Path) -> None:
        self.python, self.prefix = python, python.parent.parent
        self.settings = read(self.prefix / "pyvenv.cfg")
        self.is_by_uv = bool(re.search(r"(?m)^uv *=", self.settings))
        self.is_environment = any((self.prefix / sign).exists() for sign in ENVIRONMENT_SIGNS)

    @cached_property
    def version(self) -> str:
        """With two or three numbers."""
        said = re.findall(r"(?m)^version(?:_info)? *= *(\d+\.\d+(?:\.\d+)?)", self.settings)
        names = [self.python.resolve().name, *(path.parent.name for path in self.prefix.glob("lib/p*/os.py"))]
        return str([*said, *re.findall(r"\d\.\d+", " ".join(names)), "{}.{}".format(*sys.version_info)][0])

    @property
    def minor(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @cached_property
    def prefixes(self) -> list[Path]:
        """The environment, and each installation that its links lead through."""
        python, homes = self.python, re.findall(r"(?m)^home *= *(/.*)", self.settings)
        found = [*(Path(home.strip()).parent for home in homes), python.resolve().parent.parent]
        found += [self.prefix, self.prefix.resolve()]
        while python.is_symlink():
            python = Path(os.path.normpath(python.parent.resolve() / python.readlink()))
            found.append(python.parent.parent)
        return list(dict.fromkeys(found))

    @cached_property
    def sites(self) -> list[Path]:
        """Where it imports packages from, the first first."""
        own = list(self.sites_in(self.prefix))
        shared = [site for prefix in self.prefixes for site in self.sites_in(prefix)]
        return list(dict.fromkeys([*own * bool(self.settings), *self._user_site, *shared * self._shares]))

    def sites_in(self, prefix: Path) -> Iterator[Path]:
        return (site for site in _all_sites(prefix) if re.search(rf"({self.minor}t?|python3)$", site.parent.name))

    @property
    def _shares(self) -> bool:
        return not self.settings or bool(re.search(r"(?im)^include-system-site-packages *= *true", self.settings))

    @property
    def _user_site(self) -> list[Path]:
        site = Path.home() / f".local/lib/python{self.minor}/site-packages"
        return [site] * (self._shares and site.is_dir())

    @cached_property
    def _entries(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for site in self.sites:
            with suppress(OSError):
                found |= {entry.name: entry for entry in sorted(site.iterdir()) if entry.name not in found}
        return found

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        found: dict[str, Distribution] = {}
        for name, path in self._entries.items():
            if match := re.fullmatch(r"([^-]+)-([^-]+)(-.*)?\.(dist|egg)-info", name):
                found.setdefault(normal(match[1]), Distribution(match[2], path))
        return found

    def has(self, name: str) -> bool:
        """A distribution, or a module of its name that was put there in another way."""
        return name in self.distributions or self.has_module(name.replace("-", "_"))

    def has_module(self, name: str) -> bool:
        return name in self._entries or f"{name}.py" in self._entries

    def command(self, root: Path, words: list[str]) -> str:
        """The one that installs these, for the user to paste in `root`."""
        python = str(self.python.relative_to(root) if self.python.is_relative_to(root) else self.python)
        pip = ["uv", "pip", "install", "--python", python] if self.is_by_uv else [python, "-m", "pip", "install"]
        return shlex.join([*pip, *words])

    def readable(self, machine: Machine) -> Tools:
        """All that a run needs in order to start it."""
        user = [Mount(site, "<python>", Path(HOME, site.relative_to(Path.home()))) for site in self._user_site]
        own = Tools(user, watched=[self.python, *(site for one in self.prefixes for site in _all_sites(one))])
        return sum((machine.installation(prefix, "<python>") for prefix in self.prefixes), own)


def _all_sites(prefix: Path) -> list[Path]:
    # For a distribution's Python, pip installs under /usr/local.
    return [site for place in ("local/lib*", "lib*") for site in sorted(prefix.glob(f"{place}/py*/*-packages"))]


def installed(side: Side, folder: str) -> Installed:
    return _installed(side.machine, interpreter(side, folder))


@remembered
def _installed(machine: Machine, python: Path) -> Installed:
    return Installed(python)
