"""The one way to ask a model. Consent, routing, caps and recording all lie behind `ModelClient.ask`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from rebut.config.policy import Policy
from rebut.config.provider import Provider
from rebut.core import secrets
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.plain import digest
from rebut.core.progress import Progress, silent
from rebut.core.report import Call, Usage
from rebut.core.routing import OUTCOMES, Health
from rebut.core.verdict import Gap
from rebut.git.change import Change
from rebut.git.copies import DEFUSED, make_copy
from rebut.llm import gaps, reviewers, tool_command
from rebut.llm.ask import Answer, ask
from rebut.llm.channels.programs.agent import SERVER
from rebut.llm.channels.registry import reads_folders, tool_route
from rebut.llm.consent import Permit
from rebut.llm.fallback import Job, Question, Router
from rebut.llm.options import ModelOptions
from rebut.llm.parse import R
from rebut.llm.recorder import Recorder, Toolbox
from rebut.llm.replies import STAGES, Prose, schema_of
from rebut.llm.request import FOLDER_TOOLS, Request
from rebut.llm.reviewers import Reviewer
from rebut.llm.tools import Tool, reading_tools
from rebut.messages import Locale, Message, Text
from rebut.project.workspace import Workspace
from rebut.roles import prompts
from rebut.roles.role import Role

_AT_ONCE = 16
_FOLDERS = (
    "The request's `base_dir` and `head_dir` hold the whole repository before and after the change. Read there as much "
    f"as you need, and nowhere else. Agents' instruction files are renamed to end in `{DEFUSED}`."
)
_COMMAND = "The request's `tools_command` is a shell command for any folder. Run it with one of these after it:"
_TOOLS = "Your tools read the whole repository before and after the change. Use them as much as you need."


class Sources(NamedTuple):
    """What a model may look at."""

    change: Change
    policy: Policy
    more_tools: Sequence[Tool] = ()
    origin: dict[str, Any] | None = None
    """What another process makes `more_tools` from."""

    @property
    def toolbox(self) -> Toolbox:
        return Toolbox([tool for tool in self.more_tools if tool.for_programs], self.origin, reading_tools(self.change))


def permit_for(ws: Workspace, options: ModelOptions) -> AbstractContextManager[Permit]:
    allowed = [ws.settings.provider(name) for name in options.allow]
    if allowed:
        ws.require_person(Message("asking.allow-provider"))
    return Permit(ws.consents, "review", options.task, options.conversation, options.connection).for_this_run(allowed)


class ModelClient:
    """Records its calls and their usage. Threads may share one."""

    def __init__(
        self,
        ws: Workspace,
        options: ModelOptions,
        permit: Permit,
        sources: Sources,
        progress: Progress = silent,
        health: Health | None = None,
        on_fallback: Callable[[], None] = lambda: None,
    ) -> None:
        self.ws, self.permit, self.sources, self._progress = ws, permit, sources, progress
        self.options = replace(options, author=options.author or ws.settings.author)
        self.lang: Locale = options.lang or ws.settings.lang or "en"
        self.health = health or Health()
        self.router = Router(ws.settings, self.options, permit, self.health, on_fallback)
        self.calls, self.fallbacks = self.router.calls, self.router.fallbacks
        self.invalid_replies: list[str] = []
        """Ids of stored replies that could not be used. Until they are retired, asking again replays them."""
        self.recorder = Recorder(ws, permit, self._copies)
        self.recorder.toolbox = sources.toolbox
        self._copying = Lock()

    def about(self, ws: Workspace, sources: Sources) -> "ModelClient":
        """A client with its own list of calls, which shares this one's caps, keys and outages."""
        other = ModelClient(ws, self.options, self.permit, sources, health=Health(self.health.outages))
        other.recorder = copy(self.recorder)
        other.recorder.copies, other.recorder.toolbox = other._copies, sources.toolbox
        return other

    @property
    def usage(self) -> Usage:
        return self.recorder.budget.usage

    @property
    def tools(self) -> list[Tool]:
        return [*reading_tools(self.sources.change), *self.sources.more_tools]

    def can_try(self, reviewer: Reviewer) -> bool:
        """Whether it has the tool that runs scripts, and so can name runs."""
        route = tool_route(reviewer.restricted)
        tools = self.tools if route == "calls" else self.sources.toolbox.tools if route else ()
        return reviewer.role.may_use("try") and any(tool.name == "try" for tool in tools)

    def reviewers(self, role: Role) -> list[Reviewer]:
        """Empty if no provider serves the role."""
        return reviewers.reviewers_for(self.ws.settings, self.permit, self.options, role)

    def require(self, role: str) -> list[Reviewer]:
        if found := self.reviewers(self.ws.roster[role]):
            return found
        raise UserError(Message("asking.no-provider", role=role))

    def verifier(self, of: Sequence[Provider]) -> Provider | None:
        return reviewers.verifier_for(self.ws.settings, self.permit, self.options, self.ws.roster["verifier"], of)

    def question(
        self,
        reviewer: Reviewer,
        stage: str,
        materials: Sequence[prompts.Material],
        label: Text = "",
        remarks: Sequence[str] = (),
        fields: Sequence[str] = (),
    ) -> Question:
        """`label` follows the reviewer's name in the progress display. `fields` are optional fields of the reply."""
        provider, role, diff = reviewer.restricted, reviewer.role, self.sources.change.diff
        reads = reviewer.reads_files and role.may_use(*FOLDER_TOOLS)
        reading = [_FOLDERS if reads_folders(provider) else _TOOLS] * reads
        if (tools := self.sources.toolbox.within(role.tools)) and tool_route(provider) == "command":
            reading.append(f"{_COMMAND}\n{tool_command.usage(tools)}")
        elif tools and tool_route(provider) == "mcp":
            reading.append(f"The MCP server `{SERVER}` gives you {', '.join(f'`{tool.name}`' for tool in tools)}.")
        frame = "prose" if STAGES[stage] is Prose else stage
        text = prompts.prompt(frame, role, materials, [*reading, *remarks], self.lang)
        system = prompts.frame("system-edit" if stage == "fix" else "system")
        request = Request(
            stage, role.id, system, text, schema_of(stage, *fields), diff.base.id, diff.head.id, own=role.text
        )
        pictures = tuple(picture for each in materials for picture in each.pictures)
        request = replace(request, pictures=pictures, allowed=role.tools)
        return Question(provider, request, Message("asking.who", reviewer=reviewer.name, label=label))

    def ask(self, jobs: Sequence[Job], kind: type[R], width: int = 0) -> list[list[tuple[Question, Answer[R]]]]:
        """For each job, every answer that was finished, and the failures of the last provider that was asked."""
        return self.router.route(jobs, partial(self._at_once, kind=kind, width=width or _AT_ONCE))

    def ask_each(
        self, asked: Iterable[tuple[Reviewer, Callable[[Reviewer], Question]]], kind: type[R]
    ) -> list[Answer[R]]:
        """One question for each reviewer. It is made anew for a stand-in."""
        jobs = [Job(reviewer, partial(_only, question)) for reviewer, question in asked]
        return [answers[-1][1] for answers in self.ask(jobs, kind)]

    def ask_one(self, reviewer: Reviewer, question: Callable[[Reviewer], Question], kind: type[R]) -> Answer[R]:
        return self.ask_each([(reviewer, question)], kind)[0]

    def gap(self, answer: Answer[R], *, option: str = "--reviewer") -> Gap:
        """Why the answer is missing, and what to do. `option` names another provider for its role."""
        return gaps.gap_of(self.ws, self.options, answer, option, host=not self.sources.policy.gate.independent)

    def reject(self, calls: Iterable[Call]) -> None:
        self.invalid_replies += [call.id for call in calls]

    def retire_invalid(self) -> None:
        """For commands with no `--retry`, which ask anew when they are run again."""
        self.ws.calls.retire(self.invalid_replies)

    def leave_for_host(self, key: str) -> None:
        """Makes `rebut pending` list the requests that wait, in place of those that it had under `key`."""
        self.ws.calls.set_awaited(key, [call.id for call in self.calls if call.outcome == "waiting"])

    def is_authors(self, name: str) -> bool:
        """Whether that provider is the model which wrote the change."""
        provider = self.ws.settings.providers.get(name)
        return bool(provider and provider.is_model(self.options.author))

    @property
    def less_independent(self) -> bool:
        return any(c.provider == HOST or (c.outcome == "ok" and self.is_authors(c.provider)) for c in self.calls)

    def _at_once(self, questions: Sequence[Question], kind: type[R], width: int) -> list[Answer[R]]:
        put = partial(self._put, kind=kind, tools=self.tools)
        if len(questions) < 2:
            return list(map(put, questions))
        from multiprocessing.pool import ThreadPool

        # This pool's threads are daemons, so Ctrl-C does not wait for a slow model.
        with ThreadPool(min(width, len(questions))) as pool:
            return pool.map(put, questions, chunksize=1)

    def _put(self, question: Question, kind: type[R], tools: Sequence[Tool]) -> Answer[R]:
        def tell(state: Text, done: bool = False) -> None:
            self._progress(question.label, state, done)

        tell(Message("asking.working"))
        listener = question.listener
        hear = listener.hear if listener else None
        answer = ask(self.recorder, question.provider, question.request, kind, tools, tell, question.outage, hear)
        if listener:
            listener.end(answer.value.text if answer.outcome == "ok" and isinstance(answer.value, Prose) else None)
        passed_over = question.outage and answer.outcome != "ok"
        tell(Message("asking.passed-over") if passed_over else OUTCOMES[answer.outcome], True)
        if answer.outcome in ("malformed", "blind"):
            self.reject(answer.calls)
        return answer

    def _copies(self, make: bool) -> dict[str, str]:
        ws, change, policy, named = self.ws, self.sources.change, self.sources.policy, {}
        for name, view in (("base_dir", change.base), ("head_dir", change.head)):
            folder = ws.repo.folder / "copies" / digest(view.tree.id, policy.exclude, ws.keys, secrets.REVISION)
            if make:
                with self._copying:
                    make_copy(view, folder)
            named[name] = str(folder)
        return named


def _only(question: Callable[[Reviewer], Question], reviewer: Reviewer) -> list[Question]:
    return [question(reviewer)]
