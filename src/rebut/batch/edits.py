"""An item that edits: the fixer works on what the items before it left, and the oracle judges."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from rebut.batch import rules
from rebut.batch.board import Board
from rebut.batch.causes import identity
from rebut.batch.context import BatchContext, ItemContext
from rebut.batch.logs import Failure
from rebut.batch.oracle import FILE, Oracle, why_not_better
from rebut.batch.records import Entry, Item, Result
from rebut.batch.sources import oracle_for
from rebut.core.errors import UserError
from rebut.fix.fixer import Edited, edit
from rebut.fix.guards import silencing, tampering, with_output, with_tests_unedited
from rebut.git.freeze import scratch_index
from rebut.git.repo import Repo
from rebut.messages import Message, Text, sentences
from rebut.review.brief import Brief
from rebut.review.work import Work
from rebut.roles.prompts import Material


def combined(repo: Repo, tree: str, entries: Sequence[Entry]) -> str:
    return _applied(repo, tree, rules.standing_edits(entries)[0])


class LaneTree:
    """The tree that a lane's edits have made so far. A worker keeps it, so that it reads and applies each edit once.

    An item that another worker retries meanwhile is missed. An edit that collides with it is then redone, as any is.
    """

    def __init__(self, board: Board, repo: Repo, lane: int) -> None:
        self._board, self._repo, self._lane = board, repo, lane
        self._begin()

    def _begin(self) -> None:
        self._tree, self._number, self._edits = self._board.spec.tree, 0, rules.Edits()

    def before(self, number: int) -> str:
        if number < self._number:
            self._begin()
        numbers = self._board.numbers_in(self._lane)
        added = self._board.numbered(
            self._lane, numbers[bisect_left(numbers, self._number) : bisect_left(numbers, number)]
        )
        self._tree, self._number = _applied(self._repo, self._tree, self._edits.add(added)), number
        return self._tree


def _applied(repo: Repo, tree: str, entries: Sequence[Entry]) -> str:
    # Edits of different files share one call of git.
    layers: list[list[str]] = []
    touched: set[str] = set()
    for result in (entry.result for entry in entries if entry.result):
        if not layers or touched & result.blobs.keys():
            layers.append([])
            touched = set()
        layers[-1].append(_aimed(result.patch))
        touched |= result.blobs.keys()
    if not layers:
        return tree
    with scratch_index(repo, tree) as git:
        for patches in layers:
            git.run("apply", "--cached", "--unidiff-zero", "--whitespace=nowarn", stdin=os.fsencode("".join(patches)))
        return git.line("write-tree")


def _aimed(patch: str) -> str:
    """git looks for deleted lines one line too early, where a twin that differs in its line ending would match."""
    return re.sub(r"(?m)^(@@ -\S+ \+)([1-9]\d*),0 @@", lambda hunk: f"{hunk[1]}{int(hunk[2]) + 1},0 @@", patch)


def mend(context: ItemContext, item: Item) -> Result:
    members, first = set(item.members), context.batch.spec.tree

    def is_mine(failure: Failure) -> bool:
        return identity(failure) in members

    if oracle := _oracle(context):
        head = context.work.target.head
        before = oracle.read(head)
        if not any(map(is_mine, before.failures)) and (before.passed or before.failures):
            if head != first and any(map(is_mine, oracle.read(first).failures)):
                return Result("done", Message("batch-item.mended-earlier"))
            return Result("failed", Message("batch-item.not-reproduced"))
        if not before.failures:
            return Result("failed", before.no_failure_named)
    task = Material("failures", "Mend the cause of these failures:", item.text)
    return change(context, item, [task], is_mine)


def migrate(context: ItemContext, item: Item) -> Result:
    batch = context.batch
    caption = "Make this change in the file that is named next. Other files are done separately:"
    task = [Material("task", caption, batch.spec.instruction), Material("file", "The file:", item.files[0])]
    result = change(context, item, task, lambda failure: any(path in item.files for path, _ in failure.frames))
    oracle = _oracle(context) if result.status == "blocked" and FILE in batch.spec.oracle else None
    if oracle and oracle.read(context.work.target.head, item.files[0]).passed:
        result.status = "done"
    return result


def change(
    context: ItemContext,
    item: Item,
    task: Sequence[Material],
    is_mine: Callable[[Failure], bool] | None = None,
    review: Callable[[str], Result | None] | None = None,
) -> Result:
    """`review` takes the edited tree, and gives the item's result where the edit does not stand."""
    (batch, work, models), oracle = context, _oracle(context)
    repo, head = work.ws.repo, work.target.head

    def check(tree: str) -> Text | None:
        subject = [] if item.tests else item.files
        if refusal := tampering(work, tree, subject):
            return refusal
        if batch.spec.kind == "failures" and not item.tests and (refusal := silencing(work, tree)):
            return refusal
        if not oracle:
            return None
        judged = partial(_judged, work, oracle, item, is_mine)
        if (refusal := judged(tree)) or not item.tests:
            return refusal
        if (unedited := with_tests_unedited(work, tree, subject)) != tree and (refusal := judged(unedited)):
            return Message("refusal.needs-test-edit", reason=refusal)
        return None

    brief = Brief(work, batch.spec.instruction if batch.spec.kind == "comments" else None)
    edited = edit(models, brief, task, check, files=item.files)
    if edited.tree:
        return (review and review(edited.tree)) or _done(batch, repo, head, edited, reviewed=bool(review))
    if edited.gap:
        result = context.unanswered([edited.gap])
    elif edited.declined:
        result = Result("blocked", sentences([Message("batch-item.no-edit"), edited.summary.rstrip()]))
    else:
        result = Result("failed", Message("batch-item.refused", refusal=edited.refusal))
    if result.status in ("failed", "blocked"):
        # Only --retry runs the item again, and that must ask anew rather than replay.
        work.ws.calls.retire([call.id for call in models.calls if call.stage == "fix"])
    return result


