"""What a package.json says, and the commands that its scripts come down to."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rebut.git.tree import Tree

Data = dict[str, Any]
DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")

_CALL = re.compile(r"(?:(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?|node --run)(?: --?[\w-]+)* ([\w:.-]+)(?: -[\w-]+)*")
_SEVERAL = re.compile(r"(run-[sp]|npm-run-all2?|concurrently) ")
_DELEGATES = re.compile(
    r"\b(turbo|nx|lerna|wsrun|lage|moon)\b|\byarn workspaces?\b|\bpnpm (.* )?(-r|--recursive|recursive|--filter|-F)\b"
    r"|\bnpm .*(--workspaces?|-ws?)\b"
)


@lru_cache(4096)
def manifest(tree: Tree, folder: str) -> Data:
    return from_json(tree.text(posixpath.join(folder, "package.json")))


def is_manifest(tree: Tree, path: str) -> bool:
    """A package.json may only say what kind of modules lie around it."""
    keys = manifest(tree, posixpath.dirname(path)).keys()
    return not (path.endswith("package.json") and keys and keys <= {"type", "main", "module", "types", "sideEffects"})


def from_json(text: str | None) -> Data:
    try:
        return mapping(json.loads(text or ""))
    except (ValueError, RecursionError):
        return {}


def from_yaml(text: str | None) -> Data:
    """Its last document, as pnpm puts one about itself first."""
    if not text:
        return {}
    import yaml

    try:
        return mapping([None, *yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))][-1])
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def mapping(value: object) -> Data:
    return {str(key): inner for key, inner in value.items()} if isinstance(value, dict) else {}


def table(data: Data, *keys: str) -> dict[str, str]:
    """The texts under these keys, joined."""
    return {name: text for key in keys for name, text in mapping(data.get(key)).items() if isinstance(text, str)}


def texts(value: object) -> Iterator[str]:
    """All that a value holds, however deep."""
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts(inner)


def scripts(tree: Tree, folder: str) -> dict[str, str]:
    return table(manifest(tree, folder), "scripts")


def steps(known: dict[str, str], name: str, seen: set[str] | None = None) -> list[str]:
    """The commands of a script and of the scripts that it calls, in order. Each script that it gets to joins `seen`."""
    found: list[str] = []
    seen = set() if seen is None else seen
    for script in (f"pre{name}", name, f"post{name}") if name in known else ():
        if script in known and script not in seen:
            seen.add(script)
            for step in filter(None, map(str.strip, re.split("&&|;", known[script]))):
                called = _called(known, step)
                found += [inner for one in called for inner in steps(known, one, seen)] if called else [step]
    return found


def _called(known: dict[str, str], step: str) -> list[str]:
    if _SEVERAL.match(step):
        words = [re.sub(r"^(npm|pnpm|yarn):", "", word.strip("\"'")) for word in step.split()[1:]]
        return [name for word in words for name in known if matches(word, name)]
    call = None if delegates(step) else _CALL.fullmatch(step)
    return [call[1]] if call and call[1] in known else []


def delegates(step: str) -> bool:
    """Whether it runs a script in the packages of a workspace."""
    return bool(_DELEGATES.search(step))


def matches(glob: str, path: str) -> bool:
    if choice := re.search(r"\{([^{}]*)\}", glob):
        return any(matches(glob[: choice.start()] + one + glob[choice.end() :], path) for one in choice[1].split(","))
    wild = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/|\*\*|[*?])", posixpath.normpath(glob))
    return bool(re.fullmatch("".join(wild.get(piece) or re.escape(piece) for piece in pieces), path))
