"""Manifests and locks, written anew with only what names packages of a registry or of the workspace.

Whatever else they may hold is left out or refused: scripts, hooks, plug-ins, other package managers and addresses.
"""

import json
import posixpath
import re
from collections.abc import Collection

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.javascript.locks import classic_entries, name_in, npm_entries
from rebut.languages.javascript.manifest import DEPENDENCIES, Data, from_json, from_yaml, manifest, mapping, texts
from rebut.languages.javascript.workspaces import joined, members
from rebut.messages import Message, Text

_NAME = r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*"
_VERSION = r"\d+\.\d+\.\d+[\w.+-]*"
_RANGE = r"(?!\.)(?!.*\.t(?:gz|ar|ar\.gz)$)[\w.^~<>=|*+ -]*"
_FROM_REGISTRY = re.compile(rf"(?:npm:(?:{_NAME}@?)?|catalog:|workspace:(?:{_NAME}@)?)?{_RANGE}|\${_NAME}", re.I)
_TARBALL = re.compile(rf"(https?://[^\s\"\\]+?)/{_NAME}/-/(?:@[\w.~-]+/)?[\w.+~-]+\.tgz(?:#\w+)?")
_SPECS = (*DEPENDENCIES, "requires", "overrides", "resolutions", "catalog", "catalogs", "packageExtensions")
_ABOUT = ("name", "version", "bin", "peerDependenciesMeta", "dependenciesMeta", "installConfig")
_NPM = [*_ABOUT, *_SPECS, "integrity", "link", "dev", "optional", "devOptional", "peer", "inBundle", "bundled"]
_NPM += ["bundleDependencies", "os", "cpu", "libc", "hasInstallScript", "extraneous"]
_PNPM = [*_SPECS, "patchedDependencies", "peerDependencyRules", "ignoredOptionalDependencies", "onlyBuiltDependencies"]
_PNPM += ["neverBuiltDependencies", "ignoredBuiltDependencies", "allowBuilds", "nodeLinker", "hoist", "hoistPattern"]
_PNPM += ["publicHoistPattern", "shamefullyHoist", "autoInstallPeers", "linkWorkspacePackages", "dedupePeers"]
_PNPM += ["excludeLinksFromLockfile", "peersSuffixMaxLength", "injectWorkspacePackages"]
_BERRY = [*_SPECS, "nodeLinker", "nmHoistingLimits", "compressionLevel", "pnpMode", "pnpFallbackMode"]
_BERRY += ["pnpEnableEsmLoader", "enableScripts"]
_LAYOUT = re.compile(
    r"(?m)^(?:legacy-peer-deps|install-strategy|node-linker|shamefully-hoist|(?:public-)?hoist-pattern\[\]"
    r"|auto-install-peers|link-workspace-packages|exclude-links-from-lockfile) *= *[\w@*/!.-]+ *$"
)


class RefusedError(Exception):
    def __init__(self, text: Text) -> None:
        self.text = text