def _judged(
    work: Work, oracle: Oracle, item: Item, is_mine: Callable[[Failure], bool] | None, tree: str
) -> Text | None:
    head = work.target.head
    if reason := oracle.runner.misloaded(tree, work.ws.repo.diff(head, tree).by_path):
        raise UserError(Message("batch.cannot-judge", obstacle=reason))
    read = partial(oracle.read, file=item.files[0] if item.files else "")
    after = read(tree)
    if item.tests and after.tests is not None and after.tests < (before := read(head).tests or 0):
        return with_output(Message("refusal.fewer-tests", after=after.tests, before=before), after.run.output[-500:])
    if after.passed:
        return None
    fault = after.fault if FILE in oracle.command else why_not_better(read(head), after, is_mine)
    return with_output(*fault) if fault else None


def _done(batch: BatchContext, repo: Repo, head: str, edited: Edited, *, reviewed: bool) -> Result:
    assert edited.tree
    first, before, after = map(repo.tree, (batch.spec.tree, head, edited.tree))
    blobs = {path: [before.oid(path), after.oid(path)] for path in repo.diff(head, edited.tree).contents()}
    inherited = [path for path in blobs if before.oid(path) != first.oid(path)]
    patch = repo.git.run("diff-tree", "-p", "-U0", "--binary", head, edited.tree)
    result = Result("done", edited.summary, patch=os.fsdecode(patch), blobs=blobs, inherited=inherited)
    if reviewed:
        paths = repo.diff(batch.spec.tree, edited.tree).contents()
        result.reviewed = rules.fingerprint({path: [first.oid(path), after.oid(path)] for path in paths})
    return result


def _oracle(context: ItemContext) -> Oracle | None:
    spec = context.batch.spec
    return oracle_for(context.work.ws, context.batch.run, spec.tree, spec.oracle) if spec.oracle else None
