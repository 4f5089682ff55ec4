"""Build a component, and run its tests."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence

from rebut.core import paths
from rebut.core.job import Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.c import outputs, reach
from rebut.languages.c.manifests import HEADERS, SOURCES, cmake_rules
from rebut.languages.c.project import INSIDE, Project, project_of
from rebut.languages.c.tools import locate, stamps
from rebut.languages.files import is_among_tests
from rebut.languages.language import Build
from rebut.languages.side import Side, within
from rebut.languages.suite import Case, Launch, Lines, Suite, named_alike, places

_BUILD = "build"
_LOG, _JUNIT, _REACHED = "c/log", "c/junit", "c/reached"
_TEST = f". {INSIDE}/test.sh"
_MOST_NAMED, _MOST_WATCHED = 50, 1000
_CRASHED = r"(?m)^make\S*: \*\*\* \[(?:.*: )?(.*)\] (?:Segmentation fault|Aborted|Error 13[49]).*"
_ADMITTED = r"(?im)^\W*(tests )?failed: *[1-9]\d*\W*$|(^|, )[1-9]\d* (tests? )?(failed|failures?)(,|\W*$)"
_IDLE = r"make\S*: (Nothing to be done for \S+|\S+ is up to date)\.\s*\Z"
# A copy's files are written in any order, so make could take what autotools wrote for stale.
_CONFIGURE = """if [ -e configure ]; then
  find . \\( -name aclocal.m4 -o -name configure -o -name '*.in' \\) -exec touch -r . {} +
else autoreconf -fi; fi && { [ -x configure ] && ./configure || { [ ! -x configure ] && sh ./configure; }; }"""


@dataclass(frozen=True)
class _Suite(Suite):
    project: Project
    stamps: tuple[str, str]

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        own = sorted(path for path in changed if path.endswith(SOURCES + HEADERS))
        holders = reach.holders(tree, own)
        settings = {"watched": "all" if len(holders) > _MOST_WATCHED else _names(holders), "changed": _names(own)}
        if self.project.system == "cmake":
            settings["only"] = self._pattern(tree, only)
        elif not self.command.startswith(("make -k &&", "make -k -j")):
            settings["builds_rest"] = "always" if _BUILD in only else "if-left" * bool(own)
        scratch = {"c/changed": "".join(f"{path}\n" for path in own)}
        return Launch(self.project.shell(tree, self.stamps, _TEST, **settings), scratch, {}, [_LOG, _JUNIT, _REACHED])

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        log, report = run.collected.get(_LOG, ""), run.collected.get(_JUNIT)
        tests = outputs.ctest_cases(report or "") or outputs.printed_cases(log, run.ended)
        if run.outcome == "failed" and report is None and (errors := outputs.build_errors(log)):
            frames = [place for error in errors for place in places(error)[:1]][::-1]
            return [*tests, Case(_BUILD, "failed", "\n".join(errors[:3])[:800], frames, is_unit=True)]
        if self.project.system == "make":
            if not tests and run.outcome == "passed":
                return self._as_one_test(run, log)
            # Beside a test that has always failed, a crash that names none would be lost.
            if any(test.outcome == "failed" for test in tests) and "[ RUN " not in log:
                tests += [Case(f"make {crash[1]}", "failed", crash[0]) for crash in re.finditer(_CRASHED, log)]
        return [*tests, Case(_BUILD, "passed", is_unit=True)] if tests or run.outcome == "passed" else []

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        return reach.reached(tree, run.collected.get(_REACHED, ""), changed)

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        rules = cmake_rules(side.tree, self.project.source) if self.project.system == "cmake" else ""
        return named_alike(re.findall(r"(?i)\badd_test\s*\(\s*(?:NAME\s+)?+([\w-]+)\s", rules), changed)

    def _as_one_test(self, run: Run, log: str) -> list[Case]:
        built = Case(_BUILD, "passed", is_unit=True)
        if re.search(_IDLE, log):
            return [built]
        # Some programs count their failures, and exit with 0 all the same.
        if re.search(_ADMITTED, last := "\n".join(log.strip().split("\n")[-6:])[-400:]):
            return [built, Case(self.command, "failed", last, places(last), asserted=True)]
        # Where no program was seen to run, the command may have done nothing.
        is_doubtful = "unit ran" not in run.collected.get(_REACHED, "unit ran")
        return [] if is_doubtful else [built, Case(self.command, "passed")]

    def _pattern(self, tree: Tree, only: Sequence[str]) -> str:
        """For ctest. Empty for all: no file is known to hold certain tests, and some tests need others."""
        names = sorted({name.partition(outputs.INNER)[0] for name in only})
        if not names or names[_MOST_NAMED:]:
            return ""
        if any(name in tree.entries or paths.language(name) or is_among_tests(name) or "#" in name for name in names):
            return ""
        if re.search(
            r"(?i)set_(tests_properties\s*\(|property\s*\(\s*TEST)[^)]*\bDEPENDS", cmake_rules(tree, self.folder)
        ):
            return ""
        return "" if _BUILD in names else "^({})$".format("|".join(re.sub(r"[^\w -]", ".", name) for name in names))


def suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    projects = ((one, project_of(side, one.folder)) for one in components)
    return [
        _Suite(one.folder, project.command, (one,), project, stamps(side, one.folder))
        for one, project in projects
        if project.command
    ]


def build(side: Side, component: Component) -> Build:
    """Hand-written Makefiles seldom know of headers, so only ccache carries their objects to another tree."""
    project, then = project_of(side, component.folder), ""
    if project.system == "cmake":
        then = f'. {INSIDE}/build.sh; configure "$@" && build_with_cmake'
    elif project.command and locate(side.machine, "ccache"):
        then = f'. {INSIDE}/build.sh; /bin/sh -c "$command" >"$log" 2>&1; true'
    warm = then and within(component.folder, project.shell(side.tree, stamps(side, component.folder), then))
    return Build([within(component.folder, _CONFIGURE)] * project.is_configured, warm)


def _names(files: Iterable[str]) -> str:
    """Between slashes, which no name holds."""
    return "".join(f"/{name}/" for name in sorted(set(map(posixpath.basename, files))))
