"""One call of a tool: do the work, ask the user for what stood in its way, and go on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from rebut.core.plain import digest, plain
from rebut.core.progress import Progress, silent
from rebut.core.text import one_line
from rebut.git.target import Document
from rebut.llm.host import pending_among
from rebut.mcp.jobs import Jobs, follow
from rebut.mcp.questions import Question, questions_on
from rebut.mcp.tool import Outcome, Tool, ToolContext
from rebut.messages import Locale, Text, say
from rebut.project.workspace import Workspace
from rebut.review.records import work_now
from rebut.sandbox.options import RunOptions
from rebut.setup.connection import Connection, Origin

Context = ServerRequestContext[Any]


@dataclass
class _Asking:
    outcome: Outcome
    """What the call returns if the user says no."""
    questions: list[Question]
    asked: set[str]
    origin: Origin


@dataclass
class Caller:
    connection: Connection
    run: RunOptions
    jobs: Jobs = field(default_factory=Jobs)
    _asking: dict[tuple[str, str | None], _Asking] = field(default_factory=dict)

    async def call(
        self, ctx: Context, tool: Tool, params: types.CallToolRequestParams
    ) -> Outcome | types.InputRequiredResult:
        """Older clients are asked in the middle of the call. Newer ones get the questions back, and call again."""
        steps = count(1)

        async def tell(lang: Locale, line: Text) -> None:
            await ctx.session.report_progress(next(steps), message=one_line(say(line, lang)))

        asking = self._asking.pop((repr(tool), params.request_state), None)
        origin = asking.origin if asking else self.connection.origin_of(params.meta)
        answers: Mapping[str, object] = params.input_responses or {}
        while True:
            if asking and (final := await to_thread.run_sync(_take, asking, answers)):
                return final
            if not tool.slow:
                return await to_thread.run_sync(self._quick, tool, origin)
            now = (asking and asking.outcome.then) or tool
            key, files, lang = await to_thread.run_sync(self._inputs, now, origin)
            job = self.jobs.join(key, now.name, partial(self._work, now, origin, files))
            outcome = await follow(job, partial(tell, lang))
            asked = asking.asked if asking else set()
            found = (
                await to_thread.run_sync(questions_on, self.connection, origin, outcome, lang) if _can_ask(ctx) else []
            )
            if not (questions := [question for question in found if question.about not in asked]):
                return outcome
            asking = _Asking(outcome, questions, asked | {question.about for question in questions}, origin)
            if ctx.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
                self._asking[repr(tool), questions[0].id] = asking
                requests = {question.id: _request(question) for question in questions}
                return types.InputRequiredResult(input_requests=dict(requests), request_state=questions[0].id)
            answers = {question.id: await _ask(ctx, question) for question in questions}

    def _inputs(self, tool: Tool, origin: Origin) -> tuple[str, dict[str, Document], Locale]:
        """Two calls are the same only while the files are, and within one conversation."""
        with Workspace(self.connection.folder) as ws:
            files = tool.read(ws)
            lang = getattr(tool, "lang", None) or ws.settings.lang or "en"
            return digest(repr(tool), repr(files), work_now(ws), origin.conversation), files, lang

    def _quick(self, tool: Tool, origin: Origin) -> Outcome:
        reviewing = any(job.name == "review" for job in self.jobs.running())
        return self._work(tool, origin, {}, silent, reviewing)

    def _work(
        self, tool: Tool, origin: Origin, files: dict[str, Document], progress: Progress, reviewing: bool = False
    ) -> Outcome:
        with Workspace(self.connection.folder) as ws:
            outcome = tool.call(ToolContext(ws, origin, self.run, progress, reviewing, files))
            if requests := pending_among(ws, outcome.calls):
                outcome.data |= {"requests": list(map(plain, requests))}
            return outcome


def _can_ask(ctx: Context) -> bool:
    capabilities = ctx.session.client_capabilities
    can = capabilities.elicitation if capabilities else None
    return can is not None and (can.form is not None or can.url is None)


def _request(question: Question) -> types.ElicitRequest:
    form = types.ElicitRequestFormParams(message=question.message, requested_schema=question.schema)
    return types.ElicitRequest(params=form)


async def _ask(ctx: Context, question: Question) -> types.ElicitResult | None:
    try:
        return await ctx.session.elicit_form(question.message, question.schema, ctx.request_id)
    except MCPError:
        return None


def _take(asking: _Asking, answers: Mapping[str, object]) -> Outcome | None:
    """None if the work goes on."""
    taken = [
        question.take(answer.content or {})
        for question in asking.questions
        if isinstance(answer := answers.get(question.id), types.ElicitResult) and answer.action == "accept"
    ]
    return next((each for each in taken if isinstance(each, Outcome)), None if any(taken) else asking.outcome)
