"""Say what a missing answer leaves open, and who can do what about it."""

from functools import reduce

from rebut.config.provider import Provider
from rebut.core.finding import HOST
from rebut.core.routing import moves_on
from rebut.core.verdict import Gap, Step
from rebut.llm.ask import Answer
from rebut.llm.consent import allow_command
from rebut.llm.options import ModelOptions
from rebut.llm.parse import R
from rebut.messages import Message, Text, sentences
from rebut.project.rerun import again_with
from rebut.project.workspace import Workspace
from rebut.store import folders

_WHAT = {
    "cut_off": Message("unanswered.cut-off"),
    "malformed": Message("unanswered.malformed"),
    "quota": Message("unanswered.quota"),
    "auth": Message("unanswered.auth"),
    "unknown_model": Message("unanswered.unknown-model"),
}


def gap_of(ws: Workspace, options: ModelOptions, answer: Answer[R], option: str, *, host: bool) -> Gap:
    """`option` names another provider for the role, and `host` says whether policy lets that be the host."""
    name, again = answer.provider.name, options.again
    if answer.outcome == "waiting":
        steps = [
            Step("rebut pending", Message("unanswered.lists-requests"), "host"),
            Step(again, Message("unanswered.goes-on"), "host"),
        ]
        return Gap(Message("unanswered.waiting"), steps, waiting=True)
    if answer.outcome == "not_allowed":
        allow = allow_command(name, options.task, options.conversation)
        step = Step(allow, Message("unanswered.allows", where=answer.provider.where), "person")
        return Gap(Message("unanswered.nothing-sent", provider=name, detail=answer.detail), [step])
    failures = [*answer.after, answer]
    steps = [_remedy(ws, options, failure) for failure in reversed(failures)]
    spent = [failure for failure in failures if failure.outcome == "quota"]
    if spent or moves_on(answer.outcome):
        steps += _choices(ws, options, answer, spent, option, host=host)
    return Gap(sentences(map(_cause, failures)), steps)


def _cause(answer: Answer[R]) -> Text:
    what = _WHAT.get(answer.outcome)
    detail = Message("unanswered.explained", what=what, detail=answer.detail) if what else answer.detail
    unfinished = Message("unanswered.unfinished", provider=answer.provider.name, role=answer.role, detail=detail)
    # The service's words on the reset are often part of its error, which the detail quotes already.
    is_new = answer.reset not in str(detail)
    return sentences([unfinished, Message("unanswered.reset", reset=answer.reset) if is_new else ""])


def _remedy(ws: Workspace, options: ModelOptions, answer: Answer[R]) -> Step:
    name, again, settings = answer.provider.name, options.again, folders.settings_file()
    if answer.outcome in ("malformed", "blind") and ws.calls.stored_reply(answer.calls[-1].id):
        return Step(again_with(again, "--retry"), Message("unanswered.asks-again"))
    if answer.outcome == "cap" and isinstance(answer.detail, Message) and answer.detail.id == "budget.run-cap":
        return Step(again, Message("unanswered.spends-more"), "person")
    once = {
        "quota": Message("unanswered.once-topped-up", provider=name),
        "cap": Message("unanswered.once-cap", file=settings),
        "auth": _once_authenticated(answer.provider),
        "unknown_model": Message("unanswered.once-model", provider=name, file=settings),
        "too_long": Message("unanswered.once-context", provider=name, file=settings),
        "missing_program": Message("unanswered.once-program", provider=name, file=settings),
        "tool_protocol": Message("unanswered.once-tools", provider=name, file=settings),
    }
    if answer.outcome in once:
        return Step(again, once[answer.outcome], "person")
    refused = answer.outcome == "refusal"
    return Step(again, Message("unanswered.asks-with-purpose" if refused else "unanswered.asks-for-rest"))


def _once_authenticated(provider: Provider) -> Message:
    if not (names := list[Text]([*provider.key_variables, *provider.header_envs.values()])):
        return Message("unanswered.once-login", provider=provider.name)
    variables = reduce(lambda first, second: Message("unanswered.either", first=first, second=second), names)
    return Message("unanswered.once-key", provider=provider.name, variables=variables)


def _choices(
    ws: Workspace, options: ModelOptions, answer: Answer[R], spent: list[Answer[R]], option: str, *, host: bool
) -> list[Step]:
    """Other providers that the user could name: any if a quota is `spent`, else only those with no `quality`."""
    first, asked = [*answer.after, answer][0].provider, {each.provider.name for each in (*answer.after, answer)}
    beside = [name for name in options.reviewers if answer.side and name != answer.side]
    kept = [word for name in beside for word in (option, name)]
    steps = []
    for other in ws.settings.providers.values():
        same_bill = any(other.candidate.shares_bill(each.provider.candidate) for each in spent)
        unranked = None in (first.quality, other.quality)
        if other.name in (*asked, *beside) or same_bill or not other.serves(answer.role) or not (spent or unranked):
            continue
        allow = allow_command(other.name, options.task, options.conversation)
        if unranked:
            why = Message("unanswered.asks-unranked", provider=other.name)
        elif other.candidate.is_no_weaker_than(first.candidate):
            why = Message("unanswered.asks-other", provider=other.name, allow=allow)
        else:
            why = Message("unanswered.asks-weaker", provider=other.name, allow=allow)
        steps.append(Step(again_with(options.again, option, other.name, *kept), why, "person"))
    if spent and host and HOST not in beside:
        why = Message("unanswered.asks-host")
        steps.append(Step(again_with(options.again, option, HOST, *kept), why, "person"))
    return steps
