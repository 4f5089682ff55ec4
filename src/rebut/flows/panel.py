"""Who is asked, and how their questions are put."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from threading import Lock
from typing import TypeVar

from rebut.config.settings import Provider, Settings
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.plain import digest
from rebut.core.verdict import Gap, Step
from rebut.flows.sitting import Options, Sitting
from rebut.models.ask import Answer, ask
from rebut.models.channels.registry import reads_folders
from rebut.models.consent import Permit
from rebut.models.parse import R
from rebut.models.recorder import Recorder
from rebut.models.replies import schema_of
from rebut.models.request import Request
from rebut.roles import prompts
from rebut.roles.roster import Role
from rebut.store import folders
from rebut.target.copies import DEFUSED, make_copy
from rebut.target.tools import Tool, reading_tools

T = TypeVar("T")

_AT_ONCE = 8
_FOLDERS = (
    "The request's `base_dir` and `head_dir` hold the whole repository before and after the change. Read there as much "
    f"as you need, and nowhere else. Agents' instruction files are renamed to end in `{DEFUSED}`."
)
_TOOLS = "Your tools read the whole repository before and after the change. Use them as much as you need."


@dataclass(frozen=True)
class Question:
    provider: Provider
    request: Request
    label: str


def reviewers_for(settings: Settings, permit: Permit, options: Options, role: str) -> list[Provider]:
    if options.reviewers:
        return [_serving(settings.provider(name), role) for name in dict.fromkeys(options.reviewers)]
    preferred = [*options.allow, *filter(None, [settings.reviewer]), *settings.providers]
    able = [provider for provider in map(settings.provider, preferred) if provider.serves(role)]
    return sorted(able, key=lambda provider: not permit.allows(provider))[:1]


def verifier_for(
    settings: Settings, permit: Permit, options: Options, reviewers: Sequence[Provider]
) -> Provider | None:
    """Another provider where one is allowed, else the reviewer's own. `host` only where it was named."""
    if not options.verify:
        return None
    if options.verifier:
        return _serving(settings.provider(options.verifier), "verifier")
    others = [p for p in settings.providers.values() if p not in reviewers and permit.allows(p)] if reviewers else []
    own = sorted(reviewers, key=lambda provider: provider.kind == HOST)
    return next((provider for provider in (*others, *own) if provider.serves("verifier")), None)


def recorder_for(sitting: Sitting, permit: Permit) -> Recorder:
    ws, lock = sitting.ws, Lock()

    def copies(make: bool) -> dict[str, str]:
        named = {}
        for name, view in (("base_dir", sitting.change.base), ("head_dir", sitting.change.head)):
            folder = ws.repo.folder / "copies" / digest(view.tree.id, sitting.policy.exclude, ws.keys)
            if make:
                with lock:
                    make_copy(view, folder)
            named[name] = str(folder)
        return named

    return Recorder(ws.calls, permit, ws.repo.folder, folders.settings_file().parent, ws.key_variables, ws.mask, copies)


def question(
    sitting: Sitting, provider: Provider, role: Role, stage: str, materials: Sequence[prompts.Material], label: str = ""
) -> Question:
    provider = as_role(provider, role)
    remarks = [] if provider.access == "packet" else [_FOLDERS if reads_folders(provider) else _TOOLS]
    text = prompts.prompt(stage, role, materials, remarks)
    target = sitting.target
    request = Request(stage, role.id, prompts.frame("system"), text, schema_of(stage), target.base, target.head)
    return Question(provider, request, f"{provider.name}/{role.id}{label}")


def as_role(provider: Provider, role: Role) -> Provider:
    """A role has what both it and its provider allow."""
    return replace(provider, access="packet") if role.access == "packet" else provider


def tools_of(sitting: Sitting) -> list[Tool]:
    tools = reading_tools(sitting.change)
    if sitting.runner:
        from rebut.flows.trying import try_tool

        tools.append(try_tool(sitting.runner, sitting.target.base, sitting.target.head))
    return tools


def ask_all(sitting: Sitting, recorder: Recorder, questions: Sequence[Question], kind: type[R]) -> list[Answer[R]]:
    tools = tools_of(sitting)

    def put(question: Question) -> Answer[R]:
        tell = partial(sitting.progress, question.label)
        tell("working", False)
        answer = ask(recorder, question.provider, question.request, kind, tools, lambda state: tell(state, False))
        tell("answered" if answer.outcome == "ok" else answer.outcome.replace("_", " "), True)
        return answer

    answers = at_once(put, questions)
    for answer in answers:
        sitting.calls += answer.calls
        if answer.outcome in ("malformed", "blind"):
            sitting.round.spoiled += [call.id for call in answer.calls]
    return answers


def at_once(work: Callable[[Question], T], questions: Sequence[Question]) -> list[T]:
    if len(questions) < 2:
        return [work(question) for question in questions]
    # This pool's threads are daemons, so Ctrl-C does not wait for a slow model.
    with ThreadPool(min(_AT_ONCE, len(questions))) as pool:
        return pool.map(work, questions, chunksize=1)


def gap_of(sitting: Sitting, answer: Answer[R]) -> Gap:
    name, again = answer.provider.name, sitting.options.again
    if answer.outcome == "waiting":
        steps = [
            Step("rebut pending", "lists the requests; give each to a fresh agent that sees nothing else", "host"),
            Step("rebut answer ID FILE", "stores a reply", "host"),
            Step(again, "goes on from there", "host"),
        ]
        return Gap("Waiting for the host's answer.", steps, waiting=True)
    if answer.outcome == "not_allowed":
        step = Step(f"rebut allow {name}", f"lets rebut send this project's code to {answer.provider.where}", "person")
        return Gap(f"Nothing was sent to {name}: {answer.detail}.", [step])
    if answer.outcome in ("malformed", "blind"):
        step = Step(f"{again} --retry", "asks again")
    elif answer.outcome in ("auth", "unknown_model", "missing_program"):
        step = Step(again, f"once {name}'s key and its entry in {folders.settings_file()} are right", "person")
    else:
        step = Step(again, "asks again for what is missing")
    what = {"cut_off": "its reply was cut off", "malformed": "its reply does not fit"}.get(answer.outcome)
    detail = f"{what} ({answer.detail})" if what else answer.detail
    return Gap(f"{name}/{answer.role} did not finish: {detail.rstrip('.')}.", [step])


def _serving(provider: Provider, role: str) -> Provider:
    if not provider.serves(role):
        raise UserError(f"The provider '{provider.name}' does not serve the role {role}; add it to its `roles`.")
    return provider
