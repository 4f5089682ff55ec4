"""A command that runs tests, and how to read what came of it. A language extends `Suite` as far as it can."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from rebut.core import paths
from rebut.core.job import Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages import junit
from rebut.languages.side import Side

REPORTS = "reports"
"""Among a test run's collected files: each XML file that it wrote in the copy or the scratch folder, ended by NUL."""
ASSERTED = re.compile(r"Assertion|^assert |^Failed: DID NOT|^expect\(")
_PLACE = re.compile(r"([\w@./-]+\.\w+)(?::|\", line |:\[|\((?=\d+,\d+\)))(\d+)")

Lines = Mapping[str, Sequence[int]]
"""Line numbers by path."""


class Case(NamedTuple):
    """What came of one test. Its name has to be the same in every run, and on base and head."""

    name: str
    outcome: Literal["passed", "failed", "skipped", "unfinished"]
    """`unfinished`: it was under way when the run was stopped."""
    message: str = ""
    frames: Sequence[tuple[str, int]] = ()
    """Innermost last. A path may be from the top, from the suite's folder, or any end of one that is unique."""
    asserted: bool = False
    """A check of the test's did not hold, as opposed to an error on the way to it."""
    is_unit: bool = False
    """It is a whole file or package of tests, which loaded or compiled, or failed to."""


class Launch(NamedTuple):
    command: str
    """For a shell that starts in the suite's folder."""
    scratch: Mapping[str, str] = {}
    env: Mapping[str, str] = {}
    collect: Sequence[str] = ()


@dataclass(frozen=True)
class Suite:
    folder: str
    command: str
    """As a user would type it in that folder."""
    covers: tuple[Component, ...]
    """Whose tests it runs."""

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        """`only` holds names of cases, or paths of test files from the top, which this tree may lack. Running more
        than those is always right. With `changed`, the run records what `reached` needs."""
        return Launch(self.command)

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        return junit_cases(run)

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        """Whether the tests ran the changed code of each file. A file that is left out costs one more run."""
        return {}

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        """What to give `launch` for a short first run. Empty if it cannot leave tests out."""
        return []


def for_each(command: Callable[[Side, str], str | None]) -> Callable[[Side, Sequence[Component]], list[Suite]]:
    """For `Language.suites`, from a function that gives the test command of a folder."""
    return lambda side, components: [
        Suite(one.folder, found, (one,)) for one in components if (found := command(side, one.folder))
    ]


def named_alike(tests: Sequence[str], changed: Sequence[str]) -> list[str]:
    """The test files that changed or are named after a changed file, unless that is a good part of them all."""
    stems = {_words(path) for path in changed}
    found = [test for test in tests if test in changed or _words(test) in stems]
    return found if 4 * len(found) <= len(tests) else []


def _words(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = re.sub(r"(?i)^test_?|[._-]?(tests?|spec)$", "", posixpath.splitext(name)[0]).strip("_").lower()
    return posixpath.basename(folder).lower() if stem in ("", "index", "init", "mod") else stem


def junit_cases(run: Run) -> list[Case]:
    found: list[Case] = []
    for report in run.collected.get(REPORTS, "").split("\0"):
        with contextlib.suppress(ValueError):
            found += [case for one in junit.cases(report) for case in _from_junit(one)]
    return found


def _from_junit(case: junit.Case) -> list[Case]:
    suite, classname, name, skipped, fault = case
    test = " > ".join(dict.fromkeys(filter(None, (suite, classname, name))))
    is_file = bool(paths.language(suite))
    if fault is None:
        loaded = [Case(suite, "passed", is_unit=True)] * (is_file and not skipped and suite != test)
        return [Case(test, "skipped" if skipped else "passed"), *loaded]
    text = (fault.text or "").strip()
    # Python prints the innermost frame last, and the others first.
    frames = places(text) if ".py" in text else places(text)[::-1]
    message = (fault.get("message") or text)[:400]
    asserted = any(map(ASSERTED.search, (message, fault.get("type", ""), text)))
    # A file that does not load is one failed case of its own name, in place of its tests.
    return [Case(test, "failed", message, frames, asserted, is_file and suite == test)]


def places(text: str) -> list[tuple[str, int]]:
    """The paths with line numbers in an error, in its order."""
    return [(posixpath.normpath(path), int(line[:9])) for path, line in _PLACE.findall(text[-12_000:])]
