"""Tests and checks under Maven."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.java import reports
from rebut.languages.java.pom import PLUGINS, Pom, poms_of, text_at
from rebut.languages.java.suite import CLASS_LOG, COMPILE, OUTPUT, JvmSuite, Selection
from rebut.languages.language import Check
from rebut.languages.suite import Case

OFFLINE = r"in offline mode and the artifact ([\w.-]+:[\w.-]+)\S* has not"
_BUILD = "(build)"
_AGGREGATOR = ".rebut-pom.xml"
_STARTED = re.compile(r"(?m)^\[INFO\] -+< (\S+):(\S+) >-+$")
_FAILED = re.compile(r"(?m)^\[ERROR\] Failed to execute goal (?:\S+ \(.*?\) )?on project ([^\s:]+): (.*)")
# Where failed tests are ignored, older versions of Surefire also ignore these.
_CRASHED = (
    "The forked VM terminated|There was an error in the forked process|There was a timeout (or other|in the fork)"
)
_RED = "^.ERROR. (There (are|were) test fail|Tests run: .*Skipped: [0-9]+$)"
_ADVICE = "[Rr]e-run Maven|more information|Help [0-9]. http|resume the| -rf "
_CHECKERS = {
    "spotless": ("com.diffplug.spotless", "spotless-maven-plugin"),
    "checkstyle": (PLUGINS, "maven-checkstyle-plugin"),
}
_SKIPS = {"spotless": ["-Dspotless.check.skip", "-Dspotless.apply.skip"], "checkstyle": ["-Dcheckstyle.skip"]}


def command(tree: Tree, root: str, folders: Sequence[str], *words: str) -> str:
    """For a shell in the root. It builds these modules, and all that they use, from the tree."""
    poms = poms_of(tree)
    present = [folder for folder in folders if folder in poms.by_folder]
    chosen = poms.members(root) if root in present or not present else present
    roots = sorted({poms.root(folder) for folder in poms.with_used(chosen)} | {root})
    places = [f"./{posixpath.relpath(folder or '.', root or '.')}" for folder in chosen]
    can_choose = all(map(poms.is_always_built, chosen)) and not re.search("[,:]", "".join(places))
    choice = ["-pl", ",".join(places), "-am"] * (can_choose and (root not in chosen or roots != [root]))
    if roots == [root]:
        return shlex.join(["mvn", *choice, *words])
    # Maven would take a module of another build from the user's repository, as it was last installed.
    files = (posixpath.relpath(posixpath.join(folder, "pom.xml"), root or ".") for folder in roots)
    listed = "".join(f"<module>{escape(file)}</module>" for file in files)
    own = "<groupId>rebut</groupId><artifactId>rebut-all</artifactId><version>0</version><packaging>pom</packaging>"
    pom = f"<project><modelVersion>4.0.0</modelVersion>{own}<modules>{listed}</modules></project>"
    if choice:
        choice[1] = ",".join(":".join(poms.by_folder[folder].artifact[:2]) for folder in chosen)
    return f"echo {shlex.quote(pom)} >{_AGGREGATOR} && {shlex.join(['mvn', '-f', _AGGREGATOR, *choice, *words])}"


def without_checks(tree: Tree, root: str) -> list[str]:
    """Arguments that leave out what `checks` runs by itself, so that a badly formatted file stops no test."""
    poms = poms_of(tree)
    members = [poms.by_folder[folder] for folder in poms.members(root)]
    return [word for name, skip in _SKIPS.items() if any(_goals(pom, name) for pom in members) for word in skip]


@dataclass(frozen=True)
class MavenSuite(JvmSuite):
    wanted = r"^\[(ERROR|FATAL)\]|^\[INFO\] -+<|^ +symbol:|" + _CRASHED
    ending = f"""! grep -aqE '{_RED}|{_CRASHED}' {OUTPUT} || code=1
