"""Install a side's packages with the project's own manager: first with no scripts, then their scripts offline."""

import posixpath
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.javascript import managers, registries
from rebut.languages.javascript.locks import classic_entries
from rebut.languages.javascript.managers import NODE
from rebut.languages.javascript.manifest import manifest, table
from rebut.languages.javascript.sanitising import RefusedError, Sanitiser, registry_of
from rebut.languages.need import Recipe
from rebut.languages.side import Side
from rebut.languages.tools import Tools
from rebut.messages import Message


class Install(NamedTuple):
    files: dict[str, str]
    download: str
    finish: str


def recipe_for(side: Side, root: str, tools: Callable[[Path], Tools]) -> Recipe:
    name, node = managers.wanted(side.tree, root).name, side.machine.program(NODE)
    if name == "bun":
        raise RefusedError(Message("javascript.no-recipe", name=name))
    # A Yarn that lies in the repository is the project's code.
    if not node or not (installed := managers.locate(side, root, name)):
        raise RefusedError(Message("javascript.no-own-manager", name=name if node else "node"))
    clean = Sanitiser(side.tree, root)
    ways = {"npm": _npm, "pnpm": _pnpm, "yarn": _berry if managers.is_berry(side.tree, root) else _classic}
    files, download, finish = ways[name](side, clean)
    files |= {posixpath.relpath(path, root or "."): side.tree.text(path) or "" for path in patches(side.tree, root)}
    if "patch-package" in table(manifest(side.tree, root), "dependencies", "devDependencies"):
        finish += " && node_modules/.bin/patch-package --error-on-fail"
    # An empty folder covers any that the user has.
    finish += " && mkdir -p " + shlex.join(f"./{folder}/node_modules" for folder in (".", *clean.folders))
    prefix = node.parent.parent
    # A package may itself depend on a git repository, whose `prepare` script Yarn runs whatever it is told.
    manager = (
        side.machine.toolchain(NODE)
        + managers.tools_of(side.machine, name, installed)
        + Tools(
            commands={"git": ["false"]},
            variables={"npm_config_update_notifier": "false"}
            | ({"npm_config_nodedir": str(prefix)} if (prefix / "include/node").is_dir() else {}),
        )
    )
    return Recipe(clean.manifests() | files, download, manager, tools, registries.settings(side, root), finish)


def patches(tree: Tree, root: str) -> list[str]:
    starts = tuple(posixpath.join(root, folder) for folder in ("patches/", ".yarn/patches/", ".patches/"))
    return [path for path in tree.entries if path.startswith(starts) and path.endswith((".patch", ".diff"))]


def _npm(side: Side, clean: Sanitiser) -> Install:
    names = [name for name in ("npm-shrinkwrap.json", "package-lock.json") if side.has(clean.root, name)]
    files = {"package-lock.json": clean.npm_lock(names[0])} if names else {}
    # As variables, which an npm that is too old for them does not mind.
    guards = "npm_config_allow_git=none npm_config_allow_remote=none"
    download = f"{guards} npm {'ci' if files else 'install'} --ignore-scripts --no-audit --no-fund --loglevel=error"
    return Install(files, download, "npm rebuild --offline")


def _pnpm(side: Side, clean: Sanitiser) -> Install:
    files = {"pnpm-workspace.yaml": clean.pnpm_settings()}
    files |= {"pnpm-lock.yaml": clean.pnpm_lock()} if side.has(clean.root, "pnpm-lock.yaml") else {}
    frozen = "--frozen-lockfile" if "pnpm-lock.yaml" in files else "--config.block-exotic-subdeps=true"
    # It would ask the registry again whether the lock meets its policies.
    offline = "pnpm_config_offline=true pnpm_config_trust_lockfile=true pnpm_config_fetch_retries=0"
    store = '--store-dir "$PWD/.store"'
    download = f"pnpm install {frozen} --ignore-scripts --ignore-pnpmfile --reporter=append-only {store}"
    return Install(files, download, f"{offline} pnpm rebuild --recursive --pending {store} && rm -r .store")


def _classic(side: Side, clean: Sanitiser) -> Install:
    known = {value.rstrip("/") for key, value in registries.npm_settings(side, clean.root) if key.endswith("registry")}
    trusted = classic_entries(side.trusted.text(posixpath.join(clean.root, "yarn.lock")) or "").values()
    known |= {registry for entry in trusted if (registry := registry_of(str(entry.get("resolved"))))}
    frozen = "--frozen-lockfile" * side.has(clean.root, "yarn.lock")
    install = 'yarn install --non-interactive --no-progress --cache-folder "$PWD/.store"'
    finish = f"{install} --pure-lockfile --offline --force && rm -r .store"
    return Install({"yarn.lock": clean.classic_lock(known)}, f"{install} {frozen} --ignore-scripts", finish)


def _berry(side: Side, clean: Sanitiser) -> Install:
    files = {".yarnrc.yml": clean.berry_settings(), "yarn.lock": clean.berry_lock()}
    install = "YARN_ENABLE_GLOBAL_CACHE=0 YARN_ENABLE_MIRROR=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install"
    return Install(files, f"{install} --mode=skip-build", f"YARN_ENABLE_NETWORK=0 {install}")
