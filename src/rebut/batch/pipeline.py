"""Begin a batch, work on it, and gather what is done."""

import itertools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rebut.batch import audit, control, edits, rules
from rebut.batch.admission import admit
from rebut.batch.board import Board
from rebut.batch.causes import identity
from rebut.batch.context import BatchContext
from rebut.batch.database import connected
from rebut.batch.notes import Note, folder_of
from rebut.batch.oracle import FILE, Oracle, why_not_better
from rebut.batch.records import Entry, Item, Plan, Spec, Switches, Trial
from rebut.batch.sources import Source, oracle_for, own_policy
from rebut.batch.state import BatchState, state_of
from rebut.batch.worker import Worker
from rebut.core.errors import UserError
from rebut.core.finding import HOST, Finding
from rebut.core.plain import digest, plain
from rebut.core.verdict import Verdict, doubts, verdict_of
from rebut.fix.work_tree import ConflictError, apply, write_patch
from rebut.llm.client import permit_for
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.sandbox.options import RunOptions

Show = Callable[[BatchState], None]

_LATER_COMMITS = 1_000


@dataclass
class Outcome:
    state: BatchState
    findings: list[Finding] = field(default_factory=list)
    blocks: bool = False
    unread: bool = False
    unverified: bool = False
    """A finding would block if it were confirmed."""
    tree: str | None = None
    """With all the edits; None where there are none."""
    patch: str | None = None
    passes: bool | None = None
    """Whether the command passes with all the edits together; None where that was not tried."""
    harmful: bool = False
    """Together the edits bring a failure, or bring one back."""
    applied: bool = False
    checked: list[Text] = field(default_factory=list)
    not_checked: list[Text] = field(default_factory=list)
    trouble: list[Text] = field(default_factory=list)
    """What stopped this process early, or kept it from applying."""

    @property
    def verdict(self) -> Verdict:
        state = self.state
        unfinished = bool(state.left or self.trouble) and state.stage != "sample_failed"
        unsure = bool(state.skipped or self.unread or self.unverified)
        failed = bool(state.failed or state.blocked or self.blocks or self.harmful or state.stage == "sample_failed")
        return verdict_of(
            waiting=state.stage in ("asking", "waiting", "paused") and not self.trouble,
            blocked=not unfinished and (failed or (self.passes is False and not unsure)),
            incomplete=unfinished or unsure,
        )


def begin(ws: Workspace, source: Source, plan: Plan, note: Note, address: str | None) -> str:
    """Returns the batch's id. The same source gives the same batch, so a repeated command goes on with it."""
    spec = source.spec
    if ws.mask(spec.oracle) != spec.oracle:
        raise UserError(Message("batch.secret-in-command"))
    spec.instruction = ws.mask(spec.instruction)
    # Threads go in turn, so that the last review is of the tree that all their edits make.
    items = rules.arranged(
        source.items, edits=spec.kind != "audit", oracle=bool(spec.oracle) and spec.kind != "comments"
    )
    name = _name(spec, items)
    spec.samples = plan.samples or (1 if len(items) < 10 else 2 if len(items) < 30 else 3)
    with connected(folder_of(ws), address) as database:
        note.database = database.name
        if plan.accepted:
            control.require_payer(ws, note, Message("batch.accept-cost"))
        database.prepare()
        with database.lock(name):
            boards = (Board(database, digest(name, number)[:8]) for number in itertools.count())
            earlier = list(itertools.takewhile(Board.exists, boards))
            board = earlier[-1] if earlier and not plan.new else Board(database, digest(name, len(earlier))[:8])
            if board not in earlier:
                ws.repo.keep(ws.repo.tree_of(ws.repo.head), spec.tree)
                board.create(spec, items, Switches(plan.budget))
        control.assign(ws, board, note)
        if board.switches().closed:
            return board.id
        budget = board.switches().budget
        if raised := bool(plan.budget and budget and plan.budget > budget):
            control.require_payer(ws, note, Message("batch.raise-budget"))
        if plan.budget and (raised or budget is None):
            control.require_above_spent(board.switches(), plan.budget)
        limits = {"budget": plan.budget and max(plan.budget, budget or 0), "jobs": plan.jobs, "rate": plan.rate}
        agreed = {"accepted": plan.accepted, "host_only": note.is_free and (plan.accepted or raised)}
        board.switch(**{key: value for key, value in (limits | agreed).items() if value})
        admit(board)
    return board.id


