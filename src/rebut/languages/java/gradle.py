"""Tests and checks under Gradle. `inside/init.gradle` does its part of each run."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.java import reports
from rebut.languages.java.projects import projects_of
from rebut.languages.java.sources import SUFFIXES
from rebut.languages.java.suite import CLASS_LOG, OUTPUT, JvmSuite, Selection
from rebut.languages.language import Build, Check
from rebut.languages.side import within
from rebut.languages.suite import Case

OFFLINE = r"No cached version (?:of|listing for) ([\w.-]+:[\w.-]+)|Plugin \[id: '([\w.-]+)', version: .* was not found"
_TASK = re.compile(r"(?m)^> Task (:\S+)(?: ([A-Z-]+))?$")


def tasks(tree: Tree, folders: Sequence[str], name: str) -> list[str]:
    """That of each project or, unless all their paths are known, of the whole build."""
    projects = projects_of(tree)
    paths = [projects.path(folder) for folder in folders if folder in projects.folders]
    return [f"{path}:{name}" for path in paths] if paths and all(paths) else [name]


def build(tree: Tree, root: str) -> Build:
    """Gradle keeps compiled scripts by their content. It keeps classes only for a project that has asked it to, as
    that takes tasks which declare all their inputs."""
    caches = re.search(
        r"(?m)^org\.gradle\.caching\s*=\s*true", tree.text(posixpath.join(root, "gradle.properties")) or ""
    )
    return Build(warm=within(root, f"gradle --continue {'testClasses' if caches else 'help'}; true"), is_portable=True)


@dataclass(frozen=True)
class GradleSuite(JvmSuite):
    wanted = r"^> Task :|: error: |^e: |^ +symbol:|^Execution failed for task|^ *> |^Could not "
    ending = f"[ $code = 0 ] || sed -n '/^. What went wrong/,/^. Try/p' {OUTPUT} | grep -av -e '^[*]' -e '^$' | head -8"

    def start(self, tree: Tree, selection: Selection, watch: bool) -> str:
        variables = [f"REBUT_JVM_OPTIONS={CLASS_LOG}"] * watch
        if selection.classes is not None:
            variables.append(f"REBUT_TESTS={','.join(selection.classes) or 'none'}")
        # A project without Java has no such task.
        tested = [folder for folder in selection.modules if folder == self.folder or _has_sources(tree, folder)]
        return shlex.join(["env", *variables, "gradle", "--continue", *tasks(tree, tested, "test")])

    def modules(self, tree: Tree) -> Collection[str]:
        return projects_of(tree).folders

    def steps(self, tree: Tree, output: str) -> list[Case]:
        sections = _TASK.split(output.partition("\nExecution failed for task")[0])
        printed: dict[str, str] = {}
        for task, text in zip(sections[1::3], sections[3::3], strict=True):
            printed[task] = printed.get(task, "") + text
        causes = dict(re.findall(r"(?m)^Execution failed for task '(\S+)'.*\n((?: *> .*\n?)*)", output))
        found = [Case(task, "passed", is_unit=True) for task in printed if task not in causes]
        for task, cause in causes.items():
            if "There were failing tests" in cause:
                found.append(Case(task, "passed", is_unit=True))
            elif errors := reports.complaints(printed.get(task, "")) or reports.complaints(output) * ("ompil" in task):
                found.append(reports.not_compiled(task, errors))
            else:
                lacking = re.search(f".*({OFFLINE}).*", cause)
                message = " ".join((lacking[0] if lacking else cause).split()).lstrip("> ")
                found.append(Case(task, "failed", message[:400], is_unit=True))
        return found


def _has_sources(tree: Tree, folder: str) -> bool:
    start = posixpath.join(folder, "src/")
    return any(path.startswith(start) and path.endswith(SUFFIXES) for path in tree.entries)


def checks(tree: Tree, root: str) -> Iterator[Check]:
    text = projects_of(tree).whole_text(root)
    # With a ratchet it compares with a commit, and a run has none.
    if re.search(r"com\.diffplug\.(gradle\.)?spotless|plugins\.spotless", text) and "ratchetFrom" not in text:
        yield Check("spotless", "format", root, "gradle -q --continue spotlessCheck")
    if re.search(r"""(?m)(id|plugin)\W+checkstyle["']|^\s*checkstyle\s*$""", text):
        yield Check("checkstyle", "lint", root, "gradle -q --continue checkstyleMain checkstyleTest")
