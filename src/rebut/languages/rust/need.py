"""Download a side's dependencies with `cargo fetch`, from manifests that hold nothing but what resolves them."""

import os
import posixpath
import shlex
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from rebut.git.tree import Tree
from rebut.languages.language import in_subshell
from rebut.languages.need import Cause, Need, Recipe
from rebut.languages.rust import config
from rebut.languages.rust.downloaded import lock_text, locked, missing
from rebut.languages.rust.environment import CARGO_HOME, with_packages
from rebut.languages.rust.manifests import KINDS, LOCK, MANIFEST, Crates, Dependency, crates_of, declared, spec_of
from rebut.languages.rust.toml import Table, merged, only, table, written
from rebut.languages.rust.toolchain import installed
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text

_SPEC = "version path git branch tag rev registry package features optional default-features default_features workspace"
_PACKAGE = "name version edition rust-version resolver workspace"
_USER_VARIABLES = ("CARGO_REGISTRY_TOKEN", "CARGO_REGISTRIES_", "CARGO_HTTP_", "CARGO_NET_RETRY")


def need(side: Side, folder: str) -> Need | None:
    toolchain = installed(side.machine, side.tree, folder)
    if toolchain.lacking and any(installed(side.machine, tree, folder).cargo for tree in side.compared):
        command = shlex.join(["rustup", "toolchain", "install", toolchain.lacking])
        return Need("different", command, None, Message("rust.other-channel", channel=toolchain.lacking))
    return _need(side, crates_of(side.tree).root(folder)) if toolchain.cargo else None


@lru_cache(maxsize=32)
def _need(side: Side, root: str) -> Need | None:
    if not missing(side, root):
        return None
    base, head = (_external(side, tree, root) for tree in side.compared)
    refusal = _refusal(side, root)
    # Cargo builds nothing while one package is missing, so a run without it says nothing.
    cause: Cause = "absent" if base == head else "different"
    return Need(cause, in_subshell(root, "cargo fetch"), None if refusal else _recipe(side, root), refusal)


def _involved(crates: Crates, root: str) -> list[str]:
    """The folders of all manifests that Cargo reads for the workspace."""
    used = crates.with_used({root, *crates.members(root)})
    return sorted((used | set(map(crates.root, used))) & crates.manifests.keys())


def _dependencies(crates: Crates, folders: Iterable[str]) -> list[Dependency]:
    return [
        one
        for folder in folders
        for one in (*crates.dependencies(folder), *crates.patches(folder), *declared(crates.workspace(folder), folder))
    ]


def _external(side: Side, tree: Tree, root: str) -> set[str]:
    crates = crates_of(tree)
    named = (one for one in _dependencies(crates, _involved(crates, root)) if one.folder is None)
    pinned = (one for one in locked(lock_text(side.machine, tree, root)) if one.source)
    return {str((one.name, sorted(one.spec.items()))) for one in named} | {str(one[:3]) for one in pinned}


def _addresses(dependencies: list[Dependency], lock: str) -> set[str]:
    """A commit counts as part of a repository's address: its manifests and submodules name more of them."""
    specs = (only(one.spec, "git branch tag rev registry-index") for one in dependencies)
    named = {written(dict(sorted(spec.items()))).strip().replace("\n", ", ") for spec in specs if spec}
    # Cargo turns only to the registries that manifests name, whatever the lock file says.
    return named | {one.source for one in locked(lock) if one.source.startswith("git+")}


def _refusal(side: Side, root: str) -> Text:
    crates, trusted = crates_of(side.tree), crates_of(side.trusted)
    dependencies = _dependencies(crates, _involved(crates, root))
    if outside := [one.name for one in dependencies if one.folder is not None and one.folder not in crates.manifests]:
        return Message("rust.path-outside", name=outside[0])
    named = _addresses(dependencies, lock_text(side.machine, side.tree, root))
    known = _addresses(_dependencies(trusted, trusted.manifests), lock_text(side.machine, side.trusted, root))
    if new := sorted(named - known):
        return Message("rust.new-source", source=new[0])
    if config.sources(config.of_project(side.tree, root)) != config.sources(config.of_project(side.trusted, root)):
        return Message("rust.new-registry-settings")
    registries = {name.replace("_", "-") for name in table(_settings(side, root), "registries")}
    asked = {str(one.spec.get("registry", "crates-io")).replace("_", "-") for one in dependencies}
    if unknown := sorted(asked - registries - {"crates-io"}):
        return Message("rust.new-source", source=unknown[0])
    return ""


