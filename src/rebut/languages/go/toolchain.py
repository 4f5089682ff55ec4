"""The user's go command and settings, and the toolchain that a module would switch to."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebut.languages.go.modules import manifest, workspace
from rebut.languages.machine import Machine, Toolchain
from rebut.languages.side import Side

Version = tuple[int, ...]


def version_of(name: str) -> Version:
    """In Go's order: 1.21, 1.21rc1, 1.21.0. Empty for what is no version."""
    if not (found := re.match(r"(?:go)?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4})|(beta|rc)(\d{1,4}))?", name)):
        return ()
    major, minor, patch, stage, number = found.groups()
    # Until 1.20, the first release had no third number.
    rank = 3 if patch or (not stage and int(minor) < 21) else (None, "beta", "rc").index(stage)
    return int(major), int(minor), rank, int(patch or number or 0)


class Go(NamedTuple):
    program: Path

    @property
    def root(self) -> Path:
        return self.program.parent.parent

    @property
    def name(self) -> str:
        return _text(self.root / "VERSION").partition("\n")[0]

    def is_at_least(self, name: str) -> bool:
        """One that was built from source has no version, and is taken to be new."""
        own = version_of(self.name)
        return not own or own >= version_of(name)


def settings(go: Go | None = None) -> dict[str, str]:
    """As `go env` would give those that are set: the variables over `go env -w`, over the toolchain's defaults."""
    usual = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folder = Path.home() / "Library/Application Support" if sys.platform == "darwin" else Path(usual)
    files = [*([go.root / "go.env"] if go else []), Path(os.environ.get("GOENV") or folder / "go/env")]
    texts = (_text(file) for file in files if file.is_absolute())
    written = dict(pair for text in texts for pair in re.findall(r"(?m)^([A-Z]\w*)=(.+)$", text))
    return written | {name: value for name, value in os.environ.items() if value}


def go_path() -> Path:
    return Path(settings().get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")


def module_cache() -> Path:
    return Path(settings().get("GOMODCACHE") or go_path() / "pkg/mod")


def least_version(side: Side, folder: str) -> str:
    return (workspace(side.tree, folder) or manifest(side.tree, folder)).value("go")


def is_too_old(go: Go, side: Side, folder: str) -> bool:
    """Before 1.21, Go tries to build a module that asks for a later one."""
    return go.is_at_least("1.21") and not go.is_at_least(least_version(side, folder))


def chosen(side: Side, folder: str) -> Go | None:
    """As the go command would switch, but only among the toolchains that are on this machine."""
    if not (local := _local(side.machine)) or not local.is_at_least("1.21"):
        return local
    default, _, switches = settings(local).get("GOTOOLCHAIN", "local").partition("+")
    wanted = [default if version_of(default) else local.name]
    least = least_version(side, folder)
    if switches or default in ("auto", "path"):
        wanted += [least, (workspace(side.tree, folder) or manifest(side.tree, folder)).value("toolchain")]
    best = max(map(version_of, wanted))
    if not version_of(local.name) or best == version_of(local.name):
        return local
    known = [local, *_outside(side.machine, _downloaded())]
    ranked = sorted(known, key=lambda go: (version_of(go.name) != best, go != local, version_of(go.name)))
    return next((go for go in ranked if go.is_at_least(least)), local)


def _local(machine: Machine) -> Go | None:
    if program := machine.program(Toolchain("go", ["env", "GOROOT"], "bin/go")):
        return Go(program)
    # Hooks and editors often start with a short PATH.
    roots = [Path(root) for root in (os.environ.get("GOROOT"), "/usr/local/go") if root]
    newest = sorted(Path.home().glob("sdk/go1*"), key=lambda root: version_of(root.name), reverse=True)
    return next(_outside(machine, [*roots, *newest]), None)


def _downloaded() -> list[Path]:
    system = os.uname()
    processor = {"x86_64": "amd64", "aarch64": "arm64"}.get(system.machine, system.machine)
    by_go = module_cache().glob(f"golang.org/toolchain@*.{system.sysname.lower()}-{processor}")
    return sorted([*by_go, *Path.home().glob("sdk/go1*")])


def _outside(machine: Machine, roots: list[Path]) -> Iterator[Go]:
    programs = ((root / "bin/go").resolve() for root in roots)
    return (Go(one) for one in programs if os.access(one, os.X_OK) and not one.is_relative_to(machine.repo.root))


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(errors="replace")
    return ""
