"""Find the user's toolchains, without running anything that lies in the project."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rebut.git.repo import Repo
from rebut.languages.tools import Mount, Tools
from rebut.store import folders

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
"""Every run can read these."""
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
_SIGNS = (*ENVIRONMENT_SIGNS, "lib/p*/os.py", "include/node", "pkg/tool")
_CREDENTIALS = ("etc/npmrc", "pip.conf", ".condarc", "condarc", "lib/node_modules/npm/npmrc")
_SHIM_SECONDS = 20


class Toolchain(NamedTuple):
    """A program on the user's PATH, whose installation the sandbox may read even where it lies outside /usr."""

    program: str
    locate: Sequence[str] = ()
    """Arguments with which it prints its own path, for when the PATH has only a version manager's shim."""
    below: str = ""
    """Its place in the folder that it prints, if it prints a folder."""


class Machine:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.python: Path | None = None
        """The interpreter that the user named."""
        self.chromium: Path | None = None
        """The browser that the user named."""
        self._programs: dict[str, Path | None] = {}

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self.repo.git.fields("ls-files", "-z")) if self.repo.in_git else set()

    def untracked(self, path: str) -> Path | None:
        """What the user installed or built at this place in the project. A committed environment is the change's own
        word, and could point anywhere."""
        parts = path.split("/")
        if not (self.repo.root / path).exists() or any(one.startswith(f"{path}/") for one in self._tracked):
            return None
        ways = ("/".join(parts[: n + 1]) for n in range(len(parts)))
        return self.repo.root / path if ".." not in parts and self._tracked.isdisjoint(ways) else None

    def program(self, tool: Toolchain) -> Path | None:
        """Where it really lies, unless that is in the project."""
        if tool.program not in self._programs:
            found = shutil.which(tool.program)
            real = self.unshimmed(tool, Path(found)).resolve() if found else None
            self._programs[tool.program] = None if not real or real.is_relative_to(self.repo.root) else real
        return self._programs[tool.program]

    def toolchain(self, tool: Toolchain) -> Tools:
        """Nothing if it is not installed."""
        if not (program := self.program(tool)):
            return Tools()
        own = Tools(path=[program.parent], watched=[program], found=[str(program)])
        return self.installation(program.parent.parent, f"<{tool.program}>") + own

    def installation(self, prefix: Path, label: str) -> Tools:
        """What a run needs of the folder whose `bin` holds a program."""
        hidden = [file for name in _CREDENTIALS if (file := prefix / name).is_file()]
        if self.is_visible(prefix) or prefix == prefix.parent:
            return Tools(hidden=hidden)
        # A program may also lie, or be linked, in the `bin` of a folder that holds much else.
        shared = self.is_private(prefix) or prefix.name == ".local" or not any(any(prefix.glob(s)) for s in _SIGNS)
        parts = [prefix / name for name in ("bin", "lib", "lib64", "pyvenv.cfg")] if shared else [prefix]
        return Tools([Mount(path, label) for path in parts if path.exists()], hidden)

    def is_visible(self, path: Path) -> bool:
        """The copy covers all that lies in the project, also where that is in /usr."""
        return any(path.is_relative_to(folder) for folder in SYSTEM) and not path.is_relative_to(self.repo.root)

    def is_private(self, path: Path) -> bool:
        """Whether it holds the home folder, rebut's records or the project. No run may see such a folder whole."""
        kept = Path.home(), self.repo.state, self.repo.root, folders.cache_folder()
        return any(folder.resolve().is_relative_to(path.resolve()) for folder in kept)

    def absolute(self, name: str) -> Path:
        """A path that the user typed."""
        return Path(os.path.normpath(self.repo.cwd / Path(name).expanduser()))

    def unshimmed(self, tool: Toolchain, program: Path) -> Path:
        """The program behind a version manager's shim, which would need the home folder.

        A shim is a script in a folder `shims` (pyenv, asdf, nodenv) or a link to the manager (Volta, mise, snap).
        """
        program, real, project = program.absolute(), program.resolve(), self.repo.root
        is_shim = program.parent.name == "shims" or not real.name.startswith(tool.program)
        if not (is_shim and tool.locate) or program.is_relative_to(project) or real.is_relative_to(project):
            return program
        with suppress(OSError, subprocess.TimeoutExpired):
            # Not in the project, whose `.tool-versions` could name a program of its own.
            asked = subprocess.run(
                [program, *tool.locate], cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_SHIM_SECONDS
            )
            answer = Path(os.fsdecode(asked.stdout).strip(), tool.below)
            if answer.is_absolute() and answer.is_file():
                return answer
        return program
