"""What only the user may say. The client asks them, and no argument of a tool can stand in for the answer."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rebut.batch import control
from rebut.batch.notes import Note, notes
from rebut.batch.state import BatchState, budget_for
from rebut.config.provider import Provider
from rebut.core.report import Report
from rebut.core.text import one_line
from rebut.gate import breaker
from rebut.mcp.tool import Outcome
from rebut.messages import Locale, Message, Text, labelled, say
from rebut.project.workspace import Workspace
from rebut.report import history
from rebut.report.data import report_data
from rebut.review import decide
from rebut.setup.connection import Connection, Origin


@dataclass
class Question:
    about: str
    message: str
    fields: dict[str, Any]
    """The first is required."""
    take: Callable[[dict[str, Any]], bool | Outcome]
    """Acts on the answer. Says whether the work can go on, or ends it with another outcome."""
    id: str = field(default_factory=lambda: os.urandom(8).hex())

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "object", "properties": self.fields, "required": list(self.fields)[:1]}


def questions_on(connection: Connection, origin: Origin, outcome: Outcome, lang: Locale) -> list[Question]:
    if outcome.halted:
        return [_breaker(connection, outcome.halted, lang)]
    refused = [call.provider for call in outcome.calls if call.outcome == "not_allowed"]
    if not (names := dict.fromkeys([*outcome.unallowed, *refused])):
        return _costs(connection, outcome.batch, lang) if outcome.batch else []
    with Workspace(connection.folder) as ws:
        return [_consent(connection, origin, ws.settings.provider(name), str(ws.repo.root), lang) for name in names]


def _consent(connection: Connection, origin: Origin, provider: Provider, project: str, lang: Locale) -> Question:
    def take(answer: dict[str, Any]) -> bool:
        if allowed := answer.get("allow") is True:
            connection.allow(provider, origin.run)
        return allowed

    if origin.conversation:
        span = Message("question.holds-in-conversation", name=provider.name)
    else:
        span = Message("question.holds-in-connection", name=provider.name)
    lines: list[Text] = [
        Message("question.may-send", project=project, name=provider.name, where=provider.where),
        Message("question.costs-money"),
        span,
        *filter(None, [provider.notice]),
    ]
    # A field, and off at first: a client may accept a form that has none without showing it.
    allow = {"type": "boolean", "title": say(Message("question.allow", name=provider.name), lang), "default": False}
    return Question(f"allow {provider.name}", _message(lines, lang), {"allow": allow}, take)


def _costs(connection: Connection, state: BatchState, lang: Locale) -> list[Question]:
    if not (decision := next((each for each in state.decisions if each.kind in ("cost", "budget")), None)):
        return []
    budget = budget_for(state, decision.projected) if decision.kind == "budget" else None

    def take(answer: dict[str, Any]) -> bool:
        if answer.get("accept") is not True:
            return False
        with Workspace(connection.folder, person=True) as ws:
            if notes(ws).get(state.id, Note()) != note:
                # The yes was to the cost of those who were named.
                return False
            if budget:
                control.raise_budget(ws, state.id, budget)
            else:
                control.accept(ws, state.id)
        return True

    with Workspace(connection.folder) as ws:
        note = notes(ws).get(state.id, Note())
    title = Message("question.raise-budget", tokens=budget) if budget else Message("question.run-the-rest")
    lines: list[Text] = [labelled(Message("batch-output.name", id=state.id), state.label), decision.question]
    lines += [Message("question.asks", names=note.reviewers)] * bool(note.reviewers)
    accept = {"type": "boolean", "title": say(title, lang), "default": False}
    about = f"{decision.kind} {state.id} {budget}"
    return [Question(about, _message([*lines, decision.gives_up], lang), {"accept": accept}, take)]


def _breaker(connection: Connection, report: Report, lang: Locale) -> Question:
    choices = {step.command.removeprefix("rebut decide "): step.why for step in breaker.choices(report)}
    offered = list(dict.fromkeys([*choices, *(f"rollback {each.round}" for each in report.rounds[:-1])]))

    def take(answer: dict[str, Any]) -> bool | Outcome:
        if answer.get("choice") not in offered:
            return False
        choice, _, number = answer["choice"].partition(" ")
        with Workspace(connection.folder, person=True) as ws:
            why = str(answer.get("why") or "")
            decided = decide.decide(ws, choice, int(number) if number else None, why, report.review)
        return choice == "continue" or Outcome(report_data(decided))

    scores = [f"{each.health_score:g}" for each in report.rounds]
    lines: list[Text] = [
        *report.reasons,
        Message("question.scores", scores=", ".join(scores)),
        *(line for lessons in history.lessons(report).values() for line in lessons),
        *(labelled(choice, meaning) for choice, meaning in choices.items()),
    ]
    fields = {
        "choice": {"type": "string", "title": say(Message("question.how-to-go-on"), lang), "enum": offered},
        "why": {"type": "string", "title": say(Message("question.reason"), lang)},
    }
    return Question(f"decide {report.review} {report.round}", _message(lines, lang), fields, take)


def _message(lines: list[Text], lang: Locale) -> str:
    return "\n".join(one_line(say(line, lang)) for line in lines)
