"""What compilers keep between builds. Only a run of the trusted base writes here; others get a layer that is dropped.

Cargo, make and Python judge by the times of files. So a file that is as the cache last saw it gets its time of then,
and any other is newer than all that was built.
"""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from rebut.core.job import CACHE
from rebut.languages.tools import Mount, Tools
from rebut.sandbox.cache import read_json, write_json

_SECOND = 10**9


class BuildCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        state: dict[str, Any] = read_json(folder / "state.json") or {}
        self._times: dict[str, list[Any]] = state.get("times", {})
        """For each path, what it held and its time."""
        self._warmed: list[str] = state.get("warmed", [])

    def has(self, warming: str) -> bool:
        return warming in self._warmed

    def advance(self, contents: Mapping[str, str]) -> None:
        """Before a tree is built into it."""
        now = time.time_ns() - 2 * _SECOND * (not self._times)
        known = self._times
        self._times = {p: known[p] if p in known and known[p][0] == c else [c, now] for p, c in contents.items()}
        self._warmed = self._warmed if self._times == known else []
        self._save()

    def note(self, warming: str) -> None:
        self._warmed.append(warming)
        self._save()

    def mounts(self, names: Iterable[str], access: Literal["private", "write"]) -> Tools:
        for name in names:
            (self._folder / name).mkdir(parents=True, exist_ok=True)
        return Tools([Mount(self._folder / name, at=Path(CACHE, name), access=access) for name in names])

    def set_times(self, copy: Path, contents: Mapping[str, str]) -> None:
        # Python's bytecode records whole seconds, so an edit must not fall in the same one.
        latest = max((moment for _, moment in self._times.values()), default=0)
        time.sleep(min(1, max(0, latest // _SECOND + 1 - time.time())))
        now = time.time_ns()
        for folder, _, names in os.walk(copy):
            for file in (Path(folder, name) for name in names):
                path = file.relative_to(copy).as_posix()
                content, then = self._times.get(path, ("", 0))
                os.utime(file, ns=(then, then) if contents.get(path) == content else (now, now), follow_symlinks=False)

    def _save(self) -> None:
        self._folder.mkdir(exist_ok=True)
        write_json(self._folder / "state.json", {"times": self._times, "warmed": self._warmed})
