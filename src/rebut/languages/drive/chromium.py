"""Find a Chromium that can start in the sandbox."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rebut.languages.machine import Machine

_NAMES = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome")
_OF_PLAYWRIGHT = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome")


def find_chromium(machine: Machine) -> Path | None:
    """A run reads its whole folder, which must therefore hold nothing private."""
    programs = filter(None, map(_unwrapped, filter(Path.is_file, _candidates(machine))))
    own = (one for one in programs if not one.is_relative_to(machine.repo.root))
    return next((one for one in own if not machine.is_private(one.parent)), None)


def _candidates(machine: Machine) -> Iterator[Path]:
    if machine.chromium:
        yield machine.chromium
        return
    yield from map(Path, filter(None, map(shutil.which, _NAMES)))
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"), Path.home() / "Library/Caches"
    named = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    for folder in [Path(named)] if named else [cache / "ms-playwright" for cache in caches]:
        for pattern in _OF_PLAYWRIGHT:
            yield from sorted(folder.glob(pattern), key=_revision, reverse=True)


def _revision(program: Path) -> int:
    return int(re.sub(r"\D", "", program.parent.parent.name) or 0)


def _unwrapped(program: Path) -> Path | None:
    """Distributions start it by a script that needs more of /etc than a run sees. A snap cannot start there at all."""
    real = program.resolve()
    name, prefix = real.name.removesuffix(".sh"), real.parent.parent
    beside = real, real.with_name(name), real.with_name("chrome")
    for file in (*beside, *(prefix / lib / name / name for lib in ("lib", "lib64"))):
        with suppress(OSError), file.open("rb") as opened:
            if file.name != "snap" and os.access(file, os.X_OK) and opened.read(2) != b"#!":
                return file
    return None
