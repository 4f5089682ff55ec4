"""What a run of the tests says about each test: from our pytest plug-in's log, its suite, or the exit code alone."""

import contextlib
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import field
from functools import cache
from typing import Any

from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.suite import ASSERTED, REPORTS, Case, places
from rebut.messages import Message, Text

LOG = "log"
START, WHOLE = "(the start of the tests)", "(the test command)"
"""Stand in for a test where the command fails and names none: with no test run, and after all have passed."""

# As unittest, Go, Cargo, jest, vitest, mocha and Node say it.
_NONE_RAN = re.compile(
    r"(?m)^Ran 0 tests|\[no test files\]|^running 0 tests|No test(s| files) found|^ +0 passing|^\S tests 0$"
)
_SOME_RAN = re.compile(r"(?m)^Ran [1-9]|^ok\s|^running [1-9]|\b[1-9]\d* pass(ed|ing)|^\S tests [1-9]")


@dataclass
class Failure:
    message: Text = ""
    frames: list[tuple[str, int]] = field(default_factory=list)
    """Innermost last."""
    asserted: bool = False
    """A check of the test's did not hold, as opposed to an error on the way to it."""
    output: str = ""
    """All that the command printed, where it failed as a whole."""


@dataclass
class Results:
    run: Run
    passed: set[str] = field(default_factory=set)
    failed: dict[str, Failure] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    """Those among the above that are files of tests, which loaded or failed to."""
    late: set[str] = field(default_factory=set)
    """Those among the failed that were under way when time ran out."""
    ran: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    """The watched statements that each test ran, a bit for each. Under `""` are those that ran outside any test."""
    reached: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    unwatched: bool = False
    """A test started a Python that the tracer could not follow."""
    pytest_root: str | None = None
    missed: set[str] = field(default_factory=set)
    """The tests, or whole files of them, that tried to import a package which is known to be absent."""
    found_none: bool = False
    """The command succeeded, and says that it ran no test."""

    @property
    def passed_tests(self) -> set[str]:
        return self.passed - self.files - {START, WHOLE}

    @property
    def says_tests_ran(self) -> bool:
        return bool(_SOME_RAN.search(self.run.output))

    def file_of(self, test: str) -> str:
        return posixpath.normpath(posixpath.join(self.pytest_root or "", test.partition("::")[0]))

    def name_of(self, path: str, function: str = "") -> str:
        """What pytest calls a file, or a test in it."""
        file = posixpath.relpath(path, self.pytest_root or ".")
        return f"{file}::{function.replace('.', '::')}" if function else file


def displayed(tests: Iterable[str]) -> list[Text]:
    names = {START: Message("tests.start"), WHOLE: Message("tests.whole")}
    return [names.get(test, test) for test in tests]


def unparametrised(tests: Iterable[str]) -> set[str]:
    """The names of parameters can differ from run to run."""
    return {test.partition("[")[0] for test in tests}


def read(run: Run, cases: Callable[[Run], list[Case]]) -> Results:
    results, found = read_log(run), list[Case]()
    if results.pytest_root is None:
        _add_cases(found := cases(run), results)
    results.passed -= results.failed.keys()
    nothing_to_run = run.exit_code == 5 and (results.pytest_root is not None or bool(_NONE_RAN.search(run.output)))
    if run.outcome == "passed" and not (results.passed_tests or results.failed):
        itemised = results.pytest_root is not None or found or "<testsuite" in run.collected.get(REPORTS, "")
        results.found_none = bool(itemised or _NONE_RAN.search(run.output)) and not results.says_tests_ran
    if run.outcome == "passed" or results.passed_tests:
        results.passed |= {START, WHOLE} if run.outcome == "passed" else {START}
    if run.outcome in ("failed", "timeout") and not results.failed and not nothing_to_run:
        last = "\n".join(run.output.strip().split("\n")[-8:])[-400:]
        name = WHOLE if results.passed else START
        results.failed[name] = Failure(last if run.ended else str(run.summary), places(run.output), output=run.output)
        results.late |= set() if run.ended else {name}
    return results


def read_log(run: Run) -> Results:
    results, under_way, errors = Results(run), set[str](), dict[str, Failure]()
    for line in run.collected.get(LOG, "").split("\n"):
        # The code under test can write here too, and masking a secret can break a line.
        with contextlib.suppress(ValueError, LookupError, TypeError):
            row = json.loads(line)
            _read_row(str(row["test"]), row, results, under_way)
            if "message" in row:
                frames = [(str(path), int(number)) for path, number in row["frames"]]
                message = re.sub(r" at 0x[0-9a-f]+", "", row["message"])
                errors.setdefault(row["test"], Failure(message, frames, bool(ASSERTED.match(message))))
    results.failed = {test: errors.get(test, Failure()) for test in results.failed}
    for test in under_way:
        results.failed[test] = Failure(Message("tests.unfinished", summary=run.summary))
    results.late = set() if run.ended else under_way
    return results


def _read_row(test: str, row: dict[str, Any], results: Results, under_way: set[str]) -> None:
    if row.get("outcome") == "passed":
        results.passed.add(test)
    elif row.get("outcome") == "failed":
        results.failed[test] = Failure()
    elif row.get("outcome") == "skipped":
        results.skipped.add(test)
    if "seconds" in row:
        results.seconds[test] = float(row["seconds"])
    if "collected" in row:
        results.files.add(test)
    if "started" in row:
        under_way.add(test)
    if "ran" in row:
        under_way.discard(test)
        results.ran[test] |= int(row["ran"], 16)
    if "first" in row:
        bit = 1 << min(row["first"], 10**6)
        results.reached |= bit
        # Only a program that a test started names its test here.
        results.ran[test] |= bit if test else 0
    if "missed" in row:
        results.missed.add(test)
    if "pytest" in row:
        results.pytest_root = str(row["pytest"])
    results.unwatched |= "unwatched" in row


def _add_cases(cases: list[Case], results: Results) -> None:
    for case in cases:
        if case.outcome == "failed":
            results.failed.setdefault(case.name, Failure(case.message, list(case.frames), case.asserted))
        elif case.outcome == "unfinished":
            results.failed[case.name] = Failure(Message("tests.unfinished", summary=results.run.summary))
            results.late |= set() if results.run.ended else {case.name}
        else:
            (results.passed if case.outcome == "passed" else results.skipped).add(case.name)
        results.files |= {case.name} if case.is_unit else set()


def in_tree(tree: Tree, folder: str, frames: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """With paths from the top. Tools print them from their own folder, or give only a file's name."""

    @cache
    def found(path: str) -> str:
        whole = (one for one in (posixpath.normpath(posixpath.join(folder, path)), path) if one in tree.entries)
        if known := next(whole, None):
            return known
        ending = [one for one in tree.entries if one.endswith(f"/{path}")]
        ending = [one for one in ending if one.startswith(f"{folder}/")] or ending
        return ending[0] if len(ending) == 1 else path

    return [(found(path), line) for path, line in frames]
