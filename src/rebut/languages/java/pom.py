"""Maven's poms: how those of a tree hang together, and what each inherits."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rebut.git.tree import Tree, decode
from rebut.languages.files import is_specimen

PLUGINS = "org.apache.maven.plugins"
_LONGEST_VALUE = 500


class Artifact(NamedTuple):
    group: str
    name: str
    version: str

    @property
    def is_exact(self) -> bool:
        """Without a range, an unknown property, or what would lead out of a repository."""
        return all(re.fullmatch(r"\w[\w.+-]*", part) and ".." not in part for part in self)

    @property
    def folder(self) -> str:
        return f"{self.group.replace('.', '/')}/{self.name}/{self.version}"

    def file(self, repository: Path, ending: str) -> Path:
        return repository / self.folder / f"{self.name}-{self.version}{ending}"


def parse(text: str) -> Element:
    """Without namespaces, and empty if it is malformed. Maven knows HTML's entities, which matter nowhere here."""
    try:
        root = ElementTree.fromstring(re.sub(r"&(?!(amp|lt|gt|quot|apos);)[\w.:-]+;", "", text.strip()))
    except (ElementTree.ParseError, ValueError):
        return Element("project")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def read(file: Path) -> Element:
    with suppress(OSError):
        return parse(decode(file.read_bytes()))
    return parse("")


