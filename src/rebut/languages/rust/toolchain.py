"""Find the toolchain that the user's `cargo` stands for. rustup is never run, as it downloads what a project names."""

import os
import posixpath
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.machine import Machine, Toolchain
from rebut.languages.rust.toml import parsed, table, text_at
from rebut.languages.tools import Tools
from rebut.messages import Message

_FILES = ("rust-toolchain", "rust-toolchain.toml")


class Installed(NamedTuple):
    cargo: Path | None
    tools: Tools
    lacking: str = ""
    """The channel that is asked for, if rustup does not have it."""

    def has(self, program: str) -> bool:
        return self.cargo is not None and self.cargo.with_name(program).is_file()


def installed(machine: Machine, tree: Tree, folder: str) -> Installed:
    home = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup").absolute()
    found = shutil.which("cargo")
    places = (Path(found), Path(found).resolve()) if found else ()
    if any(place.with_name("rustup").exists() for place in places) or (not found and (home / "toolchains").is_dir()):
        return _from_rustup(machine, home, tree, folder)
    rustc = machine.program(Toolchain("rustc", ["--print", "sysroot"], "bin/rustc"))
    beside = rustc.with_name("cargo") if rustc else None
    if not rustc or not (cargo := beside if beside and beside.is_file() else machine.program(Toolchain("cargo"))):
        return Installed(None, Tools(faults=[Message("rust.no-cargo")]))
    return Installed(
        cargo, _tools(machine, rustc) + _tools(machine, cargo) if cargo != beside else _tools(machine, cargo)
    )


def _tools(machine: Machine, program: Path) -> Tools:
    own = Tools(path=[program.parent], watched=[program], found=[str(program)])
    return machine.installation(program.parent.parent, "<rust>") + own


def _from_rustup(machine: Machine, home: Path, tree: Tree, folder: str) -> Installed:
    settings = parsed(text_at(home / "settings.toml"))
    default = str(settings.get("default_toolchain", "stable"))
    channel = (
        os.environ.get("RUSTUP_TOOLCHAIN") or _asked(machine, table(settings, "overrides"), tree, folder) or default
    )
    # The rest of a name is the host, which starts with a letter where a date starts with a digit.
    named = re.compile(rf"{re.escape(channel)}(-[a-z].*)?")
    folders = [one for one in sorted(home.glob("toolchains/*")) if named.fullmatch(one.name)]
    folders.sort(key=lambda one: not default.endswith(one.name.removeprefix(channel)))
    watched = Tools(watched=[home / "toolchains", home / "settings.toml"])
    for cargo in (one.resolve() / "bin/cargo" for one in folders):
        if cargo.is_file() and not cargo.is_relative_to(machine.repo.root):
            return Installed(cargo, _tools(machine, cargo) + watched)
    return Installed(None, watched + Tools(faults=[Message("rust.no-channel", channel=channel)]), channel)


def _asked(machine: Machine, overrides: dict[str, object], tree: Tree, folder: str) -> str:
    """By the nearest override or toolchain file."""
    root = machine.repo.root
    inside = [
        (root / above, [tree.text(posixpath.join(above, name)) or "" for name in _FILES])
        for above in ancestors(posixpath.join(folder, "x"))
    ]
    outside = [(above, [text_at(above / name) for name in _FILES]) for above in root.parents]
    for place, texts in inside + outside:
        if str(place) in overrides:
            return str(overrides[str(place)])
        if text := next(filter(None, texts), "").strip():
            # A toolchain that is given by its path could be any folder of the machine.
            channel = str(table(parsed(text), "toolchain").get("channel", text))
            return channel if re.fullmatch(r"\w[\w.-]*", channel) else ""
    return ""
