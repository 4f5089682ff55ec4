"""The user's settings for Maven and Gradle, and what a run may know of them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from rebut.languages.java.pom import read, text_at
from rebut.languages.machine import Machine


def maven_folder() -> Path:
    return Path.home() / ".m2"


def gradle_folder() -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle").absolute()


def maven_files(maven: Path | None) -> list[Path]:
    """The user's come first, and then those of this installation."""
    return [maven_folder() / "settings.xml", *([maven / "conf/settings.xml"] if maven else [])]


def local_repository(machine: Machine, maven: Path | None) -> Path:
    options = " ".join(os.environ.get(name, "") for name in ("MAVEN_ARGS", "MAVEN_OPTS"))
    named = re.findall(r"-Dmaven\.repo\.local=(\S+)", options)
    named += [text_at(read(file), "localRepository") for file in maven_files(maven)]
    found = (machine.absolute(_expanded(name)) for name in named if name)
    return next((path for path in found if not machine.is_private(path)), maven_folder() / "repository")


def _expanded(text: str) -> str:
    text = text.replace("${user.home}", str(Path.home()))
    return re.sub(r"\$\{env\.(\w+)\}", lambda name: os.environ.get(name[1], ""), text)


def offline(repository: Path, files: Iterable[Path]) -> str:
    """Maven files what it knows of versions under the id of a repository or its mirror. So those ids are kept."""
    root, theirs = Element("settings"), [read(file) for file in files]
    _add(root, localRepository=str(repository), offline="true", interactiveMode="false")
    mirrors = SubElement(root, "mirrors")
    for mirror in (one for settings in theirs for one in settings.findall("mirrors/mirror")):
        if text_at(mirror, "blocked") != "true":
            _add(SubElement(mirrors, "mirror"), **_known_as(mirror), mirrorOf=text_at(mirror, "mirrorOf"))
    profile = SubElement(SubElement(root, "profiles"), "profile")
    _add(profile, id="rebut")
    for many, one in (("repositories", "repository"), ("pluginRepositories", "pluginRepository")):
        listed = SubElement(profile, many)
        named = (each for settings in theirs for each in settings.findall(f"profiles/profile/{many}/{one}"))
        for each in {text_at(each, "id"): each for each in named}.values():
            _add(SubElement(listed, one), **_known_as(each))
    active = SubElement(root, "activeProfiles")
    for name in ("rebut", *(text_at(one, ".") for each in theirs for one in each.findall("activeProfiles/*"))):
        _add(active, activeProfile=name)
    return tostring(root, encoding="unicode")


def _known_as(repository: Element) -> dict[str, str]:
    """An address may hold a password or a token."""
    return {"id": text_at(repository, "id") or "default", "url": "https://offline.invalid/"}


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def toolchains() -> tuple[str, list[Path]]:
    """The JDKs in `toolchains.xml`, and their folders."""
    root, homes = Element("toolchains"), []
    for one in read(maven_folder() / "toolchains.xml").findall("toolchain[type='jdk']"):
        homes.append(Path(_expanded(text_at(one, "configuration/jdkHome"))))
        _add(kept := SubElement(root, "toolchain"), type="jdk")
        kept.extend(one.findall("provides"))
        _add(SubElement(kept, "configuration"), jdkHome=str(homes[-1].resolve()))
    return tostring(root, encoding="unicode"), homes


def gradle_logins() -> dict[str, str]:
    """Variables with no real value, for a build that cannot be configured unless its logins are set."""
    with suppress(OSError):
        text = (gradle_folder() / "gradle.properties").read_text(errors="replace")
        names = re.findall(r"(?im)^\s*(?!systemProp|signing)([\w.]*(?:user|pass|token|key)\w*)\s*=", text)
        return {f"ORG_GRADLE_PROJECT_{name}": "withheld" for name in names}
    return {}
