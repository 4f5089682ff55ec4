"""Build and edit the shell command that runs something again. It is stored, and offered as a next step."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from rebut.core.rounds import Round
from rebut.core.verdict import Step
from rebut.messages import Message
from rebut.project.workspace import Workspace

_ONE_TIME = ("--retry", "--new")
_PATHS = ("--patch", "--code", "--plan", "--content", "--evidence", "--criteria", "--import", "--python", "--mount")


def rerun_command(ws: Workspace, words: Sequence[str], options: Mapping[str, object] | None = None) -> str:
    """`words` follow `rebut`."""
    # The command is offered in later conversations too, which must not borrow this one's consent.
    kept = _without([*words, *words_for(options or {})], _ONE_TIME, ("--conversation",))
    # Masked first, because quoting changes the forms by which a secret is known.
    return shlex.join(["rebut", *map(ws.mask, kept)])


def words_for(options: Mapping[str, object]) -> list[str]:
    """True is a flag, a list repeats, and None or False is left out."""
    words = []
    for name, values in options.items():
        option = f"--{name.replace('_', '-')}"
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value is not False:
                words += [option] if value is True else [option, str(value)]
    return words


def again_here(ws: Workspace, current: Round) -> str:
    """The round's command, for the folder where the user now is."""
    return from_here(ws, current, current.again)


def from_here(ws: Workspace, current: Round, command: str) -> str:
    """`command` is one that the round offers. The files that it names are those of the folder where the round ran."""
    then, now = (ws.repo.root / current.folder).resolve(), ws.repo.cwd.resolve()
    if not current.folder or then == now or not command.startswith("rebut review "):
        return command
    words, option = [], ""
    for word in _split(command):
        if word.startswith("--"):
            option = word
        elif option in _PATHS and not os.path.isabs(word) and os.path.exists(then / word):  # noqa: PTH110, PTH117
            words.append(os.path.relpath(then / word, now))
            continue
        words.append(word)
    return shlex.join(words)


def steps_here(ws: Workspace, current: Round, steps: Sequence[Step]) -> list[Step]:
    top = os.path.relpath(ws.repo.root.resolve(), ws.repo.cwd.resolve())

    def command(step: Step) -> str:
        # Packages are installed from the top of the project.
        if step.why == Message("tests.installs") and top != os.curdir:
            return f"(cd {shlex.quote(top)} && {step.command})"
        return from_here(ws, current, step.command)

    return [replace(step, command=command(step)) for step in steps]


def fix_command(again: str) -> str:
    """`rebut fix` with those whom a review's command names. It takes over by itself how the code was run."""
    given = options_in(again)
    named = {name: given.get(f"--{name}") for name in ("reviewer", "verifier", "allow", "task")}
    return shlex.join(["rebut", "fix", *words_for({**named, "no_sandbox": "--no-sandbox" in given})])


def step_of_fix(step: Step, review: str, fix: str) -> Step:
    """A step that repeats `review` repeats `fix` instead, unless it needs an option that only a review has."""
    flags, options = ("--retry",), ("--reviewer", "--verifier")
    if not step.command.startswith("rebut "):
        return step
    if _without(shlex.split(step.command), flags, options) != _without(shlex.split(review), flags, options):
        return step
    before, asked = options_in(review), options_in(step.command)
    for option in options:
        if (names := asked.get(option)) and names != before.get(option):
            fix = again_with(fix, *(word for name in names for word in (option, name)))
    return replace(step, command=again_with(fix, "--retry") if "--retry" in asked else fix)


def without(command: str, *flags: str) -> str:
    return shlex.join(_without(shlex.split(command), flags, ()))


def again_with(command: str, option: str, *value: str) -> str:
    """The command with the option set, in place of what it was set to."""
    words = shlex.split(command)
    kept = _without(words, (), (option,)) if value else _without(words, (option,), ())
    end = kept.index("--") if "--" in kept else len(kept)
    return shlex.join([*kept[:end], option, *value, *kept[end:]])


def of_range(command: str, commits: str) -> str:
    """The same review, of these commits in place of the work tree."""
    kept = _without(shlex.split(command), ("--uncommitted", "--staged"), ("--base",))
    return shlex.join([*kept, "--range", commits])


def without_run(command: str) -> str:
    words = shlex.split(command)
    flags, options = ("--run", "--no-run", "--no-sandbox", "--mutants"), ("--test-command", "--python", "--mount")
    return shlex.join([*_without(words, flags, options), "--no-run"])


def with_run(command: str) -> str:
    return shlex.join([*_without(shlex.split(command), ("--run", "--no-run"), ()), "--run"])


def options_in(command: str) -> dict[str, list[str]]:
    """For each word, the words that follow it: an option's values."""
    options: dict[str, list[str]] = {}
    with suppress(ValueError):
        for word, following in pairwise([*_split(command), ""]):
            options.setdefault(word, []).append(following)
    return options


def _split(command: str) -> list[str]:
    return [part for word in shlex.split(command) for part in word.split("=", word.startswith("--"))]


def _without(words: Sequence[str], flags: Sequence[str], with_value: Sequence[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        if word in with_value:
            next(rest, None)
        elif word.partition("=")[0] not in (*flags, *with_value):
            kept.append(word)
    return kept
