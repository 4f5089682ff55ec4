"""Java, and the other languages that Maven and Gradle build."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.java import gradle, maven, sources
from rebut.languages.java.disabling import DISABLING
from rebut.languages.java.need import PACKAGES, need
from rebut.languages.java.pom import poms_of
from rebut.languages.java.projects import is_gradle, projects_of
from rebut.languages.java.script import SCRIPT
from rebut.languages.java.syntax import ANALYSIS
from rebut.languages.java.tools import tools
from rebut.languages.language import DEBUG_NOTE, Build, Check, Language
from rebut.languages.side import Side
from rebut.languages.suite import Suite


def _needs(tree: Tree, folders: list[str]) -> dict[str, list[Component]]:
    builds = {folder: projects_of(tree) if is_gradle(tree, folder) else poms_of(tree) for folder in folders}
    used = {folder: build.uses(folder) for folder, build in builds.items() if _root(tree, folder) is not None}
    return {folder: [Component(one, "Java") for one in found] for folder, found in used.items()}


def _root(tree: Tree, folder: str) -> str | None:
    """That of its build. None if neither tool builds it."""
    if is_gradle(tree, folder):
        return projects_of(tree).root(folder)
    return poms_of(tree).root(folder) if folder in poms_of(tree).by_folder else None


def _have_tests(tree: Tree, root: str, folders: Sequence[str]) -> bool:
    """The root stands for its whole build."""
    known = {*projects_of(tree).folders, *poms_of(tree).by_folder}
    tests = (path for path in tree.entries if path.endswith(sources.SUFFIXES) and _is_test(path))
    owners = {next((one for one in ancestors(path) if one in known), None) for path in tests}
    return any(one in folders or (root in folders and _root(tree, one) == root) for one in owners if one is not None)


def _is_test(path: str) -> bool:
    return paths.is_test(path) or bool(re.search(sources.TEST_FILES, path))


def _suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    """One for each build. It covers modules without tests too, as they have to compile."""
    tree, builds, found = side.tree, dict[tuple[str, bool], list[Component]](), list[Suite]()
    for one in components:
        if (root := _root(tree, one.folder)) is not None:
            builds.setdefault((root, is_gradle(tree, one.folder)), []).append(one)
    for (root, with_gradle), covers in builds.items():
        if not _have_tests(tree, root, folders := [one.folder for one in covers]):
            continue
        if with_gradle:
            command = shlex.join(["gradle", *gradle.tasks(tree, folders, "test")])
            found.append(gradle.GradleSuite(root, command, tuple(covers)))
        else:
            command = maven.command(tree, root, folders, "test").rpartition(" && ")[2]
            found.append(maven.MavenSuite(root, command, tuple(covers)))
    return found


def _build(side: Side, component: Component) -> Build:
    tree = side.tree
    return (
        gradle.build(tree, projects_of(tree).root(component.folder)) if is_gradle(tree, component.folder) else Build()
    )


def _checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    tree, folder = side.tree, component.folder
    if (root := _root(tree, folder)) is None:
        return
    with_gradle = is_gradle(tree, folder)
    yield from gradle.checks(tree, root) if with_gradle else maven.checks(tree, root, changed)
    users = [component, *side.layout.dependents([component])]
    edited = [one for one in side.layout.of("Java") if not set(side.layout.code[one]).isdisjoint(changed)]
    suites = _suites(side, [*edited, *side.layout.dependents(edited)])
    if component in edited and not any(set(users) & set(suite.covers) for suite in suites):
        # No test run would show that it has stopped compiling.
        folders, name = [one.folder for one in users], posixpath.join("compile", folder).rstrip("/")
        command = shlex.join(["gradle", "-q", "--continue", *gradle.tasks(tree, folders, "classes")])
        yield Check(
            name, "types", root, command if with_gradle else maven.command(tree, root, folders, "-B", "-q", "compile")
        )


LANGUAGE = Language(
    "Java",
    manifest=r"pom\.xml|(build|settings)\.gradle(\.kts)?|build\.sbt",
    is_manifest=lambda tree, path: not re.search(r"(^|/)src/(it|\w+/resources)/", path),
    settings=r"gradle(-wrapper)?\.properties|.*\.(versions\.toml|gradle|lockfile)|lombok\.config|mvnw|gradlew",
    needs=_needs,
    test_files=sources.TEST_FILES,
    tools=tools,
    need=need,
    packages=PACKAGES,
    build=_build,
    suites=_suites,
    checks=_checks,
    scripts=[SCRIPT],
    disabling=DISABLING,
    analysis=ANALYSIS,
    debug_output=rf"^\s*System\.(out|err)\.print(ln|f)?\(\"{DEBUG_NOTE}",
)
