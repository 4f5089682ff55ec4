"""Download what a Maven build needs. `inside/Download.java` asks Maven's resolver, so that no plug-in runs."""

import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from rebut.core.job import HOME
from rebut.languages.java import settings
from rebut.languages.java.pom import Artifact, Pom, Poms, text_at
from rebut.languages.java.tools import inside, maven_home, maven_packages, maven_place, maven_program
from rebut.languages.need import Recipe
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools

# What is kept of a pom: a tag with None is kept whole.
_NAME = dict.fromkeys(("groupId", "artifactId", "version"))
_DEPENDENCIES = {"dependency": _NAME | dict.fromkeys(("type", "classifier", "scope", "optional", "exclusions"))}
_PLUGINS = {"plugins": {"plugin": _NAME | {"dependencies": _DEPENDENCIES}}}
_SHARED = {
    "properties": None,
    "dependencies": _DEPENDENCIES,
    "dependencyManagement": {"dependencies": _DEPENDENCIES},
    "build": _PLUGINS | {"pluginManagement": _PLUGINS},
}
_PROFILE = {"id": None, "activation": dict.fromkeys(("activeByDefault", "jdk", "os", "property"))}
_PROJECT = dict.fromkeys(("modelVersion", "packaging")) | {"parent": _NAME | {"relativePath": None}}
_KEPT = _NAME | _PROJECT | _SHARED | {"profiles": {"profile": _PROFILE | _SHARED}}

_COMPONENT = """<component-set><components><component>
<role>org.apache.maven.AbstractMavenLifecycleParticipant</role><role-hint>rebut</role-hint>
<implementation>Download</implementation>
</component></components></component-set>"""
_DOWNLOAD = """javac -nowarn -proc:none -cp "$REBUT_MAVEN/lib/*" -d resolver Download.java &&
"$REBUT_MAVEN/bin/mvn" -B -q -gs "$REBUT_GLOBAL_SETTINGS" -Dmaven.ext.class.path=resolver \
  "-Dmaven.repo.local=$PWD/repository" validate >log 2>&1 || { grep -a -m3 -E 'rebut:|ERROR' log; exit 1; }
rm log"""


def recipe(side: Side, root: str, poms: Poms, repository: Path, served: set[Artifact]) -> Recipe:
    """`served` holds those that the user has, which an index may lack."""
    home = maven_home(side, root)
    assert home
    chosen = {folder: poms.by_folder[folder] for folder in sorted(poms.with_used(poms.members(root)))}
    files = {posixpath.join("poms", folder, "pom.xml"): _sanitised(poms, pom) for folder, pom in chosen.items()}
    modules = (
        f"{':'.join(pom.artifact)}\t{posixpath.join('poms', folder, 'pom.xml')}" for folder, pom in chosen.items()
    )
    files |= {
        "pom.xml": _with_repositories(Poms(side.trusted, repository)),
        "modules": "\n".join(modules),
        "served": "\n".join(sorted(":".join(one) for one in served)),
        # Maven would look for its options and extensions in the folders above.
        ".mvn/maven.config": "",
        "Download.java": inside("Download.java"),
        "resolver/META-INF/plexus/components.xml": _COMPONENT,
    }
    manager = maven_program(side, root) + Tools(variables={"REBUT_MAVEN": str(maven_place(home))})
    return Recipe(files, _DOWNLOAD, manager, partial(_tools, side, root, repository), _settings(home))


def _sanitised(poms: Poms, pom: Pom) -> str:
    kept = _pruned(pom.xml, _KEPT)
    for parent in list(kept.iter("dependencies")):
        parent[:] = [one for one in parent if text_at(one, "scope") != "system"]
    if defined := poms.defined(pom.folder or ""):
        properties = next(iter(kept.findall("properties")), None)
        properties = SubElement(kept, "properties") if properties is None else properties
        properties[:] = [one for one in properties if one.tag not in defined]
        for name in (name for name in defined if re.match(r"[A-Za-z]", name)):
            SubElement(properties, name).text = defined[name]
    return tostring(kept, encoding="unicode")


def _pruned(element: Element, kept: Mapping[str, Any] | None) -> Element:
    copy = Element(element.tag)
    copy.text = (element.text or "").strip()
    copy.extend(_pruned(one, kept and kept[one.tag]) for one in element if kept is None or one.tag in kept)
    return copy


def _with_repositories(trusted: Poms) -> str:
    """A pom that builds nothing, and lists the repositories of the base."""
    root = Element("project")
    own = {"modelVersion": "4.0.0", "groupId": "rebut", "artifactId": "download", "version": "0", "packaging": "pom"}
    for tag, text in own.items():
        SubElement(root, tag).text = text
    named = {
        pom.value(one, "id"): pom.value(one, "url")
        for pom in trusted.by_folder.values()
        for path in ("pluginRepositories/pluginRepository", "repositories/repository")
        for one in reversed(pom.inherited(path))
    }
    listed = SubElement(root, "repositories")
    for name, url in named.items():
        if name and re.fullmatch(r"https?://[^$]+", url):
            repository = SubElement(listed, "repository")
            SubElement(repository, "id").text, SubElement(repository, "url").text = name, url
    return tostring(root, encoding="unicode")


def _settings(home: Path) -> Tools:
    user, shared = settings.maven_files(home)
    files = {
        user: "settings.xml",
        shared: "shared.xml",
        user.with_name("settings-security.xml"): "settings-security.xml",
    }
    mounts = [Mount(file.resolve(), at=Path(HOME, ".m2", name)) for file, name in files.items() if file.is_file()]
    texts = " ".join(mount.source.read_text(errors="replace") for mount in mounts)
    variables = {name: os.environ[name] for name in re.findall(r"\$\{env\.(\w+)\}", texts) if name in os.environ}
    variables = {name: value for name, value in variables.items() if name not in ("HOME", "PATH", "JAVA_HOME")}
    chosen = f"{HOME}/.m2/{'shared' if shared.is_file() else 'global'}.xml"
    return Tools(mounts, variables=variables | {"REBUT_GLOBAL_SETTINGS": chosen})


def _tools(side: Side, root: str, repository: Path, prepared: Path) -> Tools:
    (own := prepared / "repository").mkdir(exist_ok=True)
    _link_rest(own, repository)
    return maven_program(side, root) + maven_packages(side, root, own)


def _link_rest(own: Path, users: Path) -> None:
    """Maven reads one repository, so all that was not downloaded is a link into the user's."""
    for entry in users.iterdir() if users.is_dir() else ():
        place = own / entry.name
        if place.is_dir() and not place.is_symlink():
            _link_rest(place, entry)
        elif entry.name != ".locks":
            with suppress(FileExistsError):
                place.symlink_to(entry)
