"""The user's JDK, Maven and Gradle, and the packages that those have downloaded."""

import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from rebut.core.job import CACHE, HOME
from rebut.languages.files import ancestors
from rebut.languages.java import gradle, settings
from rebut.languages.java.pom import poms_of
from rebut.languages.java.projects import is_gradle, projects_of
from rebut.languages.language import in_subshell
from rebut.languages.machine import Machine
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

_ASKING_SECONDS = 20
_JDK_SETTINGS = ("java", "java-*", "java[0-9]*", "crypto-policies", "pki/java", "pki/ca-trust/extracted/java")
# Most of a build's time goes on starting, where the optimising compiler only costs. Tests do not get this.
_QUICK_START = "-XX:TieredStopAtLevel=1"
_MAVEN_OPTIONS = (
    # Offline, Maven rejects an artifact that came from a repository which the run does not list.
    "-Daether.enhancedLocalRepository.trackingFilename=_rebut -Daether.lrm.enhanced.trackingFilename=_rebut",
    # A run has no `.git`.
    "-Dmaven.gitcommitid.skip=true",
)
_MAVEN_PARTS = ("bin", "boot", "lib", "conf/logging")
_GRADLE_OPTIONS = "--offline --no-daemon --console=plain -Dorg.gradle.configuration-cache=false"
_GRADLE_OPTIONS += " -Dorg.gradle.unsafe.isolated-projects=false -Dorg.gradle.vfs.watch=false"


def tools(side: Side, folder: str) -> Tools:
    if is_gradle(side.tree, folder):
        return jdk(side.machine) + _gradle(side, folder)
    if folder in poms_of(side.tree).by_folder:
        return maven_program(side, folder) + maven_packages(side, folder)
    return jdk(side.machine)


def install(side: Side, folder: str) -> str:
    """Neither tool downloads all that tests need without running them."""
    if is_gradle(side.tree, folder):
        root, program, wrapper = projects_of(side.tree).root(folder), "gradle", "gradlew"
    else:
        root, program, wrapper = poms_of(side.tree).root(folder), "mvn", "mvnw"
    return in_subshell(root, f"./{wrapper} test" if side.has(root, wrapper) else f"{program} test")


def inside(name: str) -> str:
    return files("rebut.languages.java").joinpath("inside").joinpath(name).read_text(encoding="utf-8")


def jdk(machine: Machine) -> Tools:
    if not (home := _home(machine, "java", "java", "JAVA_HOME")):
        return Tools(faults=[Message("java.no-jdk")])
    own = Tools(path=[home / "bin"], variables={"JAVA_HOME": str(home)}, found=[str(home / "bin/java")])
    # Linux distributions link a JDK's settings to /etc.
    shared = [path for name in _JDK_SETTINGS for path in sorted(Path("/etc").glob(name))]
    passwords = [file for path in shared for file in path.rglob("jmxremote.password")]
    faults = [] if (home / "bin/javac").exists() else [Message("java.no-jdk")]
    return own + _jdks(machine, [home]) + Tools(list(map(Mount, shared)), passwords, watched=[home], faults=faults)


def _jdks(machine: Machine, homes: Iterable[Path]) -> Tools:
    found = Tools()
    for home in (home.resolve() for home in homes if _holds(machine, home, "java")):
        found += Tools(hidden=list(home.glob("*/management/jmxremote.password")))
        if home.match("lib/jvm") and (home.parent.parent / "conda-meta").is_dir():
            found += machine.installation(home.parent.parent, "<jdk>")
        elif not machine.is_visible(home):
            found += Tools([Mount(home, "<jdk>")])
    return found


def _holds(machine: Machine, home: Path, program: str) -> bool:
    signs = {"java": ("release", "lib/modules", "lib/rt.jar"), "mvn": ("boot",), "gradle": ("lib/plugins",)}[program]
    is_whole = home.is_absolute() and (home / "bin" / program).is_file() and any((home / s).exists() for s in signs)
    return is_whole and not machine.is_private(home) and not home.resolve().is_relative_to(machine.repo.root)


