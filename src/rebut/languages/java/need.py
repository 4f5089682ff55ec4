"""Dependencies that one side declares, the other does not, and the user has not downloaded."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.java import gradle, maven, settings
from rebut.languages.java.pom import PLUGINS, Artifact, Pom, Poms, poms_of, read, text_at
from rebut.languages.java.projects import is_gradle, projects_of
from rebut.languages.java.recipe import recipe
from rebut.languages.java.tools import install, maven_home
from rebut.languages.language import Packages, last_group
from rebut.languages.need import Need
from rebut.languages.side import Side
from rebut.messages import Message

_ALWAYS_RUN = ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin")
_AFTER_TESTS = re.compile(r"(prepare-)?package|.*integration-test|verify|install|deploy|.*site.*|.*clean|none")
_ENDINGS = {"": ".jar", "bundle": ".jar", "ejb": ".jar", "maven-plugin": ".jar", "test-jar": "-tests.jar"}
_DECLARATION = re.compile(
    r"""(?m)^\s*(?:api|annotationProcessor|(?:test)?(?i:implementation|compileOnly|runtimeOnly))[ (]+"""
    r"""(?:platform\()?(?:["']([\w.-]+):([\w.-]+):([\w.-]+)["']|libs\.([\w.]+))"""
)

Wanted = tuple[Artifact, str]
"""With the end of its file's name."""


def need(side: Side, folder: str) -> Need | None:
    if is_gradle(side.tree, folder):
        return _of_gradle(side, projects_of(side.tree).root(folder))
    poms = poms_of(side.tree)
    return _of_maven(side, poms.root(folder)) if folder in poms.by_folder else None


def _differ(side: Side, endings: tuple[str, ...]) -> bool:
    base, head = ({p: e.oid for p, e in tree.entries.items() if p.endswith(endings)} for tree in side.compared)
    return base != head


@lru_cache(maxsize=8)
def _of_maven(side: Side, root: str) -> Need | None:
    if not (home := maven_home(side, root)):
        return None
    repository = settings.local_repository(side.machine, home)
    is_new = not (repository / PLUGINS.replace(".", "/")).is_dir()
    if not (is_new or _differ(side, ("pom.xml", "maven.config"))):
        return None
    poms = Poms(side.tree, repository)
    own = _declared(poms, root)
    shared = set.intersection(*(_declared(Poms(tree, repository), root) for tree in side.compared))
    served = {one for one in own if _is_served(repository, *one)}
    # One that is missing keeps its module from building, so no test would say anything.
    if not (is_lacking := bool(own - shared - served)) and not is_new:
        return None
    made = recipe(side, root, poms, repository, {artifact for artifact, _ in served})
    return Need("different" if is_lacking else "absent", install(side, root), made)


def _declared(poms: Poms, root: str) -> set[Wanted]:
    own = {pom.artifact for pom in poms.by_folder.values()}
    folders = poms.with_used(filter(poms.is_always_built, poms.members(root)))
    return {
        one for folder in folders for one in _wanted(poms.by_folder[folder]) if one[0].is_exact and one[0] not in own
    }


def _wanted(pom: Pom) -> Iterator[Wanted]:
    """What `mvn test` resolves for certain."""
    ours = [one for one in pom.lineage if one.folder is not None]
    yield from ((pom.named(parent), ".pom") for parent in ours[-1].xml.findall("parent"))
    yield from ((one, ".pom") for one in pom.imports)
    for one in pom.inherited("dependencies/dependency"):
        if pom.value(one, "scope") != "system":
            kind, classifier = pom.value(one, "type"), pom.value(one, "classifier")
            ending = _ENDINGS.get(kind, f".{kind}")
            yield pom.resolved(one), f"-{classifier}.{ending.rpartition('.')[2]}" if classifier else ending
    if text_at(pom.xml, "packaging") == "pom":
        return
    listed = pom.inherited("build/plugins/plugin")
    plugins = [*listed, *pom.inherited("build/pluginManagement/plugins/plugin")]
    versions = {found[:2]: found for one in reversed(plugins) if (found := pom.named(one)).version}
    for one in plugins:
        name, phases = pom.named(one)[:2], [text_at(each, "phase") for each in one.findall("executions/execution")]
        runs = name[1] in _ALWAYS_RUN or (one in listed and not all(map(_AFTER_TESTS.fullmatch, phases)))
        if runs and name in versions:
            yield versions[name], ".jar"


def _is_served(repository: Path, artifact: Artifact, ending: str) -> bool:
    if not re.fullmatch(r"[\w.-]+", ending):
        return True
    moved = "distributionManagement/relocation"
    return artifact.file(repository, ending).is_file() or bool(read(artifact.file(repository, ".pom")).findall(moved))


@lru_cache(maxsize=8)
def _of_gradle(side: Side, root: str) -> Need | None:
    projects = projects_of(side.tree)
    if not _differ(side, (".gradle", ".gradle.kts", ".versions.toml")):
        return None
    # Gradle reads a folder that serves as a repository in place, so its cache says nothing.
    if re.search(
        r"""mavenLocal|flatDir|file:|\b(url|uri)\b(?!.*https?:)""", projects.whole_text(root) + projects.settings(root)
    ):
        return None
    changed = _named(side.tree, root) - set.intersection(*(_named(tree, root) for tree in side.compared))
    cache = settings.gradle_folder() / "caches/modules-2/files-2.1"
    if all(cache.joinpath(*one).is_dir() for one in changed if one.is_exact):
        return None
    return Need("different", install(side, root), None, Message("java.gradle-is-code"))


def _named(tree: Tree, root: str) -> set[Artifact]:
    """Those that the projects' own files plainly declare. Any other that is missing shows when the tests run."""
    projects, catalog = projects_of(tree), _catalog(tree.text(posixpath.join(root, "gradle/libs.versions.toml")) or "")
    found = _DECLARATION.findall("\n".join(map(projects.own_text, projects.members(root))))
    return {catalog.get(alias, Artifact(group, name, version)) for group, name, version, alias in found}


def _catalog(text: str) -> dict[str, Artifact]:
    found = {}
    with suppress(tomllib.TOMLDecodeError, AttributeError):
        tables = tomllib.loads(text)
        for alias, entry in tables.get("libraries", {}).items():
            if isinstance(entry, dict):
                version = entry.get("version", "")
                version = (
                    tables.get("versions", {}).get(str(version.get("ref"))) if isinstance(version, dict) else version
                )
                module = entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
                entry = f"{module}:{version if isinstance(version, str) else ''}"
            found[re.sub("[-_]", ".", alias)] = Artifact(*f"{entry}::".split(":")[:3])
    return found


@dataclass(frozen=True)
class _Packages(Packages):
    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        """Also one that no manifest names, as the tool has found that something needs it."""
        return last_group(self.not_installed, output) or None

    def declaring(self, tree: Tree, name: str) -> list[str]:
        naming = tree.files_with([name.rpartition(":")[2]], "*pom.xml", "*build.gradle", "*build.gradle.kts")
        folders = sorted({*poms_of(tree).by_folder, *projects_of(tree).folders}, key=len)
        return naming or [posixpath.join(folder, self.manifest) for folder in folders[:1]]

    def command(self, side: Side, manifest: str, name: str) -> str:
        return install(side, posixpath.dirname(manifest))


PACKAGES = _Packages("pom.xml", f"{maven.OFFLINE}|{gradle.OFFLINE}", "mvn test")
