"""What the running probes share: a suite, and its run on the change."""

import json
from collections.abc import Callable, Iterable
from dataclasses import field, replace
from functools import cached_property, partial
from importlib.resources import files
from typing import cast

from rebut.core import paths
from rebut.core.change import FileChange
from rebut.core.job import SCRATCH, Job
from rebut.core.record import dataclass
from rebut.git.freeze import with_files
from rebut.languages.context import ProbeContext
from rebut.languages.python.statements import Statement, touched
from rebut.languages.registry import LANGUAGES, is_test
from rebut.languages.side import Side, within
from rebut.languages.suite import REPORTS, Lines, Suite
from rebut.messages import Message, Text
from rebut.probes.running import results
from rebut.probes.running.packages import Package, absent
from rebut.probes.running.results import LOG, START, WHOLE, Results
from rebut.probes.static import Probed
from rebut.sandbox.runner import Runner

# A JUnit report is any XML file that the command wrote.
_AROUND = f"""pwd -P >"{SCRATCH}/root"
/bin/sh -c "$1"
code=$?
find . "{SCRATCH}" -name node_modules -prune -o -name .venv -prune -o -name '*.xml' -type f \
  -newer "{SCRATCH}/plan.json" -exec /bin/sh -c 'for file; do cat "$file"; printf "\\000"; done' sh {{}} + \
  >"{SCRATCH}/{REPORTS}" 2>/dev/null
exit $code"""
_VARIABLES = {"PYTHONPATH": SCRATCH, "PYTEST_ADDOPTS": "-p rebut_pytest -p no:randomly", "CI": "true"}
NO_TESTS = Message("tests.none-found")


class NotCheckedError(Exception):
    """A probe could not do all of its work. The text says so to the user; without one, that has been said."""

    def __init__(self, text: Text = "") -> None:
        super().__init__(text)
        self.text = text


class NotRunError(NotCheckedError):
    """What did not run keeps the review from passing."""


class NothingToCheckError(NotCheckedError):
    """The change holds nothing of the kind that a probe looks at."""


def inside(name: str) -> str:
    return files("rebut.languages.python.inside").joinpath(name).read_text(encoding="utf-8")


