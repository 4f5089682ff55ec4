"""Find npm, pnpm, Yarn and Bun. Shims and version pins are followed here, as in a run they would try to download."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.javascript.manifest import from_json, from_yaml, manifest, mapping, table
from rebut.languages.javascript.workspaces import joined, root_of
from rebut.languages.language import in_subshell
from rebut.languages.machine import Machine, Toolchain
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools

NODE = Toolchain("node", ["-p", "process.execPath"])
LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
NAMES = ("npm", "pnpm", "yarn", "bun")
# pnpm would fetch the version that the project pins, and install anew where files are younger than node_modules.
_PNPM = (
    "npm_config_manage_package_manager_versions=false npm_config_package_manager_strict=false "
    "pnpm_config_pm_on_fail=ignore pnpm_config_verify_deps_before_run=false pnpm_config_update_notifier=false"
)
_SETTINGS = {"pnpm": _PNPM, "yarn": "SKIP_YARN_COREPACK_CHECK=1 YARN_IGNORE_PATH=1 YARN_ENABLE_TELEMETRY=0"}


class Wanted(NamedTuple):
    name: str
    version: str = ""


class Installed(NamedTuple):
    program: Path
    home: Path
    """The folder of its package, or the program itself if it stands alone."""
    version: str = ""


def wanted(tree: Tree, folder: str) -> Wanted:
    for home in (root_of(tree, folder), *ancestors(folder)):
        data = manifest(tree, home)
        engine = mapping(mapping(data.get("devEngines")).get("packageManager"))
        pins = (str(data.get("packageManager")), f"{engine.get('name')}@{engine.get('version')}")
        if pin := next(filter(None, (re.match(r"(npm|pnpm|yarn|bun)@([\d.]*)", one) for one in pins)), None):
            return Wanted(pin[1], pin[2])
        for file, name in (LOCKS | {"pnpm-workspace.yaml": "pnpm"}).items():
            if posixpath.join(home, file) in tree.entries:
                return Wanted(name, table(data, "volta").get(name, ""))
    return Wanted("npm")


def install_command(tree: Tree, folder: str) -> str:
    return in_subshell(root_of(tree, folder), f"{wanted(tree, folder).name} install")


def is_berry(tree: Tree, root: str) -> bool:
    """Yarn 2 and later is another program than Yarn 1."""
    name, version = wanted(tree, root)
    lock = tree.text(posixpath.join(root, "yarn.lock")) or ""
    return name == "yarn" and ("\n__metadata:" in lock[:1000] or version.partition(".")[0] not in ("", "0", "1"))


def committed_yarn(tree: Tree, root: str) -> str | None:
    path = from_yaml(tree.text(posixpath.join(root, ".yarnrc.yml"))).get("yarnPath")
    return joined(root, path) if isinstance(path, str) and joined(root, path) in tree.entries else None


def locate(side: Side, root: str, name: str) -> Installed | None:
    """The version that the project pins if the user has it, else the one on their PATH, else their newest."""
    pin, usual = wanted(side.tree, root), list(_usual(side.machine, name))
    kept = [one for path in _kept(name) if (one := _installed(side.machine, path, name))]
    found = [*usual, *sorted(kept, key=lambda one: [int(n) for n in re.findall(r"\d+", one.version)], reverse=True)]
    if name == pin.name == "yarn":
        found = [one for one in found if (one.version[:2] in ("", "0.", "1.")) != is_berry(side.tree, root)]
    return next((one for one in (*(one for one in found if pin == (name, one.version)), *found)), None)


def tools_of(machine: Machine, name: str, installed: Installed) -> Tools:
    program, home, _ = installed
    commands = {name: words(name, program)}
    if name == "npm" and program.with_name("npx-cli.js").is_file():
        commands["npx"] = words(name, program.with_name("npx-cli.js"))
    return Tools(
        [Mount(home, f"<{name}>")] * (not machine.is_visible(home)),
        [file for file in (home / "npmrc", home / ".npmrc") if file.is_file()],
        commands=commands,
        watched=[program],
    )


def words(name: str, program: Path | str) -> list[str]:
    node = ["node"] * bool(re.search(r"\.[cm]?js$", str(program)))
    return ["/usr/bin/env", *_SETTINGS.get(name, "").split(), *node, str(program)]


def available(side: Side, folder: str) -> str | None:
    """The project's own manager, if a run has it."""
    root, name = root_of(side.tree, folder), wanted(side.tree, folder).name
    is_local = side.machine.untracked(posixpath.join(root, "node_modules/.bin", name))
    return (
        name if is_local or (name == "yarn" and committed_yarn(side.tree, root)) or locate(side, root, name) else None
    )


