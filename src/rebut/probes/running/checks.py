"""The project's own build, linter, formatter and type checker: what is red on the head and green on the base."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from rebut.core.job import FAILED_BUILD, Component, Job
from rebut.core.run import Run
from rebut.core.signal import Severity, Signal
from rebut.languages import pre_commit
from rebut.languages.language import Check
from rebut.languages.layout import touched
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Side, within
from rebut.languages.suite import places
from rebut.messages import Message, Text
from rebut.probes.running.packages import missing_package, missing_program
from rebut.probes.running.results import Failure, in_tree
from rebut.probes.running.scope import needs_run
from rebut.probes.running.trial import NotCheckedError, NothingToCheckError, Trial

_SHOWN_LINES = 12


class Found(NamedTuple):
    check: Check
    components: tuple[Component, ...]


def check(trial: Trial) -> Iterator[Signal]:
    changed = needs_run(trial.context)
    own = touched(trial.side.tree, trial.side.layout, changed)
    checks = checks_of(trial.side, trial.runner.policy.checks, own, changed)
    built = [one for one in own if trial.runner.environments.of(trial.side.tree.id, (one,)).build]
    if not (checks or built):
        raise NothingToCheckError
    if trial.absent or trial.lacking or trial.runner.unmet:
        raise NotCheckedError
    yield from filter(None, (_build(trial, one) for one in built))
    absent = []
    for found in (found for found in checks.values() if found.check.command):
        trial.tell(Message("own-checks.running", name=found.check.name))
        head, name = trial.runner.run(job_for(trial.side, found)), _label(found.check)
        if head.outcome == "passed":
            trial.probed.checked.append(Message("own-checks.green", name=name))
        elif why := obstacle(trial, head):
            trial.probed.undecided.add(("check-broke", _subject(found.check)))
            absent += [name] * head.ended
            trial.probed.not_checked += [Message("own-checks.not-run", name=name, why=why)] * (not head.ended)
        elif signal := _compared(trial, found, head, own, changed):
            yield signal
    if absent:
        trial.probed.not_checked.append(Message("own-checks.not-installed", names=absent))


def checks_of(
    side: Side, named: list[str] | None, own: list[Component], changed: list[str]
) -> dict[tuple[str, str], Found]:
    """By folder and name. Types can also break in the components that use the changed ones."""
    if named is not None:
        return {("", command): Found(Check(command, "lint", "", command), tuple(own)) for command in named}
    own = [one for one in own if one in side.layout.code]
    found = [
        Found(check, (one,))
        for one in (*own, *side.layout.dependents(own))
        for check in LANGUAGES[one.language].checks(side, one, changed)
        if one in own or check.kind == "types"
    ]
    found += [Found(check, tuple(own)) for check in pre_commit.checks(side, changed)]
    unique: dict[tuple[str, str], Found] = {}
    for one in found:
        unique.setdefault((one.check.folder, one.check.name), one)
    return unique


def job_for(side: Side, found: Found) -> Job:
    command = ["/bin/sh", "-c", within(found.check.folder, found.check.command)]
    return Job(side.tree.id, command, env={"CI": "true"}, services=False, components=found.components)


def obstacle(trial: Trial, run: Run) -> Text | None:
    """Why a run that did not pass says nothing about the code."""
    if not run.ended:
        return run.summary
    failure = Failure(output=run.printed.rstrip())
    if program := missing_program(failure):
        return Message("sandbox.no-program", name=program)
    # A type checker names modules that it cannot find among its other complaints.
    package = missing_package(trial.context, failure) if not places(run.printed) else None
    return Message("sandbox.no-program", name=package.name) if package else None


def _compared(trial: Trial, found: Found, head: Run, own: list[Component], changed: list[str]) -> Signal | None:
    check, base = found.check, trial.runner.side(trial.context.diff.base.id)
    earlier = checks_of(base, trial.runner.policy.checks, own, changed).get((check.folder, check.name))
    before = trial.runner.run(job_for(base, earlier)) if earlier and earlier.check.command else Run("passed")
    lines, name = head.printed.strip().split("\n"), _label(check)
    if before.outcome == "passed":
        # A check that the change brings has never been seen to pass here.
        severity: Severity = "P1" if earlier and check.kind != "format" else "P2"
        title = Message("own-checks.broke", name=name) if earlier else Message("own-checks.new-fails", name=name)
        return _signal(trial, check, title, severity, lines)
    old = {_without_numbers(line) for line in before.printed.split("\n")}
    names = {posixpath.basename(path) for path in changed}
    new = [line for line in lines if _without_numbers(line) not in old and _names_any(line, names)]
    if before.ended and new:
        return _signal(trial, check, Message("own-checks.worse", name=name), "P2", new)
    trial.probed.not_checked.append(Message("own-checks.red-on-both", name=name))
    return None


def _build(trial: Trial, component: Component) -> Signal | None:
    def failure(tree: str) -> str | None:
        job = Job(tree, ["true"], services=False, components=(component,))
        run = trial.runner.run(job)
        return run.collected.get(FAILED_BUILD) if run.ended else str(run.summary)

    diff = trial.context.diff
    if trial.runner.policy.setup or (output := failure(diff.head.id)) is None:
        return None
    if not trial.runner.environments.of(diff.base.id, (component,)).build or failure(diff.base.id) is not None:
        last = output.rpartition("\n")[2][:160]
        trial.probed.not_checked.append(Message("own-checks.never-builds", component=component.label, last=last))
        return None
    title = Message("own-checks.build-broke", component=component.label)
    return _signal(trial, Check("build", "lint", component.folder, ""), title, "P1", output.split("\n"))


def _signal(trial: Trial, check: Check, title: Text, severity: Severity, lines: list[str]) -> Signal:
    context, text = trial.context, "\n".join(lines)
    changed = [file.path for file in context.files if file.new]
    placed = [place for place in in_tree(context.diff.head, check.folder, places(text)) if place[0] in changed]
    named = [(path, min(context.diff.added(path), default=1)) for path in changed if posixpath.basename(path) in text]
    path, line = next(iter([*placed, *named]), ("", 0))
    first = next((n for n, row in enumerate(lines) if path and posixpath.basename(path) in row), len(lines))
    start = max(0, min(first - 1, len(lines) - _SHOWN_LINES))
    shown = "\n".join(row[:200] for row in lines[start : start + _SHOWN_LINES])
    advice = Message("own-checks.advice", command=within(check.folder, check.shown)) if check.command else ""
    return Signal(title, shown or title, severity, 10, path, line, _subject(check), advice)


def _subject(check: Check) -> str:
    return f"{check.folder} {check.name}"


def _label(check: Check) -> str:
    return f"`{check.name}` ({check.folder}/)" if check.folder else f"`{check.name}`"


def _without_numbers(line: str) -> str:
    return re.sub(r"\d+", "", " ".join(line.split()))


def _names_any(line: str, files: set[str]) -> bool:
    return not files.isdisjoint(re.findall(r"[\w@.+-]+\.\w+", line))