def _settings(side: Side, root: str) -> Table:
    """With the user's tokens, and without credential providers and git's command line, which are programs."""
    user = config.of_user(side.machine, root)
    own = {
        "source": table(user, "source"),
        "registries": {name: only(one, "index protocol token") for name, one in table(user, "registries").items()},
        "registry": only(user.get("registry"), "token") | {"global-credential-providers": ["cargo:token"]},
        "http": table(user, "http"),
        "net": only(user.get("net"), "retry"),
        "resolver": only(user.get("resolver"), "incompatible-rust-versions"),
    }
    return merged(own, config.sources(config.of_project(side.trusted, root)))


def _recipe(side: Side, root: str) -> Recipe:
    crates, settings, project = crates_of(side.tree), _settings(side, root), posixpath.join("project", root)
    # Cargo files a registry's packages by its address, so that belongs in the key.
    files = {"sources.toml": written(config.sources(settings))}
    for folder in (involved := _involved(crates, root)):
        files[posixpath.join("project", folder, MANIFEST)] = written(_sanitised(crates, folder, involved))
        files[posixpath.join("project", folder, "empty.rs")] = ""
    if lock := lock_text(side.machine, side.tree, root):
        files[posixpath.join(project, LOCK)] = lock
    home = f'"{CARGO_HOME}"'
    download = f'mkdir -p registry git {home} && ln -s "$PWD/registry" "$PWD/git" {home} && cd {shlex.quote(project)}'

    def tools(prepared: Path) -> Tools:
        return with_packages(side, root, prepared, prepared / project / LOCK)

    manager = installed(side.machine, side.tree, root).tools
    return Recipe(files, f"{download} && cargo fetch", manager, tools, _access(settings))


def _access(settings: Table) -> Tools:
    variables = {name: value for name, value in os.environ.items() if name.startswith(_USER_VARIABLES)}
    variables = {name: value for name, value in variables.items() if not name.endswith("_PROVIDER")}
    tokens = (config.cargo_home() / name for name in ("credentials", "credentials.toml"))
    mounts = [Mount(file, at=CARGO_HOME / file.name) for file in tokens if file.is_file()]
    authority = Path(str(variables.get("CARGO_HTTP_CAINFO") or table(settings, "http").get("cainfo", "")))
    mounts += [Mount(authority)] * (authority.is_absolute() and authority.is_file())
    return Tools(mounts, variables=variables, files={"home/.cargo/config.toml": written(settings)})


def _sanitised(crates: Crates, folder: str, involved: list[str]) -> Table:
    manifest = crates.manifests[folder]
    found = _lists(manifest) | only(manifest, "features")
    found["target"] = {platform: _lists(lists) for platform, lists in table(manifest, "target").items()}
    found["patch"] = {source: _specs(patches) for source, patches in table(manifest, "patch").items()}
    found["replace"] = _specs(manifest.get("replace"))
    if folder in crates.names:
        found["package"] = only(manifest["package"], _PACKAGE) | {"build": False}
        found["lib"] = {"path": "empty.rs"}
    if "workspace" in manifest:
        workspace = crates.workspace(folder)
        members = [posixpath.relpath(f"/{one}", f"/{folder}") for one in sorted(crates.members(folder) & set(involved))]
        found["workspace"] = only(workspace, "exclude resolver") | _lists(workspace) | {"members": members}
        found["workspace"]["package"] = only(workspace.get("package"), _PACKAGE)
    return found


def _lists(holder: object) -> Table:
    return {kind: _specs(specs) for kind, specs in only(holder, KINDS).items()}


def _specs(specs: object) -> Table:
    return {name: only(spec_of(value), _SPEC) for name, value in table(specs).items()}
