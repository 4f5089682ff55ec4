"""The page's control for each next step, and its wording of the sentences that name a command or an option."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rebut.core.verdict import Step
from rebut.messages import Message, Text
from rebut.project.rerun import options_in

_IN_THE_FORM = ("--uncommitted", "--staged", "--base", "--range", "--why", "--profile", "--reviewer", "--run")
_NOT_LOST = (*_IN_THE_FORM, "--no-run", "--test-command", "--retry", "--new", "--allow", "--format", "--lang")
_SHOWN_ALREADY = ("gate", "show", "status", "decide")

_WORDING: dict[str, Callable[[dict[str, Any]], Message]] = {
    "asking.no-provider": lambda a: Message("page-words.no-provider", role=a["role"]),
    "breaker.see-choices": lambda a: Message("page-words.see-choices"),
    "breaker.just-decided": lambda a: Message("page-words.just-decided"),
    "breaker.already-there": lambda a: Message("page-words.already-there", round=a["round"]),
    "breaker.advice-mend-cause": lambda a: Message("page-words.advice-mend-cause"),
    "breaker.advice-give-context": lambda a: Message("page-words.advice-give-context"),
    "checked.no-criteria": lambda a: Message("page-words.no-criteria"),
    "checked.no-specialist": lambda a: Message("page-words.no-specialist", n=a["n"]),
    "checked.no-intent": lambda a: Message("page-words.no-intent"),
    "fix.review-unfinished": lambda a: Message("page-words.unfinished"),
    "fix-findings.unknown": lambda a: Message("page-words.unknown-finding", name=a["name"]),
    "git.pass-base": lambda a: Message("page-words.pass-base"),
    "permit.run-allow": lambda a: Message("page-words.allow"),
    "review.unfinished": lambda a: Message("page-words.unfinished"),
    "review.unknown": lambda a: Message("page-words.unknown-review", review=a["review"]),
    "review.rounds-used": lambda a: Message("page-words.rounds-used", n=a["n"]),
    "ruling.needs-reason": lambda a: Message("page-words.needs-reason"),
    "ruling.no-more-appeals": lambda a: Message("page-words.no-more-appeals", id=a["id"], n=a["n"]),
    "ruling.no-verifier": lambda a: Message("page-words.no-verifier"),
    "ruling.not-a-place": lambda a: Message("page-words.not-a-place", place=a["place"]),
    "ruling.refused-no-evidence": lambda a: Message("page-words.no-evidence", id=a["id"], status=a["status"]),
    "ruling.refused-proven": lambda a: Message("page-words.proven", id=a["id"]),
    "ruling.refused-same-files": lambda a: Message("page-words.same-files", id=a["id"]),
    "ruling.review-not-ended": lambda a: Message("page-words.unfinished"),
    "ruling.waiver-needs-reason": lambda a: Message("page-words.needs-reason"),
    "store.unknown-finding": lambda a: Message("page-words.unknown-finding", name=a["name"]),
    "target.bad-range": lambda a: Message("page-words.bad-range", range=a["range"]),
    "target.several-options": lambda a: Message("page-words.several-targets"),
    "tests.no-command": lambda a: Message("page-words.no-test-command"),
    "tests.none-found": lambda a: Message("page-words.no-tests-found"),
    "tests.timed-out": lambda a: Message("page-words.tests-timed-out", summary=a["summary"]),
    "unanswered.asks-other": lambda a: Message("page-words.asks-other", provider=a["provider"]),
    "unanswered.asks-weaker": lambda a: Message("page-words.asks-weaker", provider=a["provider"]),
    "unanswered.asks-with-purpose": lambda a: Message("page-words.asks-with-purpose"),
}


class Control(NamedTuple):
    label: Message
    why: Text
    dialog: str = ""
    """The form that it opens; with none, it leads to the providers."""
    subject: str = ""
    fields: dict[str, list[str]] | None = None


def reworded(text: Any) -> Any:
    """The same facts, with a control of the page for the remedy. What a message quotes is left alone."""
    if isinstance(text, list):
        return [reworded(item) for item in text]
    if not isinstance(text, Message):
        return text
    args = {name: reworded(value) for name, value in text.args.items()}
    # A release may have stored it with other arguments.
    with suppress(KeyError):
        return _WORDING[text.id](args)
    return Message(text.id, **args)


def fields_of(command: str, *, runs_unasked: bool) -> dict[str, list[str]]:
    """What the form that starts a review has to hold, to do as this command does."""
    given = options_in(command)
    runs = ["asked"] if "--run" in given else ["default"] * (runs_unasked and "--no-run" not in given)
    return {
        "what": [next((name for name in ("uncommitted", "staged") if f"--{name}" in given), "all")],
        "since": given.get("--base") or given.get("--range") or [""],
        "why": given.get("--why", [""]),
        "profile": given.get("--profile", ["quick"]),
        "reviewer": given.get("--reviewer", []),
        "run": runs,
        "test-command": given.get("--test-command", [""]),
        "retry": ["on"] * ("--retry" in given),
        "new": ["on"] * ("--new" in given),
    }


def lacking(command: str) -> list[str]:
    """Its options that the form does not have."""
    return [word for word in options_in(command) if word.startswith("--") and word not in _NOT_LOST]


def divided(steps: Sequence[Step], again: str, *, runs_unasked: bool) -> tuple[list[Control], list[Step]]:
    """Those that the page can take, and those that need a terminal. `again` is the command of the round."""
    controls, commands = [], []
    for step in steps:
        program, verb, subject = [*_words(step.command), "", "", ""][:3]
        verb, given = verb if program == "rebut" and step.who != "host" else "", options_in(step.command)
        is_new = set(lacking(step.command)) - set(lacking(again))
        if verb == "review" and not is_new and "host" not in given.get("--reviewer", []):
            fields = fields_of(step.command, runs_unasked=runs_unasked)
            controls.append(Control(Message("page.review-again"), step.why, "start", fields=fields))
        elif verb == "fix":
            named = [word for word in given if word.startswith("F-")]
            fields = {"retry": ["on"] * ("--retry" in given)} | ({"finding": named} if named else {})
            controls.append(Control(Message("page.make-fix"), step.why, "fix", fields=fields))
        elif verb in ("waive", "rule"):
            label = Message("page.waive") if verb == "waive" else Message("page.rule")
            controls.append(Control(label, step.why, verb, subject))
        elif verb == "allow" and not subject.startswith("--"):
            controls.append(Control(Message("page.roles-and-providers"), step.why))
        elif verb not in _SHOWN_ALREADY:
            commands.append(step)
    return controls, commands


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return []
