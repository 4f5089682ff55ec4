"""Run one script on base and head, for a person or for a reviewer."""

import difflib
from dataclasses import replace
from multiprocessing.pool import ThreadPool

from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.core.run import Run, note_lines
from rebut.core.secrets import MASK
from rebut.git.target import Selector, read_policy, select
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.sandbox.options import RunOptions, policy_to_try, runner_for
from rebut.sandbox.runner import Runner


@dataclass(frozen=True)
class Comparison:
    base: Run
    head: Run
    note: Text | None = None

    @property
    def result(self) -> str:
        base, head = self.base, self.head
        if not (base.ended and head.ended):
            return "unknown"
        if base.outcome != head.outcome:
            return "broken" if head.outcome == "failed" else "mended"
        return "same" if (base.exit_code, base.printed) == (head.exit_code, head.printed) else "differs"

    @property
    def lines(self) -> list[Text]:
        base, head, result = self.base, self.head, self.result
        both = Message("try.passes") if head.outcome == "passed" else Message("try.fails")
        headings = {
            "broken": Message("try.broken"),
            "mended": Message("try.mended"),
            "differs": Message("try.differs", both=both),
            "same": Message("try.same", both=both),
            "unknown": Message("try.unknown"),
        }
        lines: list[Text] = [headings[result], *filter(None, [self.note])]
        if result == "same" and MASK in head.printed:
            lines.append(Message("try.masked"))
        # A diff could leave out a screenshot, or an error of the page that both sides have.
        if result == "differs" and base.exit_code == head.exit_code and not (base.pictures or head.pictures):
            diff = difflib.unified_diff(
                base.printed.splitlines(), head.printed.splitlines(), "base", "head", lineterm=""
            )
            return [*lines, "", *diff, *note_lines([*base.notes, *head.notes])]
        sides = [(Message("try.base", summary=base.summary), base), (Message("try.head", summary=head.summary), head)]
        if (base.summary, base.output) == (head.summary, head.output):
            sides = [(Message("try.each-side", summary=head.summary), head)]
        shared = [note for note in head.notes if note in base.notes]
        for heading, run in sides:
            own = note_lines([note for note in run.notes if note not in shared])
            lines += ["", heading, *(f"    {line}" for line in (*run.printed.splitlines(), *own))]
        return [*lines, *[""] * bool(shared), *note_lines(shared)]


def try_script(
    ws: Workspace, selector: Selector, language: str, text: str, options: RunOptions, *, confirmed: bool = False
) -> Comparison:
    """`confirmed` is not for models: by passing or failing on the whole tree, many scripts could spell a secret out.
    Nor is the work tree's `[run]`, which comes with it."""
    if not text.strip():
        raise UserError(Message("try.empty-script"))
    target = select(ws.repo, selector, ws.reviews.pin)
    policy, note = policy_to_try(ws, target.shared) if confirmed else (read_policy(ws.repo, target.shared), None)
    runner = runner_for(ws, policy, options, target, recorded=False)
    if runner.unavailable:
        raise UserError(Message("try.not-run", why=runner.unavailable))
    return replace(run_trial(runner, target.base, target.head, language, text, confirmed), note=note)


def run_trial(runner: Runner, base: str, head: str, language: str, text: str, confirmed: bool = False) -> Comparison:
    def on(tree: str) -> Run:
        run = runner.script(tree, language, text, confirmed=confirmed)
        reason = runner.misloaded(tree, changed) if run.ended else None
        return Run("could_not_run", detail=reason) if reason else run

    changed = runner.repo.diff(base, head).by_path
    with ThreadPool(2) as pool:
        before, after = pool.map(on, (base, head))
    return Comparison(before, after)