def run_script(side: Side, folder: str, script: str) -> str:
    """npm can run the scripts of most projects whose own manager is not there."""
    name = available(side, folder) or "npm"
    return f"{name} test" if script == "test" and name != "bun" else f"{name} run {shlex.quote(script)}"


def run_program(side: Side, folder: str, command: str) -> str:
    """Under Plug'n'Play only Yarn knows where the programs of packages are."""
    root = root_of(side.tree, folder)
    linker = from_yaml(side.text(root, ".yarnrc.yml")).get("nodeLinker", "pnp")
    return f"yarn exec {command}" if is_berry(side.tree, root) and linker == "pnp" else command


def _usual(machine: Machine, name: str) -> Iterator[Installed]:
    node = machine.program(NODE)
    folders = [*os.get_exec_path(), *([str(node.parent)] if node else ())]
    folders += [str(home / inner) for home in _pnpm_homes() for inner in ("", "bin")]
    for folder in dict.fromkeys(filter(os.path.isabs, folders)):
        if shutil.which(name, path=folder) and (found := _installed(machine, Path(folder, name), name)):
            yield found
            return


def _pnpm_homes() -> list[Path]:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    return [Path(one) for one in (os.environ.get("PNPM_HOME"), Path(data, "pnpm"), Path.home() / "Library/pnpm") if one]


def _kept(name: str) -> Iterator[Path]:
    """The versions that Corepack, pnpm itself, Volta, asdf and mise keep."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    corepack = Path(os.environ.get("COREPACK_HOME") or Path(cache, "node/corepack"))
    volta = Path(os.environ.get("VOLTA_HOME") or Path.home() / ".volta", "tools/image")
    places = [(corepack, f"v1/{name}/*/{file}") for file in (f"bin/{name}.*js", f"bin/{name}-cli.js", f"{name}.js")]
    places += [(volta, f"{name}/*/bin/{name}"), (volta, f"packages/{name}/bin/{name}")]
    places += [(home, f".tools/*/*/bin/{name}") for home in _pnpm_homes()]
    for manager in (Path(folder).parent for folder in os.get_exec_path() if Path(folder).name == "shims"):
        places += [(manager, f"installs/{name}/*/bin/{name}"), (manager, f"installs/{name}/*/{name}")]
    return (path for folder, glob in places for path in sorted(folder.glob(glob)))


def _installed(machine: Machine, path: Path, name: str) -> Installed | None:
    """None for the shim of Corepack or of a version manager, and for what lies in the project."""
    program = _behind_wrapper(path.resolve())
    is_shim = program.parent.name == "shims" or "corepack" in program.parent.parent.name
    if (
        is_shim
        or not program.name.startswith(name)
        or program.is_relative_to(machine.repo.root)
        or not program.is_file()
    ):
        return None
    for home in program.parents[:2]:
        data = from_json(read(home / "package.json"))
        if re.fullmatch(r"npm|pnpm|yarn|@(pnpm|yarnpkg)/.*", str(data.get("name"))) and not machine.is_private(home):
            return Installed(program, home, str(data.get("version")))
    # Corepack keeps Yarn as a single file, in a folder that is named for its version.
    return Installed(program, program, program.parent.name if program.parent.name[:1].isdigit() else "")


def _behind_wrapper(program: Path) -> Path:
    """pnpm and Homebrew install a shell script that starts the program by its path."""
    with suppress(OSError), program.open("rb") as file:
        start = os.fsdecode(file.read(20_000))
        calls = re.findall(r'"(?:\$basedir\w*/|(?=/))([^"$\n]+)" +"\$@"', start) if re.match(r"#!.*sh\b", start) else []
        return next((path.resolve() for call in calls if (path := program.parent / call).is_file()), program)
    return program


def read(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""
