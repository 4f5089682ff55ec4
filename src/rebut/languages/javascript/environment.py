"""Node, the package managers and the installed packages."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from importlib.resources import files
from pathlib import Path

from rebut.core.job import PROJECT
from rebut.languages.files import ancestors
from rebut.languages.javascript import managers
from rebut.languages.javascript.managers import NODE, read
from rebut.languages.javascript.manifest import manifest, table
from rebut.languages.javascript.workspaces import members, root_of, roots
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text

RECORDS = (".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml")
"""In node_modules, what each manager says that it installed."""
_PLUG_N_PLAY = (".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", ".pnp.data.json", ".yarn/cache", ".yarn/unplugged")
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_OFFLINE = {
    "npm_config_update_notifier": "false",
    "npm_config_fetch_retries": "0",
    "NX_DAEMON": "false",
    "TURBO_ENV_MODE": "loose",
}


def inside(name: str) -> str:
    return files("rebut.languages.javascript").joinpath("inside", name).read_text(encoding="utf-8")


def tools(side: Side, folder: str) -> Tools:
    return toolchain(side, folder) + installed(side) + Tools(faults=list(_faults(side, folder)))


def toolchain(side: Side, folder: str) -> Tools:
    machine, root = side.machine, root_of(side.tree, folder)
    found, own = machine.toolchain(NODE), managers.wanted(side.tree, root).name
    for name in managers.NAMES:
        if name == "yarn" and (committed := managers.committed_yarn(side.tree, root)):
            found += Tools(commands={name: managers.words(name, f"{PROJECT}/{committed}")}, found=[committed])
        elif manager := managers.locate(side, root, name):
            found += managers.tools_of(machine, name, manager) + Tools(found=[str(manager.program)] * (name == own))
    # Yarn does not start while its settings name a variable that is not set.
    tokens = re.findall(
        r"\$\{(\w*(?:TOKEN|AUTH|KEY|PASS)\w*)\}", side.text(root, ".npmrc") + side.text(root, ".yarnrc.yml")
    )
    return found + Tools(
        own_path=[posixpath.join(one, "node_modules/.bin") for one in ancestors(posixpath.join(folder, "x"))],
        variables=_OFFLINE | dict.fromkeys(tokens, ""),
        files={f"javascript/{name}": inside(name) for name in ("start.cjs", "compile.cjs", "hooks.mjs")},
    )


def installed(side: Side, without: Collection[str] = ()) -> Tools:
    """The user's packages, but for those of these workspaces."""
    found = Tools()
    for folder, root in ({"": ""} | roots(side.tree)).items():
        for name in ("node_modules", *(_PLUG_N_PLAY if folder == root else ())) if root not in without else ():
            if path := side.machine.untracked(posixpath.join(folder, name)):
                found += _mounted(path, path)
        stores = _stores(side, root) if folder == root and root not in without else ()
        found += Tools([Mount(store, "<packages>") for store in stores if not side.machine.is_private(store)])
    return found


def prepared(side: Side, root: str, folder: Path) -> Tools:
    """What rebut installed in `folder`, at the places where the workspace expects it."""
    found, place = Tools(), side.machine.repo.root / root
    inner = [posixpath.relpath(posixpath.join(one, "node_modules"), root or ".") for one in members(side.tree, root)]
    for name in ("node_modules", *inner, *_PLUG_N_PLAY):
        # An install script may have left a link, which could lead anywhere on the machine.
        if (path := folder.resolve() / name).exists() and path.resolve() == path:
            found += _mounted(path, place / name)
    # pnpm's programs name this folder by the path at which they were installed.
    hoisted = "node_modules/.pnpm/node_modules"
    return found + Tools(variables={"NODE_PATH": str(place / hoisted)} if (folder / hoisted).exists() else {})


def _mounted(source: Path, place: Path) -> Tools:
    at = None if place == source else place
    if source.name != "node_modules":
        return Tools([Mount(source, at=at, access="overlay" if source.is_dir() else "read")])
    # Vite cannot start without its cache.
    has_vite = any((source / name).exists() for name in ("vite", "vitest"))
    needed = has_vite and not (source / ".vite-temp").exists()
    mount = Mount(source, at=at, access="overlay", caches=_CACHES, needs_caches=needed)
    return Tools([mount] * source.is_dir(), watched=[source / name for name in (*RECORDS, ".modules.yaml")])


def _stores(side: Side, root: str) -> Iterator[Path]:
    """Where Yarn and pnpm keep packages for all of the user's projects."""
    if side.machine.untracked(posixpath.join(root, ".pnp.cjs")):
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        homes = (os.environ.get("YARN_GLOBAL_FOLDER"), Path.home() / ".yarn/berry", data / "yarn/berry")
        yield from (cache for home in homes if home and (cache := Path(home, "cache")).is_dir())
    if record := side.machine.untracked(posixpath.join(root, "node_modules/.modules.yaml")):
        named = re.findall(r"""virtualStoreDir"?: ["']?(.*/v\d+/links)\b""", read(record))
        yield from (store for name in named if (store := (record.parent / name).resolve()).is_dir())


def node_modules(side: Side) -> list[Path]:
    found = (side.machine.untracked(posixpath.join(home, "node_modules")) for home in sorted({"", *roots(side.tree)}))
    return [folder for folder in found if folder and folder.is_dir()]


def lacks_packages(side: Side, root: str) -> bool:
    """Whether it declares some, and none are installed."""
    own = members(side.tree, root)
    if not any(table(manifest(side.tree, one), "dependencies", "devDependencies") for one in own):
        return False
    places = [posixpath.join(one, name) for one in (*own, *ancestors(root)) for name in ("node_modules", ".pnp.cjs")]
    is_committed = any(path.startswith(tuple(places)) for path in side.tree.entries)
    return not (any(map(side.machine.untracked, places)) or is_committed)


def _faults(side: Side, folder: str) -> Iterator[Text]:
    root = root_of(side.tree, folder)
    if not side.machine.program(NODE):
        yield Message("javascript.no-node")
    elif folder in roots(side.tree) and not managers.available(side, folder):
        name, version = managers.wanted(side.tree, root)
        command = f"npm install --global {name}" + f"@{version}" * bool(version)
        command = (
            f"corepack install --global yarn@{version or 'stable'}" if managers.is_berry(side.tree, root) else command
        )
        yield Message("javascript.no-manager", name=name, command="apt install npm" if name == "npm" else command)
    if lacks_packages(side, root):
        yield Message("javascript.not-installed", command=managers.install_command(side.tree, root))