def _home(machine: Machine, program: str, candidate: str, variable: str = "") -> Path | None:
    """The folder of an installation. `candidate` is SDKMAN's name for it, which a hook's PATH often lacks."""

    def homes() -> Iterable[Path]:
        yield Path(os.environ.get(variable, ""))
        found = shutil.which(program)
        if found and not Path(found).resolve().is_relative_to(machine.repo.root):
            prefix = Path(found).resolve().parent.parent
            yield from (prefix.parent,) * (prefix.name == "jre")
            yield from (prefix, prefix / "libexec")
            yield _asked(Path(found))
        yield Path(os.environ.get("SDKMAN_DIR") or Path.home() / ".sdkman", "candidates", candidate, "current")
        yield Path(os.environ.get(f"{candidate.upper()}_HOME", ""))

    return next((home.resolve() for home in homes() if _holds(machine, home, program)), None)


@cache
def _asked(shim: Path) -> Path:
    """The installation behind a version manager's shim, or macOS's `java`. Nothing is asked in the project."""
    manager = shutil.which(shim.parent.parent.name.lstrip("."))
    questions: dict[str, tuple[list[str | Path], str]] = {
        "java": ([shim, "-XshowSettings:properties", "-version"], r"java\.home = (.+)"),
        "mvn": ([shim, "-B", "-v"], r"Maven home: (.+)"),
        "gradle": ([manager or "false", "which", "gradle"], r"(.+)/bin/gradle"),
    }
    command, answer = questions[shim.name]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_ASKING_SECONDS)
        if found := re.search(answer, os.fsdecode(done.stdout + done.stderr)):
            return Path(found[1].strip())
    return Path()


def _wrapped(side: Side, folder: str, file: str, dists: Path, program: str) -> tuple[Path | None, str]:
    """The distribution that the user's wrapper has unpacked for this project, and its archive's name."""
    text = next(filter(None, (side.text(one, file) for one in (folder, *ancestors(folder)))), "")
    if not (named := re.search(r"(?m)^distributionUrl\s*=.*/(\w[\w.-]*)\.(zip|tar\.gz)\s*$", text)):
        return None, ""
    ways = (
        f"{name}/{below}/bin/{program}" for name in (named[1], named[1].removesuffix("-bin")) for below in ("*", "*/*")
    )
    homes = (found.parent.parent for way in ways for found in sorted(dists.glob(way)))
    return next((home for home in homes if _holds(side.machine, home, program)), None), f"{named[1]}.{named[2]}"


def _parts(machine: Machine, home: Path, names: Iterable[str], label: str, place: Path) -> Tools:
    """Without the rest of an installation, where settings and scripts may hold credentials."""
    if machine.is_visible(home) and place == home:
        # Debian's links lead to /etc.
        linked = [(home / name).resolve() for name in (*names, "bin/m2.conf") if (home / name).exists()]
        return Tools([Mount(path) for path in linked if not machine.is_visible(path)])
    return Tools([Mount(home / name, label, place / name) for name in names if (home / name).exists()])


def maven_home(side: Side, folder: str) -> Path | None:
    dists = Path(os.environ.get("MAVEN_USER_HOME") or settings.maven_folder(), "wrapper/dists")
    wrapped, _ = _wrapped(side, folder, ".mvn/wrapper/maven-wrapper.properties", dists, "mvn")
    return wrapped or _home(side.machine, "mvn", "maven")


def maven_program(side: Side, folder: str) -> Tools:
    machine, home = side.machine, maven_home(side, folder)
    if not home:
        fault = (
            Message("java.no-wrapper", command=install(side, folder)) if _has_wrapper(side, folder, "mvnw") else None
        )
        return jdk(machine) + Tools(faults=[fault or Message("java.no-maven")])
    place = maven_place(home)
    options = " ".join((_QUICK_START, f"-Duser.home={HOME}", *_MAVEN_OPTIONS))
    own = (home / "conf/settings.xml").resolve()
    return (
        jdk(machine)
        + _parts(machine, home, _MAVEN_PARTS, "<maven>", place)
        + Tools(
            hidden=[own] * (own.is_file() and machine.is_visible(own)),
            commands={"mvn": [str(place / "bin/mvn"), "-gs", f"{HOME}/.m2/global.xml"]},
            variables={"MAVEN_OPTS": options, "MAVEN_SKIP_RC": "1"},
            files={"home/.m2/global.xml": "<settings/>"},
            found=[str(home / "bin/mvn")],
        )
    )


def maven_place(home: Path) -> Path:
    return _wrappers_place(home, ".m2")


def _has_wrapper(side: Side, folder: str, name: str) -> bool:
    return any(side.has(one, name) for one in (folder, *ancestors(folder)))


def _wrappers_place(home: Path, folder: str) -> Path:
    """A wrapper's distribution stands where that wrapper looks in a run, for a command that the user named."""
    _, found, below = home.as_posix().rpartition("/wrapper/dists/")
    return Path(HOME, folder, "wrapper/dists", below) if found else home