def _name(spec: Spec, items: list[Item]) -> str:
    """It must not change between releases, or the same command would begin a second batch."""
    source = plain(spec) | {"passed_over": {str(each.reason): each.files for each in spec.passed_over}}
    return digest(source, [{key: value for key, value in plain(item).items() if key != "grave"} for item in items])


def work(ws: Workspace, board: Board, note: Note, options: Options, show: Show, *, stay: bool = False) -> list[Text]:
    """Until nothing more can run; with `stay`, until the batch has ended. Returns what stopped this worker early."""
    if stay and HOST in note.reviewers:
        raise UserError(Message("batch.worker-for-host"))
    try:
        trouble = _work(ws, board, note, options, show, stay=stay)
    except UserError as error:
        board.switch(stopped=ws.mask(error.text))
        raise
    if trouble:
        board.switch(stopped=trouble[0])
    return trouble


def _work(ws: Workspace, board: Board, note: Note, options: Options, show: Show, *, stay: bool) -> list[Text]:
    _require_tree(ws, board)
    with board.database.lock(board.id):
        waiting = [entry for entry in board.entries() if entry.status == "waiting" and not stay]
        awaited = {entry.key for entry in waiting if note.reviewers == [HOST] and ws.calls.awaited(entry.key)}
        board.hold([entry for entry in waiting if entry.key not in awaited])
    ends = ("finished", "closed", "sample_failed")

    def over(stage: rules.Stage) -> bool:
        return stage in ends if stay else stage not in ("sampling", "running")

    if over(admit(board)) and not board.running():
        return []
    # Left to itself, an audit would have any allowed provider verify, at a cost that nobody accepted.
    options = replace(
        options, reviewers=note.reviewers, verify=board.spec.verify, verifier=HOST if note.is_free else None
    )
    with permit_for(ws, options) as permit:
        context = BatchContext(ws, board.spec, options, RunOptions(note.python, note.mounts), permit)
        while True:
            worker = Worker(board, context)
            worker.awaited = awaited
            worker.work(over, _throttled(lambda: show(state_of(board))))
            # Whoever resumed the batch while this worker was leaving has counted on it.
            if over(admit(board)) or worker.trouble:
                return [worker.trouble] if worker.trouble else []


def gather(ws: Workspace, board: Board, note: Note, *, applying: bool = False) -> Outcome:
    """Once the batch has ended, this runs the oracle on all the edits together."""
    state, spec = state_of(board, entries := board.entries()), board.spec
    outcome = _outcome(ws, board, state, entries, lambda tree: _try(ws, board, note, state, tree))
    if outcome.tree:
        outcome.patch = str(write_patch(ws, spec.tree, outcome.tree))
        if applying:
            _apply(ws, spec, outcome.tree, outcome, reviewed=rules.is_reviewed(entries))
    return outcome


def stored_outcome(ws: Workspace, board: Board) -> Outcome:
    """It runs nothing, and writes no patch."""
    entries, trial = board.entries(), board.switches().trial
    state = state_of(board, entries)
    return _outcome(ws, board, state, entries, lambda tree: trial if trial and trial.tree == tree else None)


def _outcome(
    ws: Workspace, board: Board, state: BatchState, entries: list[Entry], trial_of: Callable[[str], Trial | None]
) -> Outcome:
    outcome, spec = Outcome(state), board.spec
    outcome.not_checked = [Message("batch.unread", what=what) for what in spec.unread]
    outcome.not_checked += [Message("batch.left-out", reason=each.reason, n=each.files) for each in spec.passed_over]
    outcome.unread = bool(spec.unread)
    if spec.kind == "audit":
        outcome.findings, fail_on = audit.merged(entries), own_policy(ws).gate.fail_on
        outcome.blocks = any(f.is_open and f.shelf == "shown" and f.reaches(fail_on) for f in outcome.findings)
        outcome.unverified = bool(unsure := doubts(outcome.findings, fail_on))
        outcome.not_checked += [Message("batch.unverified", ids=[f.id for f in unsure])] * bool(unsure)
        return outcome
    replies = [said for item in outcome.state.items for said in item.responses if said.outcome == "handled"]
    if unedited := [said.thread for said in replies if not said.edited]:
        outcome.not_checked.append(Message("batch.replies-unchecked", threads=unedited))
    _require_tree(ws, board)
    if (tree := edits.combined(ws.repo, spec.tree, entries)) == spec.tree:
        return outcome
    outcome.tree = tree
    if rules.is_reviewed(entries):
        outcome.checked.append(Message("batch.edits-reviewed"))
    if FILE in spec.oracle:
        outcome.checked.append(Message("batch.each-file-passed"))
    if not spec.oracle:
        outcome.not_checked.append(Message("batch.no-oracle"))
    elif state.has_ended and (trial := trial_of(tree)):
        outcome.passes, outcome.harmful = trial.passes, trial.harmful
        outcome.checked += trial.checked
    else:
        outcome.not_checked.append(Message("batch.untried-together"))
    if spec.kind != "comments":
        outcome.not_checked.append(Message("batch.edits-unreviewed"))
    return outcome


