"""The packages in a lock file, and in what a package manager records of an install, in a form that can be compared."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rebut.languages.javascript.manifest import DEPENDENCIES, Data, from_json, from_yaml, mapping, table


class Locked(NamedTuple):
    name: str
    version: str
    place: str = ""
    """Where it is installed or who gets it, if the file says so."""


def locked(file: str, text: str) -> set[Locked] | None:
    """Without those for other platforms. None for a file that cannot be read."""
    if file.endswith((".package-lock.json", "package-lock.json", "npm-shrinkwrap.json")):
        return set(_of_npm(data)) if (data := from_json(text)) else None
    if file.endswith("lock.yaml"):
        return set(_of_pnpm(data)) if (data := from_yaml(text)) else None
    if file.endswith("bun.lock"):
        # It is JSON with trailing commas.
        return set(_of_bun(data)) if (data := from_json(re.sub(r",(?=\s*[]}])", "", text))) else None
    if file.endswith(".yarn-integrity"):
        return {
            Locked(name_in(key), url.partition("#")[0])
            for key, url in table(from_json(text), "lockfileEntries").items()
        }
    if file.endswith(".yarn-state.yml"):
        return {_of_berry(key) for key in from_yaml(text)}
    if file.endswith((".pnp.cjs", ".pnp.data.json")):
        groups = re.findall(r'(?ms)^ {4}\["([^"]+)", \[\\?$(.*?)^ {4}\]\]', text)
        return {
            _of_berry(f"{name}@{one}") for name, rest in groups for one in re.findall(r'(?m)^ {6}\["([^"]+)", \{', rest)
        }
    if file.endswith("yarn.lock") and "\n__metadata:" in f"\n{text[:1000]}":
        entries = (entry for entry in map(mapping, from_yaml(text).values()) if "conditions" not in entry)
        resolved = (str(entry["resolution"]) for entry in entries if "resolution" in entry)
        # Only the patched form of a package that Yarn patches is installed.
        found = {_of_berry(one) for one in resolved}
        patched = {one.name for one in found if one.version.startswith("patch:")}
        return {one for one in found if one.name not in patched or one.version.startswith("patch:")}
    if file.endswith("yarn.lock"):
        pairs = ((key, entry.get("resolved")) for keys, entry in classic_entries(text).items() for key in keys)
        return {Locked(name_in(key), str(url).partition("#")[0]) for key, url in pairs if url}
    return None


def name_in(key: str) -> str:
    return key[:1] + key[1:].partition("@")[0]


def npm_entries(data: Data, above: str = "") -> Iterator[tuple[str, Data]]:
    """By their paths. The first format of the lock nests them instead."""
    if "packages" in data:
        yield from ((path, mapping(entry)) for path, entry in mapping(data["packages"]).items())
        return
    for name, entry in mapping(data.get("dependencies")).items():
        yield f"{above}node_modules/{name}", mapping(entry)
        yield from npm_entries(mapping(entry), f"{above}node_modules/{name}/")


def _of_npm(data: Data) -> Iterator[Locked]:
    for path, entry in npm_entries(data):
        if "node_modules/" in path and not entry.get("optional"):
            # Other sources than a registry keep their version while their content changes.
            source = (
                entry.get("resolved") if not entry.get("integrity") and "/-/" not in str(entry.get("resolved")) else ""
            )
            yield Locked(path.rpartition("node_modules/")[2], f"{entry.get('version')} {source or ''}", path)


def _of_pnpm(data: Data) -> Iterator[Locked]:
    packages = mapping(data.get("packages"))
    for folder, importer in (mapping(data.get("importers")) or {".": data}).items():
        for key in DEPENDENCIES[:2]:
            for name, entry in mapping(mapping(importer).get(key)).items():
                yield Locked(name, str(mapping(entry).get("version", entry)), folder)
    for key, entry in (mapping(data.get("snapshots")) or packages).items():
        if not mapping(entry).get("optional"):
            yield Locked(name_in(key.lstrip("/")), key)


def _of_bun(data: Data) -> Iterator[Locked]:
    for entry in mapping(data.get("packages")).values():
        if isinstance(entry, list) and entry and not any({"os", "cpu"} & mapping(one).keys() for one in entry):
            name = name_in(key := str(entry[0]))
            if not (version := key[len(name) + 1 :]).startswith("workspace:"):
                yield Locked(name, version)


def _of_berry(locator: str) -> Locked:
    name = name_in(locator)
    return Locked(name, re.sub(r"^virtual:\w+#", "", locator[len(name) + 1 :]))


def classic_entries(text: str) -> dict[tuple[str, ...], Data]:
    """Of the lock of Yarn 1, by the ranges that each serves."""
    entries: dict[tuple[str, ...], Data] = {}
    entry: Data = {}
    inner: Data = {}
    for line in text.split("\n"):
        words = [
            quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s",]+)', line.rstrip().removesuffix(":"))
        ]
        if not words or line.lstrip().startswith("#"):
            continue
        if not line.startswith(" "):
            entry = entries[tuple(words)] = {}
        elif line.rstrip().endswith(":"):
            inner = entry[words[0]] = {}
        else:
            (inner if line.startswith("    ") else entry)[words[0]] = " ".join(words[1:])
    return entries
