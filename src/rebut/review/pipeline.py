"""A review, from top to bottom.

    freeze ─► recall ─► probe ─┬► read and try ─────┬► rerun proofs ─► merge ─► prove ─► verify ─► conclude
                               └► tests and checks ─┘

Each stage is a function from the frozen context and the results so far to its own result. Only `checkpoints.py`
stores anything, so that a review which is stopped, or waits for the host, goes on where it was.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rebut.core.progress import Progress, silent
from rebut.core.report import Report
from rebut.gate.breaker import HaltedError, refuse_if_halted
from rebut.git.target import select
from rebut.llm.client import permit_for
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.review.background import leave_running, tests_started
from rebut.review.checkpoints import checkpoint, store_outcome
from rebut.review.context import ReviewContext, Stage, StageResult
from rebut.review.options import Options
from rebut.review.records import current_report
from rebut.review.rounds import open_context
from rebut.review.stages.conclude import conclude
from rebut.review.stages.imports import import_findings
from rebut.review.stages.merge import merge
from rebut.review.stages.probe import probe, probe_by_running
from rebut.review.stages.prove import prove, rerun_proofs
from rebut.review.stages.read import read
from rebut.review.stages.recall import prepare_retry, recall
from rebut.review.stages.verify import verify


def review(ws: Workspace, options: Options, progress: Progress = silent) -> Report:
    try:
        with prepared(ws, options, progress) as (context, so_far):
            # So that `git gc` leaves the reviewed trees alone.
            ws.repo.keep(context.target.shared, context.target.head)
            return run_stages(context, so_far)
    except HaltedError as halt:
        return halt.report


@contextmanager
def prepared(ws: Workspace, options: Options, progress: Progress) -> Iterator[tuple[ReviewContext, StageResult]]:
    """Freeze, recall and probe. Nothing is sent or stored, so a preview sees what a review would."""
    options = options.checked()
    consent = permit_for(ws, options)
    # Freeze: from here on, everything reads two git trees.
    target = options.target or select(ws.repo, options.selector, ws.reviews.pin)
    with (
        ws.lock(target.thread, lambda: progress("rebut", Message("review.waiting-for-lock"), True)),
        consent as permit,
    ):
        refuse_if_halted(ws, target.thread, target.head, target.scope)
        context = open_context(ws, options, target, permit, progress)
        # The findings of earlier rounds and reviews, as they stand in this tree.
        recalled = recall(context)
        yield context, recalled + probe(context, recalled)


def run_stages(context: ReviewContext, so_far: StageResult) -> Report:
    so_far = checkpoint(context, so_far + prepare_retry(context, so_far))
    with tests_started(context, so_far) as tests:
        stages: tuple[Stage, ...] = (
            read,  # the reviewers, who may run scripts of their own
            partial(probe_by_running, tests),  # the project's tests and checks, and the claims of earlier rounds
            rerun_proofs,  # earlier proofs that now pass close their findings
            merge,  # the reviewers' claims are run, and their findings join the known ones
            import_findings,  # those of other tools, given with --import
            prove,  # the script of each serious finding
            verify,  # a model that has not seen the reviewer's conversation rules on each
        )
        for stage in stages:
            if not so_far.waiting and (result := stage(context, so_far)) != StageResult():
                so_far = checkpoint(context, so_far + result)
    ended = store_outcome(context, conclude(context, so_far))
    if so_far.waiting:
        leave_running(context, ended)
    # It is marked as stale if the files were edited meanwhile.
    return current_report(context.ws, ended)