[ $code = 0 ] || grep -aE '^.(ERROR|FATAL). +[^ ]' {OUTPUT} | grep -avE '{_ADVICE}' | tail -8"""

    def start(self, tree: Tree, selection: Selection, watch: bool) -> str:
        words = ["-B", "-o", "-fae", "-Dmaven.test.failure.ignore=true", "-DtrimStackTrace=false"]
        words += without_checks(tree, self.folder)
        # Unlike `argLine`, a pom does not set this, and unlike a variable it is not passed on to what tests start.
        words += [f"-Dmaven.surefire.debug={CLASS_LOG}"] * watch
        poms = poms_of(tree).by_folder.values()
        in_maven = any(pom.value(one, ".") == "0" for pom in poms for one in pom.xml.iter("forkCount"))
        logging = f'MAVEN_OPTS="$MAVEN_OPTS {CLASS_LOG}"; ' * (watch and in_maven)
        if selection.classes and self._can_narrow(tree):
            names = (name.rpartition(".")[2] for name in selection.classes)
            words += ["-Dtest=" + ",".join(f"{name},{name}$*" for name in names)]
            words += ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
        goal = "test-compile" if selection.classes == [] else "test"
        return logging + command(tree, self.folder, selection.modules, *words, goal)

    def _can_narrow(self, tree: Tree) -> bool:
        """`-Dtest` overrides which execution or suite runs a class, and so how it runs."""
        plugins = (one for pom in poms_of(tree).by_folder.values() for one in pom.xml.iter("plugin"))
        own = [one for one in plugins if text_at(one, "artifactId") == "maven-surefire-plugin"]
        return not any(one.findall(path) for one in own for path in (".//execution", ".//suiteXmlFiles"))

    def modules(self, tree: Tree) -> Collection[str]:
        return poms_of(tree).by_folder

    def steps(self, tree: Tree, output: str) -> list[Case]:
        poms = poms_of(tree)
        near = sorted(poms.by_folder, key=lambda folder: poms.root(folder) == self.folder)
        folders = {poms.by_folder[folder].artifact.name: folder for folder in near}
        sections = _STARTED.split(output)
        started = dict(zip(sections[2::3], sections[3::3], strict=True))
        failed, errors = dict(_FAILED.findall(output)), reports.complaints(output)
        found = []
        for name in dict.fromkeys([*started, *failed]):
            folder = folders.get(name, name)
            compiles, builds = (reports.name_of(folder, step) for step in (COMPILE, _BUILD))
            if name in failed and (own := [one for one in errors if self._module_of(tree, one[0]) == folder]):
                found.append(reports.not_compiled(compiles, own))
                continue
            found.append(Case(compiles, "passed", is_unit=True))
            crash = re.search(f"({_CRASHED}).*", _FAILED.split(started.get(name, ""))[0])
            if why := failed.get(name) or (crash and crash[0]):
                lacking = re.search(OFFLINE, why)
                message = f"{why[:200]} ... {lacking[0]} been downloaded" if lacking else why[:400]
                found.append(Case(builds, "failed", message, is_unit=True))
            else:
                found.append(Case(builds, "passed", is_unit=True))
        return found


def checks(tree: Tree, root: str, changed: Sequence[str]) -> Iterator[Check]:
    """One run for all the changed modules of a build."""
    poms = poms_of(tree)
    members = poms.members(root)
    nearest = {next((folder for folder in ancestors(path) if folder in members), None) for path in changed}
    edited = {posixpath.dirname(path) for path in changed if posixpath.basename(path) == "pom.xml"}
    touched = [folder for folder in members if folder in nearest or not edited.isdisjoint(poms.way_up(folder))]
    for name in _CHECKERS:
        goals = {folder: found for folder in touched if (found := _goals(poms.by_folder[folder], name))}
        # Spotless then compares with a commit, and a run has none.
        needs_git = name == "spotless" and any(poms.by_folder[one].inherited(".//ratchetFrom") for one in goals)
        if goals and not needs_git:
            lines = []
            for each in dict.fromkeys(goals.values()):
                places = (f"./{posixpath.relpath(one or '.', root or '.')}" for one in goals if goals[one] == each)
                lines.append(shlex.join(["mvn", "-B", "-q", "-fae", "-pl", ",".join(places), *each]))
            yield Check(name, "format" if name == "spotless" else "lint", root, " && ".join(lines))


def _goals(pom: Pom, checker: str) -> tuple[str, ...]:
    """With the ids of its executions, which hold their own settings."""

    def declared(path: str) -> list[Element]:
        return [one for one in pom.inherited(path) if pom.named(one)[:2] == _CHECKERS[checker]]

    if not (plugins := declared("build/plugins/plugin")):
        return ()
    plugins += declared("build/pluginManagement/plugins/plugin")
    executions = [one for plugin in plugins for one in plugin.findall("executions/execution")]
    ids = (text_at(one, "id") or "default" for one in executions if one.findall("goals[goal='check']"))
    goal = ":".join([*_CHECKERS[checker], "check"])
    return tuple(dict.fromkeys(f"{goal}@{name}" for name in ids)) or (goal,)