def maven_packages(side: Side, folder: str, prepared: Path | None = None) -> Tools:
    """`prepared` is a repository that holds more, and links to the rest of the user's."""
    home = maven_home(side, folder)
    repository = settings.local_repository(side.machine, home)
    text = settings.offline(prepared or repository, settings.maven_files(home))
    listed, homes = settings.toolchains()
    # The project may name other settings in place of the user's.
    texts = {"home/.m2/settings.xml": text, "home/.m2/global.xml": text, "home/.m2/toolchains.xml": listed}
    found = _jdks(side.machine, homes) + Tools(
        files=texts, unwatched=["in offline mode|could not be resolved|required artifacts? (is|are) missing"]
    )
    if prepared:
        found += Tools([Mount(prepared, "<maven repository>", access="overlay", caches=[".locks"])])
    if not repository.is_dir():
        return found + Tools(faults=[] if prepared else [Message("java.no-packages", command=install(side, folder))])
    mount = Mount(repository, "<maven repository>", access="overlay", caches=[".locks", *_own_artifacts(side)])
    return found + Tools([mount], found=[str(repository)])


def _own_artifacts(side: Side) -> list[str]:
    """Where the user may have installed modules that others here use. A run must build them, or fail."""
    poms = poms_of(side.tree)
    used = {one for folder in poms.by_folder for one in poms.mentioned(folder)}
    own = {pom.artifact for pom in poms.by_folder.values()}
    others = {pom.artifact for tree in side.compared for pom in poms_of(tree).by_folder.values()}
    # A release of another version is a package like any other.
    own |= {one for one in others if one.version.endswith("SNAPSHOT") or all(one[:2] != each[:2] for each in own)}
    return sorted(one.folder for one in own & used if one.is_exact)


def _gradle(side: Side, folder: str) -> Tools:
    machine, user, root = side.machine, settings.gradle_folder(), projects_of(side.tree).root(folder)
    wrapped, archive = _wrapped(
        side, root, "gradle/wrapper/gradle-wrapper.properties", user / "wrapper/dists", "gradle"
    )
    if not (home := wrapped or _home(machine, "gradle", "gradle")):
        fault = Message("java.no-wrapper", command=install(side, folder)) if side.has(root, "gradlew") else None
        return Tools(faults=[fault or Message("java.no-gradle")])
    place, script = _wrappers_place(home, ".gradle"), ".gradle/init.d/rebut.gradle"
    texts = {f"home/{script}": inside("init.gradle"), "home/.gradle/gradle.properties": "org.gradle.daemon=false\n"}
    if wrapped:
        texts[posixpath.join("home", place.parent.relative_to(HOME), f"{archive}.ok")] = ""
    candidates = (*user.glob("jdks/*"), *user.glob("jdks/*/*"), *Path.home().glob(".sdkman/candidates/java/*"))
    jdks = sorted(
        {one.resolve() for one in (*candidates, *Path.home().glob(".jdks/*")) if _holds(machine, one, "java")}
    )
    words = ["env", f"JAVA_TOOL_OPTIONS={_QUICK_START} -Duser.home={HOME}", str(place / "bin/gradle")]
    words += ["-g", f"{CACHE}/java/gradle", "-I", f"{HOME}/{script}", *_GRADLE_OPTIONS.split()]
    words += [f"-Dorg.gradle.java.installations.paths={','.join(map(str, jdks))}"] * bool(jdks)
    found = _parts(machine, home, ("bin", "lib"), "<gradle>", place) + _jdks(machine, jdks)
    found += Tools(
        hidden=sorted(home.glob("init.d/*.gradle*")) * machine.is_visible(home),
        commands={"gradle": words},
        variables={"GRADLE_USER_HOME": f"{HOME}/.gradle", **settings.gradle_logins()},
        files=texts,
        unwatched=[gradle.OFFLINE, "No matching toolchains|Cannot find a Java installation"],
        found=[str(home / "bin/gradle")],
    )
    if (modules := user / "caches/modules-2").is_dir():
        shared = {"GRADLE_RO_DEP_CACHE": str(modules.parent)}
        found += Tools([Mount(modules, "<gradle cache>")], variables=shared, found=[str(modules)])
    if "mavenLocal" in projects_of(side.tree).whole_text(root) + projects_of(side.tree).settings(root):
        found += maven_packages(side, folder)
    return found
