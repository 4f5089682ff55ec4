"""The tool that begins a batch, works on it and steers it. What it costs is for the user to accept."""

from dataclasses import replace
from threading import Lock
from typing import Literal

from pydantic import Field

from rebut.batch import control
from rebut.batch.data import listing, outcome_data
from rebut.batch.notes import Note, amended, notes
from rebut.batch.records import MOST_JOBS, Plan
from rebut.batch.state import BatchState
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.llm.host import pending_requests
from rebut.mcp.tool import Lang, Outcome, Reviewers, Stdin, Tool, ToolContext
from rebut.messages import Message

_WORKS = {"reviewer"}
_BEGINS = _WORKS | {"oracle", "budget", "samples", "jobs", "rate", "new", "lang"}
_TAKES = {
    "files": _BEGINS | {"patterns", "containing", "migrate", "focus", "role", "no_verify"},
    "failures": _BEGINS | {"log", "stdin"},
    "comments": _BEGINS | {"pr"},
    "resume": _WORKS | {"id", "retry"},
    "narrow": {"id", "patterns"},
    **{action: {"id"} for action in ("status", "pause", "close")},
    "list": set(),
}
# DBOS runs one worker in a process.
_WORKING = Lock()


class Batch(Tool):
    """Work through many items: audit or migrate `files`, mend `failures`, or answer a pull request's `comments`.
    Samples go first, and then the user is asked to accept the cost; `resume` asks again, also for a larger budget.
    Unless the user asked for another model, give `reviewer: ["host"]`, and `resume` once its `requests` are answered.
    Edits end in the file `patch`, and the work tree is left alone. After a time-out, call `resume`."""

    name, slow = "batch", True
    action: Literal["files", "failures", "comments", "resume", "status", "pause", "narrow", "close", "list"]
    id: str | None = Field(None, description="The batch. Default: the last one.")
    patterns: list[str] = Field([], description="Files, as in `.gitignore`. For `narrow` also numbers: what to keep.")
    containing: str | None = Field(None, description="Only files that hold this text.")
    migrate: str | None = Field(None, description="Make this change in each file. Without it, they are audited.")
    focus: str = Field("", description="What an audit looks at closely.")
    role: str | None = Field(None, description="Who reads in an audit.")
    no_verify: bool = Field(False, description="Leave an audit's findings unverified.")
    log: str | None = Field(None, description="A file with a log or JUnit XML. Default: run `oracle`.")
    stdin: Stdin = None
    pr: int | str | None = Field(None, description="A pull request of this repository. Nothing is posted.")
    oracle: str = Field("", description="The command that tells success. It runs in the sandbox.")
    budget: int | None = Field(None, ge=1, description="Start no item that would go beyond this many tokens.")
    samples: int | None = Field(None, ge=1, le=3, description="Items that go first.")
    jobs: int | None = Field(None, ge=1, le=MOST_JOBS, description="Items at once.")
    rate: int | None = Field(None, ge=1, description="The most items that start in a minute.")
    new: bool = Field(False, description="Begin again, rather than go on.")
    retry: bool = Field(False, description="Run failed and blocked items once more.")
    reviewer: Reviewers
    lang: Lang = None

    def files(self) -> list[str | None]:
        return [self.log]

    def call(self, context: ToolContext) -> Outcome:
        takes, ws = _TAKES[self.action], context.ws
        if unfit := sorted(self.model_dump(exclude_defaults=True).keys() - takes - {"action"}):
            raise UserError(
                f"{self.action} has no argument `{unfit[0]}`; it takes {', '.join(sorted(takes)) or 'none'}."
            )
        # That setting is for scripts. It must not let an agent spend more than the user has accepted.
        ws.settings = replace(ws.settings, unattended=False)
        if self.action == "list":
            return Outcome(listing(control.list_batches(ws)))
        return self._work(context, self._steer(context) if "id" in takes else self._begin(context))

    def _begin(self, context: ToolContext) -> str:
        from rebut.batch import comments, pipeline, sources

        ws, tree = context.ws, sources.tree_for(context.ws, shared=False)
        if self.action == "failures":
            source = sources.from_failures(ws, tree, context.files.get(self.log or ""), self.oracle, context.run)
        elif self.action == "files":
            told = self.migrate, self.oracle, self.focus, self.role
            spec = sources.spec_for_files(ws, tree, *told, verify=not self.no_verify)
            source = sources.from_files(ws, spec, self.patterns, self.containing)
        elif self.pr is None:
            raise UserError("comments needs `pr`, the number of a pull request.")
        else:
            source = comments.from_comments(ws, str(self.pr), self.oracle, anywhere=False)
        source.spec.lang = self.lang or ws.settings.lang or "en"
        plan = Plan(self.budget, self.jobs, self.rate, self.samples, new=self.new)
        return pipeline.begin(ws, source, plan, amended(ws, Note(), self.reviewer, context.run), None)

    def _steer(self, context: ToolContext) -> str:
        if self.action == "resume":
            return control.resume(context.ws, self.id, retry=self.retry).id
        if self.action == "narrow":
            return control.narrow(context.ws, self.id, self.patterns).id
        act = {"pause": control.pause, "close": control.close, "status": control.batch_state}[self.action]
        return act(context.ws, self.id).id

    def _work(self, context: ToolContext, batch: str) -> Outcome:
        from rebut.batch import pipeline
        from rebut.batch.context import NotAllowedError

        def show(state: BatchState) -> None:
            context.progress(Message("batch-output.name", id=batch), f"{state.total - state.left}/{state.total}", False)

        ws, works, trouble, unallowed = context.ws, _TAKES[self.action] >= _WORKS, [], []
        with control.opened(ws, batch, None) as board:
            note = amended(ws, notes(ws).get(batch, Note()), self.reviewer, context.run)
            if works:
                control.assign(ws, board, note)
                try:
                    with _WORKING:
                        trouble = pipeline.work(ws, board, note, self.consented(context, lang=self.lang), show)
                except NotAllowedError as error:
                    trouble, unallowed = [error.text], [error.provider]
            outcome = pipeline.gather(ws, board, note)
            waiting = [entry.key for entry in board.entries() if entry.status == "waiting"]
        outcome.trouble += trouble
        awaited = {asked.id for key in waiting for asked in ws.calls.awaited(key)}
        requests = [plain(request) for request in pending_requests(ws) if request.id in awaited]
        data = outcome_data(outcome) | ({"requests": requests} if requests else {})
        then = Batch.parse({"action": "resume", "id": batch})
        return Outcome(data, unallowed=unallowed, batch=outcome.state if works else None, then=then)
