"""CMake's options: those that turn the tests on, and those that the user chose in a build folder of their own."""

import json
import posixpath
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rebut.git.tree import Tree
from rebut.languages.c.manifests import cmake_rules
from rebut.languages.side import Side

_FOLDERS = ("", "*/", "*build*/*/", "out/*/", "out/*/*/")
_TRUTH = dict.fromkeys(("ON", "TRUE", "YES", "Y", "1"), "ON") | dict.fromkeys(("OFF", "FALSE", "NO", "N", "0"), "OFF")
_OPTION = r'(?i)\boption\s*\(\s*(\w+)\s+"(?:\\.|[^"\\])*"\s*([^)]*?)\s*\)'
_FOR_TESTS = r"(?i)(\w*?)_?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?"


class UserBuild(NamedTuple):
    folder: Path
    values: dict[str, str]
    untyped: set[str]
    """Given on the command line, and declared nowhere."""


def user_build(side: Side, folder: str) -> UserBuild | None:
    """The latest that was configured from this folder. One that the change holds could name any path to mount."""
    root = side.machine.repo.root
    places = [(root / folder, pattern) for pattern in _FOLDERS] + [(root, one) for one in _FOLDERS[1:3] if folder]
    found = []
    for file in {file for place, pattern in places for file in place.glob(f"{pattern}CMakeCache.txt")}:
        with suppress(OSError):
            rows = re.findall(r"(?m)^([\w.+-]+):(\w+)=(.*)$", file.read_text(errors="replace"))
            values = {name: value for name, _, value in rows}
            is_own = Path(values.get("CMAKE_HOME_DIRECTORY", "/")).resolve() == (root / folder).resolve()
            path = file.relative_to(root).as_posix()
            if is_own and side.machine.untracked(path) and path not in side.compared[1].entries:
                untyped = {name for name, kind, _ in rows if kind == "UNINITIALIZED"}
                found.append((file.stat().st_mtime_ns, str(file), UserBuild(file.parent, values, untyped)))
    return max(found)[2] if found else None


def chosen(side: Side, folder: str, build: UserBuild) -> dict[str, str]:
    """A value that is the default on either side is no choice, so each side keeps its own.

    Nor is an optimised build type taken over, as it turns `assert` off.
    """
    defaults: dict[str, set[str | None]] = {}
    for tree in side.compared:
        for name, default in re.findall(_OPTION, cmake_rules(tree, folder)):
            defaults.setdefault(name, set()).add(_TRUTH.get(default.strip('"').upper() or "OFF"))
    found = {name: build.values[name] for name in build.untyped if _is_plain(build.values[name])}
    for name in defaults.keys() & build.values.keys():
        if (value := _TRUTH.get(build.values[name].upper())) and defaults[name].isdisjoint((value, None)):
            found[name] = value
    found |= {"CMAKE_BUILD_TYPE": "Debug"} if build.values.get("CMAKE_BUILD_TYPE") == "Debug" else {}
    return found | {f"FETCHCONTENT_SOURCE_DIR_{name}": str(path) for name, path in fetched(side, folder, build).items()}


def fetched(side: Side, folder: str, build: UserBuild) -> dict[str, Path]:
    """The sources that FetchContent has downloaded, but none of which the change asks for another version."""
    before, after = (declarations(tree, folder) for tree in side.compared)
    found = {}
    for source in sorted(build.folder.glob("_deps/*-src")):
        name = source.name.removesuffix("-src")
        wanted = after.get(name)
        is_current = not wanted or wanted == before.get(name) or _is_downloaded(build.folder, name, wanted)
        if is_current and not source.is_symlink() and source.is_dir() and any(source.iterdir()):
            found[name.upper()] = source
    return found


def declarations(tree: Tree, folder: str) -> dict[str, list[str]]:
    """The words of each download, with the variables that are set once."""
    text = cmake_rules(tree, folder)
    known = dict(re.findall(r'(?i)\bset\s*\(\s*(\w+)\s+"?([^\s")]+)', text))
    return {
        name.lower(): re.sub(r"\$\{(\w+)\}", lambda use: known.get(use[1], use[0]), rest).replace('"', "").split()
        for name, rest in re.findall(r"(?i)\bFetchContent_Declare\s*\(\s*([\w.+-]+)([^)]*)", text)
    }


def _is_downloaded(build: Path, name: str, words: list[str]) -> bool:
    places = (f"_deps/{name}-subbuild/CMakeLists.txt", f"CMakeFiles/fc-tmp/{name}/*.cmake")
    files = (file for place in places for file in build.glob(place) if file.is_file())
    noted = set(re.findall(r"""[^\s"'\[\]=]+""", " ".join(file.read_text(errors="replace") for file in files)))
    wanted = [value for key, value in pairwise(words) if key in ("GIT_REPOSITORY", "GIT_TAG", "URL")]
    return bool(wanted) and noted.issuperset(wanted)


def test_switches(tree: Tree, folder: str) -> list[str]:
    """Such as `BUILD_TESTING` and `ZIP_BUILD_TESTS`, and not `ZIP_NETWORK_TESTS`."""
    text = cmake_rules(tree, folder)
    options = re.findall(r"(?i)\b(?:cmake_dependent_)?option\s*\(\s*(\w+)", text)
    project = re.search(r'(?i)\bproject\s*\(\s*"?([\w-]+)', text)
    prefixes = {"", project[1].upper().replace("-", "_") if project else ""}
    firsts = [name.partition("_")[0].upper() for name in options]
    prefixes |= {word for word in firsts if firsts.count(word) > 1} - {"NO", "DISABLE", "SKIP", "WITHOUT", "INSTALL"}
    assigned = set(re.findall(r"(?i)\bset\s*\(\s*(\w+)(?![^)]*\bCACHE\b)", text))
    asked = set(re.findall(r"(?i)\bif\s*\(\s*(\w+)\s*\)", text)) - assigned
    matches = (re.fullmatch(_FOR_TESTS, name) for name in {*options, *asked})
    return sorted(match[0] for match in matches if match and match[1].upper() in prefixes)


def from_presets(tree: Tree, folder: str) -> dict[str, str]:
    """The switches of the preset that the first preset for tests is configured with."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        presets = json.loads(tree.text(posixpath.join(folder, "CMakePresets.json")) or "")
        named = {preset["name"]: preset for preset in presets["configurePresets"]}

        def variables(name: str) -> dict[str, Any]:
            parents = named.get(name, {}).get("inherits", [])
            inherited = [variables(one) for one in ([parents] if isinstance(parents, str) else parents)]
            tables = [*reversed(inherited), named.get(name, {}).get("cacheVariables", {})]
            return {key: value for table in tables for key, value in table.items()}

        usable = (one for one in presets["testPresets"] if "configurePreset" in one and "condition" not in one)
        first = next((one["configurePreset"] for one in usable), "")
        values = {key: str(one["value"] if isinstance(one, dict) else one) for key, one in variables(first).items()}
        return {key: value for key, value in values.items() if re.fullmatch(r"\w+", key) and _is_plain(value)}
    return {}


def _is_plain(value: str) -> bool:
    """Any other could be a secret, or a path that a run does not have."""
    return value.upper() in _TRUTH or bool(re.fullmatch(r"\d\d?", value))
