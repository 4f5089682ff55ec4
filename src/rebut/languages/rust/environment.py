"""What a run is given of the user's Rust: the toolchain, and a Cargo home that holds packages and no credentials."""

import posixpath
import re
import shutil
from pathlib import Path

from rebut.core.job import HOME
from rebut.languages.language import in_subshell
from rebut.languages.machine import Toolchain
from rebut.languages.rust import config
from rebut.languages.rust.downloaded import ignored_lock, missing
from rebut.languages.rust.launcher import launcher
from rebut.languages.rust.manifests import LOCK, crates_of, joined
from rebut.languages.rust.toml import Table, only, table, written
from rebut.languages.rust.toolchain import installed
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

CARGO_HOME = Path(HOME, ".cargo")
NOT_DOWNLOADED = (
    r"(?m)^error: (?:no matching package named|no matching package found\nsearched package name:"
    r"|failed to (?:get|download|load source for dependency)) `([\w-]+)"
    r"|^error: failed to select a version for the requirement `([\w-]+)[\s\S]*offline mode"
)
_VARIABLES = {
    "CARGO_NET_OFFLINE": "true",
    # Test names are read from what Cargo prints.
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    # Newer versions build otherwise where CI is set, as it is for tests alone.
    "CARGO_BUILD_INCREMENTAL": "true",
}
_OWN_COMMANDS = ("cargo-clippy", "cargo-fmt", "cargo-miri")


def tools(side: Side, folder: str) -> Tools:
    root, home = crates_of(side.tree).root(folder), config.cargo_home()
    found = with_packages(side, folder, home) + Tools(watched=[*home.glob("registry/cache/*"), *home.glob("git/*/*")])
    if names := missing(side, root):
        found += Tools(faults=[Message("rust.not-downloaded", names=names, command=in_subshell(root, "cargo fetch"))])
    return found


def with_packages(side: Side, folder: str, home: Path, lock: Path | None = None) -> Tools:
    """`home` holds the downloads. `lock` serves where the workspace has none committed."""
    crates, toolchain = crates_of(side.tree), installed(side.machine, side.tree, folder)
    if not toolchain.cargo:
        return toolchain.tools
    root = crates.root(folder)
    locks = {one: ignored_lock(side.machine, one) for one in sorted({root, *crates.roots.values()})}
    locks[root] = lock or locks[root]
    copied = {posixpath.join(one, LOCK): file for one, file in locks.items() if file and not side.has(one, LOCK)}
    downloads = [
        Mount(home / name, at=CARGO_HOME / name, access="overlay")
        for name in ("registry", "git")
        if (home / name).is_dir()
    ]
    own = Tools(downloads + _subcommands(), variables=_VARIABLES, unwatched=[NOT_DOWNLOADED], copied=copied)
    settings = _user_settings(side, config.of_user(side.machine, root)) + _project_settings(side, root)
    return settings + toolchain.tools + launcher(toolchain.cargo, side.tree) + own


def _subcommands() -> list[Mount]:
    """Such as nextest, for a command that the user named."""
    programs = sorted(config.cargo_home().glob("bin/cargo-*"))
    own = (file for file in programs if file.is_file() and file.name not in _OWN_COMMANDS)
    return [Mount(file, at=CARGO_HOME / "bin" / file.name) for file in own]


def _user_settings(side: Side, settings: Table) -> Tools:
    """Wrappers, linkers and flags are left out: they serve speed, and name programs that a run may not have."""
    kept = (
        config.sources(settings)
        | only(settings, "alias profile resolver")
        | {"build": only(settings.get("build"), "jobs")}
    )
    folders = (Path(name) for name in config.source_folders(settings))
    mounts = [
        Mount(folder, "<cargo sources>")
        for folder in folders
        if folder.is_dir() and not side.machine.is_private(folder) and not config.cargo_home().is_relative_to(folder)
        if not folder.is_relative_to(side.machine.repo.root) or _is_untracked(side, folder)
    ]
    return Tools(mounts, files={"home/.cargo/config.toml": written(kept)})


def _is_untracked(side: Side, folder: Path) -> bool:
    return bool(side.machine.untracked(folder.relative_to(side.machine.repo.root).as_posix()))


def _project_settings(side: Side, root: str) -> Tools:
    settings, machine, found = config.of_project(side.tree, root), side.machine, Tools()
    # A compiler cache needs its server and its folder.
    if re.search("[ck]ache", posixpath.basename(str(table(settings, "build").get("rustc-wrapper", "")))):
        found += Tools(variables={"RUSTC_WRAPPER": ""})
    linkers = set(re.findall(r"\b(?:clang|mold|lld|wild)\b", str(only(settings, "build target"))))
    for name in sorted(linkers) + ["cc"] * (not Path("/usr/bin/cc").exists()):
        found += machine.toolchain(Toolchain(name))
    for name in config.source_folders(settings):
        # What `cargo vendor` wrote need not be committed.
        if (vendored := machine.untracked(joined(root, name))) and _holds_crates(vendored, machine.repo.root):
            found += Tools([Mount(vendored)])
    return found + Tools(faults=[Message("rust.no-linker")] * (not shutil.which("cc")))


def _holds_crates(folder: Path, project: Path) -> bool:
    return folder.resolve().is_relative_to(project) and any(folder.glob("*/.cargo-checksum.json"))
