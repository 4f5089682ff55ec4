"""How a component is built, and what the scripts in `inside/` are told of that."""

import os
import posixpath
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from typing import Literal

from rebut.core import paths
from rebut.core.job import CACHE, OWN
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.c import cmake, makefile, manifests
from rebut.languages.c.manifests import CMAKE, HEADERS, MAKEFILES, SOURCES
from rebut.languages.side import Side

INSIDE = f"{OWN}/c"
# Where the top has no tests, one of these may have a build of its own.
_DIRECTORIES = ("", "tests", "test")
_BUILT_BY_MAKE = ("*.o", "*.a", "src/*.o", "obj/*.o", "build/*.o", "config.status")
_AUTOMAKE_TESTS = r"(?m)^\s*(\w*TESTS|check-local)\s*[+:]?[=:]"


@dataclass(frozen=True)
class Project:
    folder: str
    system: Literal["cmake", "make", "none"]
    command: str = ""
    """For its tests, as a user would type it. Empty if it has none."""
    directory: str = ""
    """The one in `folder` that holds the build file."""
    is_configured: bool = False
    """A script `configure` writes its Makefile."""
    generator: str = ""
    options: tuple[tuple[str, str], ...] = ()

    @property
    def source(self) -> str:
        return posixpath.join(self.folder, self.directory).rstrip("/")

    def shell(self, tree: Tree, stamps: tuple[str, str], then: str, **more: str) -> str:
        """Runs `then` with the settings as shell variables, and CMake's options as arguments.

        `stamps` change with the installed compilers, and with the libraries.
        """
        texts = (manifests.make_rules(tree, self.source, name) for name in MAKEFILES)
        versioned = re.findall(r"\b(?:gcc|g\+\+|clang(?:\+\+)?)-\d+\b", " ".join(texts))
        settings = {"system": self.system, "command": self.command, "compilers": " ".join(sorted(set(versioned)))}
        settings["parallel"] = "-j4" * self.is_configured
        options = {}
        if self.system == "cmake":
            switches = cmake.test_switches(tree, self.source)
            options = dict(self.options) or cmake.from_presets(tree, self.source)
            options |= dict.fromkeys(switches, "ON")
            settings |= {
                "directory": self.directory,
                "generator": self.generator,
                "place": f"{CACHE}/c/{digest(self.source)[:12]}",
                "key": digest(_inputs(tree, self.folder), stamps[1]),
                "objects_key": digest(_hiding_headers(tree), self.generator, stamps[0]),
                "without_tests": " ".join(f"-D{name}=OFF" for name in (*switches, "BUILD_TESTING")),
            }
        assigned = " ".join(f"{name}={shlex.quote(value)}" for name, value in (settings | more).items())
        arguments = shlex.join(f"-D{name}={value}" for name, value in sorted(options.items()))
        return f"{{ {assigned}; set -- {arguments}; {then}; }}"


def project_of(side: Side, folder: str) -> Project:
    """Of the builds that have tests, the one that the user has run."""
    found = [one for name in _DIRECTORIES for one in (_cmake(side, folder, name), _make(side, folder, name)) if one]
    found = [one for one in found if one.command or not one.directory]

    def rank(one: Project) -> tuple[bool, ...]:
        is_built = bool(cmake.user_build(side, one.source)) if one.system == "cmake" else _is_made(side, folder)
        return bool(one.command), not one.directory, is_built, bool(shutil.which(one.system)), not one.is_configured

    return max(found, key=rank) if found[1:] else next(iter(found), Project(folder, "none"))


def _cmake(side: Side, folder: str, directory: str) -> Project | None:
    source = posixpath.join(folder, directory).rstrip("/")
    if not side.has(source, CMAKE):
        return None
    if directory and not re.search(r"(?i)\bproject\s*\(", side.text(source, CMAKE)):
        return None
    build = cmake.user_build(side, source)
    wanted = build.values.get("CMAKE_GENERATOR", "") if build else os.environ.get("CMAKE_GENERATOR", "")
    generator = (
        "Ninja" if "Ninja" in wanted or (shutil.which("ninja") and not shutil.which("make")) else "Unix Makefiles"
    )
    options = tuple(sorted(cmake.chosen(side, source, build).items())) if build else ()
    command = f"cmake -S {directory or '.'} -B build && cmake --build build && ctest --test-dir build"
    return Project(
        folder, "cmake", command * manifests.has_ctest(side.tree, source), directory, False, generator, options
    )


def _make(side: Side, folder: str, directory: str) -> Project | None:
    tree, source = side.tree, posixpath.join(folder, directory).rstrip("/")
    name = next((name for name in MAKEFILES if side.has(source, name)), None)
    if not directory and (side.has(folder, "configure") or side.has(folder, "configure.ac")):
        if side.has(folder, "Makefile.am"):
            texts = (manifests.rules(tree, path) for path in manifests.below(tree, folder) if path.endswith(".am"))
            has_tests = any(re.search(_AUTOMAKE_TESTS, text) for text in texts)
            return Project(folder, "make", "make -k -j4 && make -k check VERBOSE=1" * has_tests, is_configured=True)
        if side.has(folder, "Makefile.in"):
            command = makefile.test_command(manifests.make_rules(tree, folder, "Makefile.in"), "", False)
            return Project(folder, "make", command or "", is_configured=True)
    if not name or not (directory or manifests.builds(tree, folder, name)):
        return None
    may_build = any(side.has(folder, one) and manifests.builds(tree, folder, one) for one in MAKEFILES)
    command = makefile.test_command(manifests.make_rules(tree, source, name), directory, may_build)
    return Project(folder, "make", command or "", directory)


def _is_made(side: Side, folder: str) -> bool:
    root = side.machine.repo.root
    files = (file for pattern in _BUILT_BY_MAKE for file in (root / folder).glob(pattern))
    return any(side.machine.untracked(file.relative_to(root).as_posix()) for file in files)


def _inputs(tree: Tree, folder: str) -> list[tuple[str, str | None]]:
    """What configuring may depend on, besides what it reads anew each time: the rules, and which files there are."""
    own = set(manifests.below(tree, folder))
    return [
        (path, tree.oid(path) if is_rule else None)
        for path in tree.entries
        if (is_rule := manifests.is_build_file(path) or "cmake" in path.lower())
        or path.endswith(SOURCES + HEADERS)
        or (path in own and not paths.is_docs(path))
    ]


def _hiding_headers(tree: Tree) -> list[str]:
    """No build notices that a new header hides another of its name."""
    headers = {path: posixpath.basename(path) for path in tree.entries if path.endswith(HEADERS)}
    counts = Counter(headers.values())
    return [path for path, name in headers.items() if counts[name] > 1 or Path("/usr/include", name).exists()]
