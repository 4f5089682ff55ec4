"""Run a review's tests while its reviewers read."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rebut.core.finding import HOST
from rebut.core.rounds import Round
from rebut.probes.static import Probed
from rebut.project.workspace import Workspace
from rebut.review.context import ReviewContext, StageResult
from rebut.review.stages.probe import asked_of, run_tests
from rebut.review.work import work_of


@contextmanager
def tests_started(context: ReviewContext, so_far: StageResult) -> Iterator[Callable[[], Probed | None]]:
    """Gives the function that waits for them. A review that may have to wait for the host starts nothing yet."""
    if not context.runner:
        yield lambda: None
        return
    run = partial(run_tests, context, context.change, asked_of(context, so_far))
    providers = {each.provider.kind for turn in (context.plan.reviewers, *context.plan.later) for each in turn}
    if not providers or HOST in providers:
        yield run
        return
    from multiprocessing.pool import ThreadPool

    # This pool's thread is a daemon, so Ctrl-C does not wait for the tests.
    with ThreadPool(1) as pool:
        yield pool.apply_async(run).get


def leave_running(context: ReviewContext, stored: Round) -> None:
    """While the host reads, in a process that ends with the tests. The review replays their runs when it goes on."""
    if context.runner and context.options.run and not context.options.run.no_sandbox and not stored.ran:
        command, null = [sys.executable, "-P", "-m", __name__, stored.id], subprocess.DEVNULL
        subprocess.Popen(command, cwd=context.ws.repo.cwd, stdin=null, stdout=null, stderr=null, start_new_session=True)


def _run_for(round_id: str) -> None:
    from rebut.probes.running.suite import Asked

    with Workspace(Path.cwd()) as ws:
        for current in ws.reviews.rounds(id=round_id):
            work = work_of(ws, current)
            run_tests(work, work.change, Asked(work.test_command, hurry=True))


if __name__ == "__main__":
    _run_for(sys.argv[1])
