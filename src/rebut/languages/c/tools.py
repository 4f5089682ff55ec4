"""The user's compilers, build tools and libraries."""

import os
import re
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path

from rebut.core import paths
from rebut.core.job import HOME
from rebut.core.plain import digest
from rebut.languages.c import cmake, manifests
from rebut.languages.c.packages import NOT_INSTALLED, configure_command
from rebut.languages.c.project import Project, project_of
from rebut.languages.machine import ENVIRONMENT_SIGNS, Machine
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_PROGRAMS = (*_COMPILERS, "make", "cmake", "ninja", "ccache", "pkg-config", "autoreconf", "clang-format")
_FLAGS = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")
_SEARCHED = ("CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")
# Not all of `share`: in ~/.local it holds the keys of other programs.
_OF_A_PREFIX = (
    "include",
    "lib",
    "lib64",
    "libexec",
    "*-linux-gnu",
    "share/cmake*",
    "share/pkgconfig",
    "share/a[cu]*[fl0-9]",
)
_LIBRARIES = ("/usr/include", "/usr/lib", "/usr/share", "/usr/local/include", "/usr/local/lib", "/etc/ld.so.cache")
_SUBMODULE = "160000"


def tools(side: Side, folder: str) -> Tools:
    machine, project = side.machine, project_of(side, folder)
    build = cmake.user_build(side, project.source) if project.system == "cmake" else None
    programs = {name: found for name in _PROGRAMS if (found := locate(machine, name))}
    variables = {name: os.environ[name] for name in (*_FLAGS, *_SEARCHED) if os.environ.get(name)}
    commands = {}
    for variable, usual in (("CC", "cc"), ("CXX", "c++")):
        cached = build.values.get(f"CMAKE_{variable.replace('CC', 'C')}_COMPILER", "") if build else ""
        words = [word for word in os.environ.get(variable, cached).split() if not word.endswith("ccache")]
        if words and (found := locate(machine, words[0])) and (words[1:] or found != programs.get(usual)):
            programs[usual], variables[variable] = found, " ".join([found.name, *words[1:]])
            commands[found.name] = [str(found)]
    searched = [Path(one) for name in _SEARCHED for one in variables.get(name, "").split(os.pathsep) if one]
    found_in = _package_folders(build) if build else []
    if prefixes := [str(one) for one in found_in if not machine.is_visible(one)]:
        variables["CMAKE_PREFIX_PATH"] = os.pathsep.join(filter(None, [variables.get("CMAKE_PREFIX_PATH"), *prefixes]))
    main = [str(programs[name]) for name in ("cc", project.system) if name in programs]
    result = Tools(
        commands=commands,
        variables=variables,
        files=_inside(),
        watched=[*programs.values(), *map(Path, _LIBRARIES)],
        unwatched=NOT_INSTALLED,
        found=[*main, *([str(build.folder)] if build else [])],
        faults=_faults(side, project, programs, build),
    )
    for program in programs.values():
        result += _installation(machine, program)
    for place in dict.fromkeys([*searched, *found_in]):
        result += _library(machine, place)
    sources = [*(cmake.fetched(side, project.source, build).values() if build else ()), *_submodules(side, project)]
    secret = [file for one in sources for file in (one / ".git/config", *one.iterdir()) if _is_secret(file)]
    return result + Tools([Mount(source, access="overlay") for source in sources], secret)


def stamps(side: Side, folder: str) -> tuple[str, str]:
    """They change with the compilers, and with anything else that is installed."""
    found = tools(side, folder)
    times = {
        path: path.stat().st_mtime_ns for path in (*found.watched, *(m.source for m in found.mounts)) if path.exists()
    }
    compilers = {str(path): time for path, time in times.items() if re.search(r"cc|\+\+|clang(?!-f)|cmake", path.name)}
    return digest(compilers), digest(sorted(map(str, times.items())), dict(found.variables))


def locate(machine: Machine, name: str) -> Path | None:
    """Under the name by which it was asked for, which tells some compilers their language."""
    root = machine.repo.root
    for folder in [*os.get_exec_path(), *(str(root / one / "bin") for one in (".venv", "venv"))]:
        if not (found := shutil.which(name, path=folder)) or Path(folder).name == "shims":
            continue
        real, asked = Path(found).resolve(), Path(found).name
        if not _is_installed(machine, real) or (real.name in ("ccache", "snap") and asked != real.name):
            continue
        # What pip puts in `bin` is a Python script that starts the program.
        packaged = real.parent.parent.glob(f"lib/python*/*-packages/{real.name.replace('-', '_')}/data/bin/{real.name}")
        beside = real.with_name(asked)
        return next(packaged, beside if beside.resolve() == real else real)
    return None