@dataclass
class Trial:
    context: ProbeContext
    runner: Runner
    suite: Suite | None
    tell: Callable[[Text], None]
    probed: Probed
    others: frozenset[str] = frozenset()
    """The changed paths of components whose tests this suite does not run."""
    lacking: set[Package] = field(default_factory=set)
    """Packages for want of which changed code failed. The trials of one change share it."""
    first: tuple[str, ...] = ()
    """If given, the run on the change is of these tests alone."""

    @property
    def side(self) -> Side:
        return self.runner.side(self.context.diff.head.id)

    @cached_property
    def absent(self) -> set[Package]:
        return absent(self.context, self.side)

    @cached_property
    def changed_lines(self) -> Lines:
        """Of the code that is no test. Where lines were only removed, the line after them."""
        diff = self.context.diff
        code = (f.path for f in self.context.files if f.new and paths.language(f.path) and not is_test(f.path))
        return {path: [n for hunk in diff.hunks(path) for n in hunk.new or [max(1, hunk.new.start)]] for path in code}

    @property
    def faults(self) -> list[Text]:
        """What is known to be amiss with the suite's environment."""
        assert self.suite
        own = (LANGUAGES[one.language].tools(self.side, one.folder) for one in self.suite.covers)
        return list(dict.fromkeys(fault for tools in own for fault in tools.faults))

    @property
    def usual_seconds(self) -> float | None:
        assert self.suite
        return cast(float | None, self.runner.notes.get("seconds", self.suite.folder, self.suite.command))

    @property
    def has_run(self) -> bool:
        return self.runner.has_run(self._job(self.context.diff.head.id, (), watch=True))

    @cached_property
    def statements(self) -> list[Statement]:
        return touched(self.context)

    @cached_property
    def head(self) -> Results:
        self.tell(Message("tests.running"))
        found = self.test(self.context.diff.head.id, self.first, watch=True)
        if self.suite and not self.first and found.passed_tests:
            self.runner.notes.set(found.run.seconds, "seconds", self.suite.folder, self.suite.command)
        return found

    @cached_property
    def changed_tests(self) -> list[FileChange]:
        own = (file for file in self.context.diff.files if file.path not in self.others)
        return [file for file in own if is_test(file.path) or is_test(file.old_path)]

    @cached_property
    def reached(self) -> set[Statement]:
        """The changed statements that the tests ran."""
        return {statement for number, statement in enumerate(self.statements) if self.head.reached >> number & 1}

    @cached_property
    def old_tests_on_new_code(self) -> str:
        return self._with_tests_of(self.context.diff.head.id, self.context.diff.base.id)

    @cached_property
    def new_tests_on_old_code(self) -> str:
        return self._with_tests_of(self.context.diff.base.id, self.context.diff.head.id)

    def require_tests(self) -> Results:
        """The run on the change, if it came to its end and a test passed."""
        if not self.suite or not self.head.run.ended or not self.head.passed & {START, WHOLE} or self.head.found_none:
            raise NotCheckedError
        return self.head

    def test(
        self,
        tree: str,
        only: Iterable[str] = (),
        *,
        watch: bool = False,
        attempt: int = 0,
        timeout: float | None = None,
        mutant: dict[str, str] | None = None,
        sieve: dict[str, object] | None = None,
    ) -> Results:
        """`only` names tests, or files of them. A runner that cannot leave tests out runs all."""
        assert self.suite
        job = self._job(tree, only, watch=watch, stop=bool(mutant), sieve=sieve)
        run = self.runner.run(replace(job, timeout=timeout, attempt=attempt, overlay=mutant or {}))
        frozen = self.runner.repo.tree(tree)
        found = results.read(run, partial(self.suite.cases, frozen))
        for failure in found.failed.values() if found.pytest_root is None else ():
            failure.frames = results.in_tree(frozen, self.suite.folder, failure.frames)
        return found

    def _job(
        self, tree: str, only: Iterable[str], *, watch: bool, stop: bool = False, sieve: dict[str, object] | None = None
    ) -> Job:
        """Any command may start pytest, so each is given our plug-in and its plan."""
        assert self.suite
        names = [] if {START, WHOLE} & (asked := set(only)) else sorted(asked)
        watched: dict[str, list[list[int]]] = {}
        for number, statement in enumerate(self.statements if watch else ()):
            row = [number, statement.node.col_offset, statement.lines[0], statement.lines[-1]]
            watched.setdefault(statement.path, []).append(row)
        missing = sorted(name for name, language in self.absent if language == "Python") if watch else []
        plan = {"only": sorted(results.unparametrised(names)), "watch": watched, "absent": missing}
        scratch = {name: inside(name) for name in ("rebut_pytest.py", "rebut_tracer.py", "rebut_sieve.py")}
        scratch["plan.json"] = json.dumps(plan | {"most_failures": int(stop), "sieve": sieve})
        scratch |= {"sitecustomize.py": "import rebut_tracer\n"} if watched or missing else {}
        wanted, lines = [name.removesuffix("::") for name in names], self.changed_lines if watch else {}
        launch = self.suite.launch(self.runner.repo.tree(tree), wanted, lines)
        command = ["/bin/sh", "-c", _AROUND, "sh", within(self.suite.folder, launch.command)]
        scratch, collect, env = scratch | dict(launch.scratch), [LOG, REPORTS, *launch.collect], dict(launch.env)
        return Job(tree, command, scratch, collect, _VARIABLES | env, components=self.suite.covers)

    def _with_tests_of(self, tree: str, other: str) -> str:
        source = self.runner.repo.tree(other)
        names = {path for file in self.changed_tests for path in (file.path, file.old_path) if is_test(path)}
        wanted = {path: source.raw(path) for path in sorted(names)}
        readable = {path: data for path, data in wanted.items() if data is not None or not source.oid(path)}
        return with_files(self.runner.repo, tree, readable)