def text_at(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


class Pom:
    def __init__(self, poms: Poms, xml: Element, folder: str | None) -> None:
        """One from the user's repository has no folder."""
        self._poms, self.xml, self.folder = poms, xml, folder

    @cached_property
    def parent(self) -> Pom | None:
        if (parent := self.xml.find("parent")) is None:
            return None
        if self.folder is not None:
            above = self._poms.by_folder.get(folder_at(self.folder, parent.findtext("relativePath", "..")))
            if above and above is not self and text_at(above.xml, "artifactId") in ("", text_at(parent, "artifactId")):
                return above
        return self._poms.find(Artifact(*(text_at(parent, tag) for tag in ("groupId", "artifactId", "version"))))

    @cached_property
    def lineage(self) -> list[Pom]:
        """Itself, and then its parents."""
        found = [self]
        while (parent := found[-1].parent) and parent not in found:
            found.append(parent)
        return found

    @cached_property
    def properties(self) -> dict[str, str]:
        found = {one.tag: (one.text or "").strip() for one in reversed(self.inherited("properties/*"))}
        for tag in ("groupId", "artifactId", "version"):
            found[f"project.parent.{tag}"] = text_at(self.xml, f"parent/{tag}")
            found[f"project.{tag}"] = text_at(self.xml, tag) or found[f"project.parent.{tag}"]
        return found | (self._poms.defined(self.folder) if self.folder is not None else {})

    def inherited(self, path: str) -> list[Element]:
        """Its own come first."""
        return [element for pom in self.lineage for element in pom.xml.findall(path)]

    def value(self, element: Element, path: str) -> str:
        text = text_at(element, path)
        for _ in range(8):
            text = re.sub(r"\$\{([^}]+)\}", lambda name: self.properties.get(name[1], name[0]), text)[:_LONGEST_VALUE]
        return text

    def named(self, element: Element) -> Artifact:
        group = self.value(element, "groupId") or (PLUGINS if element.tag == "plugin" else "")
        return Artifact(group, self.value(element, "artifactId"), self.value(element, "version"))

    @cached_property
    def artifact(self) -> Artifact:
        group, name, version = self.named(self.xml)
        return Artifact(
            group or self.value(self.xml, "parent/groupId"), name, version or self.value(self.xml, "parent/version")
        )

    def resolved(self, dependency: Element) -> Artifact:
        """With the version that is managed for it, as far as that is known."""
        found = self.named(dependency)
        return found._replace(version=found.version or self._managed.get(found[:2], ""))

    @property
    def imports(self) -> list[Artifact]:
        managed = self.inherited("dependencyManagement/dependencies/dependency")
        return [self.named(one) for one in managed if text_at(one, "scope") == "import"]

    @cached_property
    def _managed(self) -> dict[tuple[str, ...], str]:
        found: dict[tuple[str, ...], str] = {}
        seen, waiting = {self}, [self]
        while waiting:
            pom = waiting.pop(0)
            for one in map(pom.named, pom.inherited("dependencyManagement/dependencies/dependency")):
                found.setdefault(one[:2], one.version)
            waiting[:0] = [bom for bom in map(self._poms.find, pom.imports) if bom and bom not in seen]
            seen.update(waiting)
        return found

    def modules(self) -> Iterator[tuple[str, bool]]:
        """Each with whether it is always built. A profile that has to be asked for adds none."""
        for path in ("modules/module", "subprojects/subproject", "profiles/profile[activation]/modules/module"):
            for module in self.xml.findall(path):
                yield folder_at(self.folder or "", self.value(module, ".")), not path.startswith("profiles")


class Poms:
    """Those of one tree. With the user's repository, also the parents and bills of materials that lie there."""

    def __init__(self, tree: Tree, repository: Path | None = None) -> None:
        self._tree, self._repository = tree, repository
        paths = (path for path in tree.entries if posixpath.basename(path) == "pom.xml" and not _is_input(path))
        self.by_folder = {
            folder: Pom(self, parse(tree.text(path) or ""), folder) for path in paths for folder in [path[:-8]]
        }
        self.find: Callable[[Artifact], Pom | None] = cache(self._find)
        self.uses = cache(self._uses)

    def defined(self, folder: str) -> dict[str, str]:
        """The properties in the nearest `.mvn/maven.config`."""
        while (text := self._tree.text(posixpath.join(folder, ".mvn/maven.config"))) is None and folder:
            folder = posixpath.dirname(folder)
        return dict(re.findall(r"-D\s*([\w.-]+)=(\S*)", text or ""))

    def _find(self, artifact: Artifact) -> Pom | None:
        for pom in self._by_name.get(artifact.name, ()):
            # A version that holds a property cannot be worked out before the parents are known.
            group, version = (
                text_at(pom.xml, tag) or text_at(pom.xml, f"parent/{tag}") for tag in ("groupId", "version")
            )
            if all(a == b or "$" in a + b for a, b in ((group, artifact.group), (version, artifact.version))):
                return pom
        file = artifact.file(self._repository, ".pom") if self._repository and artifact.is_exact else None
        return Pom(self, read(file), None) if file and file.is_file() else None

    @cached_property
    def _by_name(self) -> dict[str, list[Pom]]:
        found: dict[str, list[Pom]] = {}
        for pom in self.by_folder.values():
            found.setdefault(text_at(pom.xml, "artifactId"), []).append(pom)
        return found

    @cached_property
    def _aggregators(self) -> dict[str, tuple[str, bool]]:
        poms = self.by_folder.items()
        return {module: (folder, always) for folder, pom in poms for module, always in pom.modules()}

    def way_up(self, folder: str) -> list[str]:
        """It, and the poms that list it as a module, up to the root of its build."""
        found = [folder]
        while (above := self._aggregators.get(found[-1])) and above[0] not in found:
            found.append(above[0])
        return found

    def root(self, folder: str) -> str:
        return self.way_up(folder)[-1]

    def members(self, root: str) -> list[str]:
        return [folder for folder in self.by_folder if self.root(folder) == root]

    def is_always_built(self, folder: str) -> bool:
        return all(self._aggregators[one][1] for one in self.way_up(folder)[:-1])

    def mentioned(self, folder: str) -> set[Artifact]:
        pom = self.by_folder[folder]
        paths = (".//dependencies/dependency", ".//plugins/plugin", ".//annotationProcessorPaths/*", ".//artifactItem")
        # A managed version alone is no use of a module.
        managed = set(pom.inherited(".//dependencyManagement//dependency"))
        named = (one for path in paths for one in pom.inherited(path) if one not in managed)
        return {*map(pom.resolved, named), *pom.imports}

    def _uses(self, folder: str) -> set[str]:
        found = {*self.way_up(folder)[1:2], *(pom.folder for pom in self.by_folder[folder].lineage)}
        for wanted in self.mentioned(folder):
            alike = [pom for pom in self._by_name.get(wanted.name, ()) if pom.artifact.group == wanted.group]
            found |= {pom.folder for pom in alike if pom.artifact == wanted or not wanted.is_exact}
        return {one for one in found if one is not None and one != folder}

    def with_used(self, folders: Iterable[str]) -> set[str]:
        found = set(folders)
        while more := {used for folder in found for used in self.uses(folder)} - found:
            found |= more
        return found


@lru_cache(maxsize=8)
def poms_of(tree: Tree) -> Poms:
    return Poms(tree)


def folder_at(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path.strip().removesuffix("pom.xml")))
    return "" if joined == "." else joined


def _is_input(path: str) -> bool:
    return bool(re.search(r"(^|/)src/(it|\w+/resources)/", path)) or (is_specimen(path) and "src/test/" in path)