def _apply(ws: Workspace, spec: Spec, tree: str, outcome: Outcome, *, reviewed: bool) -> None:
    if not outcome.state.has_ended:
        outcome.not_checked.insert(0, Message("batch.unapplied-not-ended"))
    elif outcome.harmful:
        outcome.not_checked.insert(0, Message("batch.unapplied-harmful"))
    elif spec.kind == "comments" and not reviewed:
        outcome.not_checked.insert(0, Message("batch.unapplied-unreviewed"))
    elif spec.kind == "comments" and not _is_checked_out(ws, spec.tree):
        outcome.trouble.append(Message("batch.unapplied-other-branch", branch=ws.repo.branch or "HEAD"))
    else:
        try:
            apply(ws, spec.tree, tree)
            outcome.applied = True
        except ConflictError as error:
            outcome.trouble.append(error.text)


def _is_checked_out(ws: Workspace, tree: str) -> bool:
    """Later commits do no harm: `apply` compares the files themselves."""
    return tree in (ws.repo.git.maybe("rev-list", "--format=%T", f"-{_LATER_COMMITS}", "HEAD", "--") or "").split()


def _try(ws: Workspace, board: Board, note: Note, state: BatchState, tree: str) -> Trial:
    spec, trial = board.spec, Trial(tree)
    oracle = oracle_for(ws, RunOptions(note.python, note.mounts), spec.tree, spec.oracle)
    if FILE in spec.oracle:
        _try_each_file(oracle, spec, state, trial)
    else:
        _try_together(oracle, spec, state, trial)
    board.switch(trial=trial)
    return trial


def _try_together(oracle: Oracle, spec: Spec, state: BatchState, trial: Trial) -> None:
    """Edits of different files are judged apart, and can still undo each other."""
    reading = oracle.read(trial.tree)
    trial.passes = reading.passed
    trial.checked.append(Message("batch.together", summary=reading.run.summary))
    if reading.passed:
        return
    mended = {member for item in state.items if item.status == "done" for member in item.members}
    is_mended = (lambda failure: identity(failure) in mended) if spec.kind == "failures" else None
    if fault := why_not_better(oracle.read(spec.tree), reading, is_mended):
        trial.harmful = True
        trial.checked.append(Message("batch.together-worse", fault=fault.reason))
    else:
        trial.checked.append(Message("batch.no-new-failure", n=len(reading.failures)))


def _try_each_file(oracle: Oracle, spec: Spec, state: BatchState, trial: Trial) -> None:
    """A file that passed may depend on any that another item has edited."""
    judged = [item for item in state.items if item.status == "done" and (item.edited or spec.kind == "migration")]
    files = sorted({path for item in judged for path in item.files[:1]})
    if failing := [path for path in files if not oracle.read(trial.tree, path).passed]:
        trial.passes, trial.harmful = False, True
        trial.checked.append(Message("batch.together-fails-for", paths=failing))
    elif files:
        trial.passes = True


def _require_tree(ws: Workspace, board: Board) -> None:
    tree = board.spec.tree
    if not re.fullmatch(r"[0-9a-f]{40,64}", tree) or not ws.repo.in_git or not ws.repo.has(tree):
        raise UserError(Message("batch.missing-tree", id=board.id))


def _throttled(action: Callable[[], None]) -> Callable[[], None]:
    """Reading every item takes longer in a large batch, which therefore does it more rarely."""
    due = 0.0

    def tick() -> None:
        nonlocal due
        if (began := time.monotonic()) >= due:
            action()
            due = began + max(0.5, 20 * (time.monotonic() - began))

    return tick
