"""Claims of earlier rounds, run again with no model. One that held, and now fails, is a finding."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core.claim import Claim, State, judged
from rebut.core.plain import digest
from rebut.core.signal import Signal
from rebut.languages.context import ProbeContext
from rebut.messages import Message
from rebut.probes.running.packages import missing_package
from rebut.probes.running.results import Failure
from rebut.sandbox.evidence import Examiner
from rebut.sandbox.runner import Runner


def rerun(context: ProbeContext, runner: Runner, claims: Sequence[Claim]) -> list[Claim]:
    examiner, head = Examiner(runner, context.diff), context.diff.head.id

    def again(claim: Claim) -> Claim:
        if not claim.held_on:
            return replace(judged(claim, examiner.examine(claim.language, claim.script), head), finding=claim.finding)
        run = runner.script(head, claim.language, claim.script, confirmed=False)
        if run.outcome == "passed":
            state: State = "shown" if claim.kind == "promise" else "kept"
            return replace(claim, state=state, reason="", head=run, held_on=head, finding=None)
        if _is_broken(context, runner, claim):
            return replace(claim, state="broken", reason=Message("claim.fails"), head=run)
        why = Message("claim.unsteady") if run.ended else Message("claim.on-head", summary=run.summary)
        return replace(claim, state="unshown", reason=why, head=run)

    return [again(claim) if claim.script else claim for claim in claims]


def _is_broken(context: ProbeContext, runner: Runner, claim: Claim) -> bool:
    """It fails twice, and still passes where it held, so that neither chance nor the environment is the cause."""
    head = context.diff.head.id
    runs = [runner.script(head, claim.language, claim.script, attempt, confirmed=False) for attempt in (0, 1)]
    if any(run.outcome not in ("failed", "timeout") for run in runs):
        return False
    if missing_package(context, Failure(output=runs[0].output)):
        return False
    if not runner.repo.has(claim.held_on):
        return True
    return runner.script(claim.held_on, claim.language, claim.script, 1, confirmed=False).outcome == "passed"


def signal_of(claim: Claim) -> Signal:
    last = (claim.head.printed.strip().rpartition("\n")[2] or str(claim.head.summary)) if claim.head else ""
    title, description = Message("claim.no-longer", text=claim.text), Message("claim.script-fails", last=last[:300])
    return Signal(title, description, "P1", 10, "", 0, digest(claim.script), Message("claim.no-longer-advice"))