def _is_installed(machine: Machine, path: Path) -> bool:
    """In the project, only an environment counts: anything else may have been built from another version."""
    root = machine.repo.root
    around = (one for one in (path, *path.parents) if one.is_relative_to(root) and one != root)
    return not path.is_relative_to(root) or any(
        any((one / sign).exists() for sign in ENVIRONMENT_SIGNS) and machine.untracked(one.relative_to(root).as_posix())
        for one in around
    )


def _installation(machine: Machine, program: Path) -> Tools:
    place, prefix = program.parent, program.parent.parent
    if str(place) in ("/usr/bin", "/bin"):
        return Tools()
    if place.is_relative_to(machine.repo.root) and not (prefix / "conda-meta").exists():
        # A side may get another virtual environment in this one's place.
        source, at = prefix if prefix.name == "data" else program, Path(HOME, ".tools", program.name)
        return Tools([Mount(source, "<c tools>", at / source.relative_to(prefix))], path=[at / "bin"])
    beside = [Mount(place, "<c tools>")] * (place.name != "bin" and not machine.is_private(place))
    return machine.installation(prefix, "<c tools>") + _prefix(machine, prefix) + Tools(beside, path=[place])


def _package_folders(build: cmake.UserBuild) -> list[Path]:
    """Where the user's build looked for packages, and found them."""
    named = build.values.get("CMAKE_PREFIX_PATH", "").split(";")
    found = (value for name, value in build.values.items() if name.endswith("_DIR") and "/cmake" in value)
    places = (Path(os.path.normpath(one)) for one in (*named, *found) if one.startswith("/"))
    return [place for place in places if place.is_dir() and not place.is_relative_to(build.folder)]


def _library(machine: Machine, place: Path) -> Tools:
    """From a prefix, or a folder of headers, libraries or their descriptions in one."""
    if not place.is_absolute() or not place.is_dir() or machine.is_visible(place) or not _is_installed(machine, place):
        return Tools()
    prefix = Path(re.sub(r"(.*)/(include|lib|lib64|share)(/.*)?$", r"\1", str(place)) or "/")
    is_part = prefix != place and place.name != "share" and not machine.is_private(place)
    return _prefix(machine, prefix) + Tools([Mount(place, "<c libraries>")] * is_part)


def _prefix(machine: Machine, prefix: Path) -> Tools:
    parts = (part for pattern in _OF_A_PREFIX for part in sorted(prefix.glob(pattern)) if part.is_dir())
    mounts = [Mount(part) for part in parts if not (machine.is_visible(part) or machine.is_private(part))]
    return Tools(mounts, machine.installation(prefix, "").hidden if mounts else ())


def _submodules(side: Side, project: Project) -> list[Path]:
    """They are how C projects hold their dependencies. The user's copy serves where the change leaves one alone."""
    root, trees = side.machine.repo.root, (side.trusted, *side.compared)
    own = manifests.below(side.tree, project.folder) if project.system != "none" else []
    same = (
        root / path
        for path in own
        if side.tree.entries[path].mode == _SUBMODULE and all(one.oid(path) == side.tree.oid(path) for one in trees)
    )
    return [place for place in same if place.resolve() == place and (place / ".git").exists()]


def _is_secret(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and (file.parent.name == ".git" or paths.is_secret(file.name))


def _faults(side: Side, project: Project, programs: dict[str, Path], build: cmake.UserBuild | None) -> list[Text]:
    own = manifests.below(side.tree, project.folder)
    needed = {"c++": "g++"} if any(path.endswith((".cc", ".cpp", ".cxx")) for path in own) else {"cc": "gcc"}
    needed |= {"cmake": "cmake"} if project.system == "cmake" else {}
    needed |= {"ninja": "ninja-build"} if project.generator == "Ninja" else {"make": "make"}
    faults: list[Text] = [
        Message("c.no-program", name=name, package=package)
        for name, package in needed.items()
        if name not in programs and project.system != "none"
    ]
    if project.is_configured and not side.has(project.folder, "configure") and "autoreconf" not in programs:
        faults.append(Message("c.no-configure"))
    if project.system == "cmake" and not build and (names := sorted(cmake.declarations(side.tree, project.source))):
        faults.append(Message("c.not-fetched", names=names, command=configure_command(side.tree, project.source)))
    links = (path for path in own if side.tree.entries[path].mode == _SUBMODULE and project.system != "none")
    if absent := [path for path in links if not (side.machine.repo.root / path / ".git").exists()]:
        faults.append(Message("c.no-submodules", paths=absent))
    return faults


@cache
def _inside() -> dict[str, str]:
    found = files("rebut.languages.c").joinpath("inside").iterdir()
    return {f"c/{file.name}": file.read_text(encoding="utf-8") for file in sorted(found, key=lambda file: file.name)}
