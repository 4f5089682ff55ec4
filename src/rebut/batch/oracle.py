"""The command that says whether an edit worked. It runs only in the sandbox."""

import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from rebut.batch.causes import Places, identity
from rebut.batch.logs import Failure, failures_in, tests_run
from rebut.core.errors import UserError
from rebut.core.job import SCRATCH, Job
from rebut.core.run import Run
from rebut.languages.layout import owners
from rebut.messages import Message
from rebut.sandbox.runner import Runner

FILE = "{file}"
# A run's own output is cut short, and 200 failures do not fit in it. A JUnit report is any XML that it wrote.
_WRAPPER = f"""/bin/sh -c "$1" >"{SCRATCH}/log" 2>&1
code=$?
cat "{SCRATCH}/log"
find . -name node_modules -prune -o -name .venv -prune -o -name '*.xml' -type f -newer "{SCRATCH}/start" \
  -exec /bin/sh -c 'cat "$0"; printf "\\000"' {{}} \\; >"{SCRATCH}/reports" 2>/dev/null
exit $code"""
_TAIL = 1_500
_VARIABLES = {"CI": "true", "PYTEST_ADDOPTS": "--continue-on-collection-errors"}


class Fault(NamedTuple):
    reason: Message
    output: str


class Reading(NamedTuple):
    run: Run
    failures: list[Failure]
    tests: int | None = None
    """How many passed or failed, where the command says so."""

    @property
    def passed(self) -> bool:
        return self.run.outcome == "passed"

    @property
    def fault(self) -> Fault:
        return Fault(Message("refusal.command-fails", summary=self.run.summary), self.run.output[-_TAIL:])

    @property
    def no_failure_named(self) -> Message:
        last = self.run.output.strip().rpartition("\n")[2][:200] or Message("batch.no-output")
        return Message("batch.no-failure-named", summary=self.run.summary, last=last)


@dataclass
class Oracle:
    runner: Runner
    command: str
    shows: Callable[[str], bool]

    def read(self, tree: str, file: str = "") -> Reading:
        command = self.command.replace(FILE, shlex.quote(f"./{file}" if file.startswith("-") else file))
        words = ["/bin/sh", "-c", _WRAPPER, "sh", command]
        side = self.runner.side(tree)
        own = tuple(
            owners(side.tree, side.layout, file) if file else (one for one in side.layout.code if not one.folder)
        )
        run = self.runner.run(Job(tree, words, {"start": ""}, ["log", "reports"], _VARIABLES, components=own))
        found: list[Failure] = []
        for report in run.collected.get("reports", "").split("\0"):
            with suppress(UserError):
                found += failures_in(report)
        log = run.collected.get("log", "")
        with suppress(UserError):
            found = found or failures_in(log)
        found = [] if run.outcome == "passed" else Places(self.runner.repo.tree(tree).entries, self.shows).placed(found)
        if any(failure.withheld for failure in found):
            # The fixer is shown the output when its edit is refused.
            said = (f.text or " ".join([*(f"{path}:{line}:" for path, line in f.frames), f.message]) for f in found)
            run = replace(run, output="\n".join(said))
        return Reading(run, found, tests_run(log))


def why_not_better(before: Reading, after: Reading, is_mine: Callable[[Failure], bool] | None) -> Fault | None:
    """Other items' failures may stay. The item's own must have been there and be gone, and none may be new."""
    if after.passed:
        return None
    if not after.run.ended or not after.failures or (is_mine and not any(map(is_mine, before.failures))):
        return after.fault
    known = Counter(map(identity, before.failures))
    new = Counter(map(identity, after.failures)) - known
    # A file that could not be imported was hiding its tests.
    hidden = tuple(f"{identity(failure)}." for failure in before.failures if is_mine and is_mine(failure))
    new -= Counter({name: times for name, times in new.items() if name.startswith(hidden)})
    brought = [failure for failure in after.failures if identity(failure) in new]
    if not (failures := brought or [failure for failure in after.failures if is_mine and is_mine(failure)]):
        return None
    reason = Message("refusal.new-failures" if brought else "refusal.still-failing", names=[*map(identity, failures)])
    return Fault(reason, failures[0].text[-_TAIL:] or failures[0].message)