@dataclass(frozen=True)
class Sanitiser:
    """Its paths start at the root of the workspace."""

    tree: Tree
    root: str

    @property
    def folders(self) -> list[str]:
        return [posixpath.relpath(one or ".", self.root or ".") for one in members(self.tree, self.root)]

    def text(self, name: str) -> str:
        return self.tree.text(joined(self.root, name)) or ""

    def manifests(self) -> dict[str, str]:
        files: dict[str, str] = {}
        inner = [folder for folder in self.folders if folder != "."]
        for folder in self.folders:
            data = manifest(self.tree, joined(self.root, folder))
            kept = self._kept(data, (*_ABOUT, *_SPECS), folder) | {"private": True}
            if folder == ".":
                kept |= {"pnpm": self._kept(mapping(data["pnpm"]), _PNPM)} if "pnpm" in data else {}
                kept |= {"workspaces": inner} if inner and "workspaces" in data else {}
                kept |= self._kept(data, ["allowScripts"])
            # A program is linked only if its file is there.
            programs = (joined(folder, path) for path in texts(data.get("bin")))
            files |= {
                path: "#!/usr/bin/env node\n"
                for path in programs
                if re.fullmatch(r"(\w[\w.-]*/)*[\w-]+(\.[cm]?[jt]s)?", path)
            }
            files[joined(folder, "package.json")] = _written(kept)
        return files | {".npmrc": "".join(f"{line}\n" for line in _LAYOUT.findall(self.text(".npmrc")))}

    def npm_lock(self, name: str) -> str:
        """Without addresses, npm takes each package from the registry of the settings, and checks its digest."""
        entries = {}
        data = self._read(from_json(self.text(name)), name)
        if "packages" not in data:
            raise RefusedError(Message("javascript.unread-lock", file=name))
        for path, entry in npm_entries(data):
            folder = path.partition("node_modules/")[0].rstrip("/") or "."
            kept = entries[path] = self._kept(entry, _NPM, folder)
            source = str(entry.get("resolved", ""))
            if entry.get("link"):
                is_plain, kept["resolved"] = source in self.folders, source
            elif "node_modules/" in path:
                is_plain = bool(re.fullmatch(_VERSION, str(entry.get("version"))) and re.match("https?:|$", source))
            else:
                is_plain = folder in self.folders or bool(entry.get("extraneous"))
            is_plain &= bool(re.fullmatch(_NAME, str(entry.get("name", "x"))) or "node_modules/" not in path)
            self._require(is_plain and ".." not in path.split("/") and not path.startswith("/"), source or path)
        entries.setdefault("", {})["workspaces"] = [folder for folder in self.folders if folder != "."]
        return _written({"lockfileVersion": 3, "requires": True, "packages": entries})

    def pnpm_settings(self) -> str:
        kept = self._kept(from_yaml(self.text("pnpm-workspace.yaml")), _PNPM)
        return _written(kept | {"packages": self.folders})

    def pnpm_lock(self) -> str:
        data = self._read(from_yaml(self.text("pnpm-lock.yaml")), "pnpm-lock.yaml")
        data.pop("pnpmfileChecksum", None)
        for folder in mapping(data.get("importers")):
            self._require(folder in self.folders, folder)
        for key, entry in mapping(data.get("packages")).items():
            source = mapping(mapping(entry).get("resolution"))
            is_plain = re.fullmatch(rf"/?{_NAME}[@/]{_VERSION}(\(.*)?", key) and {"integrity"} <= source.keys() <= {
                "integrity",
                "tarball",
            }
            self._require(bool(is_plain), key)
            data["packages"][key] = {
                name: value for name, value in entry.items() if name not in ("id", "name", "version")
            }
            data["packages"][key]["resolution"] = {"integrity": source["integrity"]}
        for key in mapping(data.get("snapshots")):
            self._require(bool(re.fullmatch(rf"{_NAME}@{_VERSION}(\(.*)?", key)), key)
        return _written(data)

    def classic_lock(self, registries: Collection[str]) -> str:
        """Yarn 1 takes each package from its address in the lock, so that has to lie in a known registry."""
        lines = ["# yarn lockfile v1", ""]
        for keys, entry in classic_entries(self.text("yarn.lock")).items():
            for key in keys:
                self._check(key[len(name_in(key)) + 1 :], ".")
            source = str(entry.get("resolved", ""))
            if source and registry_of(source) not in registries:
                raise RefusedError(Message("javascript.foreign-address", address=source.partition("#")[0]))
            lines.append(", ".join(map(json.dumps, keys)) + ":")
            for name, value in self._kept(entry, ("version", "resolved", "integrity", *DEPENDENCIES)).items():
                lines.append(f"  {name}:" if isinstance(value, dict) else f"  {name} {json.dumps(value)}")
                lines += [f"    {json.dumps(inner)} {json.dumps(spec)}" for inner, spec in mapping(value).items()]
        return "\n".join([*lines, ""])

    def berry_settings(self) -> str:
        return _written(self._kept(from_yaml(self.text(".yarnrc.yml")), _BERRY))

    def berry_lock(self) -> str:
        data = self._read(from_yaml(self.text("yarn.lock")), "yarn.lock")
        for key, entry in ((key, mapping(entry)) for key, entry in data.items() if key != "__metadata"):
            for one in (*key.split(", "), str(entry.get("resolution"))):
                self._check(one[len(name_in(one)) + 1 :], ".")
            self._kept(entry, DEPENDENCIES, None)
        return _written(data)

    def _read(self, data: Data, name: str) -> Data:
        if not data:
            raise RefusedError(Message("javascript.unread-lock", file=name))
        return data

    def _kept(self, data: Data, keys: Collection[str], folder: str | None = ".") -> Data:
        """With no folder, a path may be that of any member."""
        kept = {key: value for key, value in data.items() if key in keys}
        for spec in texts([value for key, value in kept.items() if key in _SPECS]):
            self._check(spec, folder)
        for path in texts(kept.get("patchedDependencies")):
            self._require(not path.startswith("/") and ".." not in path.split("/"), path)
        # Yarn and pnpm would put the value of a variable in its place.
        self._require("${" not in _written(kept), "${…}")
        return kept

    def _check(self, spec: str, folder: str | None) -> None:
        if local := re.fullmatch(r"(?:file:|link:|portal:|workspace:(?=\.|.*/(?!.*@)))([^:]*)(::locator=\S+)?", spec):
            starts = self.folders if folder is None or local[2] else [folder]
            self._require(any((joined(start, local[1]) or ".") in self.folders for start in starts), spec)
        elif patch := re.fullmatch(rf"patch:{_NAME}@([^#]*)#([\w@<>/.~!+%&-]+)(::[\w=&%@.+-]+)?", spec):
            self._check(re.sub("(?i)%3A", ":", patch[1]).replace("%5E", "^"), folder)
            self._require(not re.search(r"\.\.|(^|[&!])/", patch[2]), spec)
        else:
            self._require(bool(_FROM_REGISTRY.fullmatch(spec)), spec)

    def _require(self, holds: bool, source: str) -> None:
        if not holds:
            raise RefusedError(Message("javascript.no-registry-package", source=source[:200]))


def registry_of(address: str) -> str | None:
    found = _TARBALL.fullmatch(address)
    return found[1] if found and ".." not in address.split("/") else None


def _written(data: Data) -> str:
    """JSON is YAML too."""
    return json.dumps(data, indent=1, default=str, skipkeys=True) + "\n"
