"""Build and edit the shell command that runs something again. It is stored, and offered as a next step."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from rebut.project.workspace import Workspace

_ONE_TIME = ("--retry", "--new")


def rerun_command(ws: Workspace, words: Sequence[str], options: Mapping[str, object] | None = None) -> str:
    """`words` follow `rebut`. In `options`, True is a flag, a list repeats, and None or False is left out."""
    # The command is offered in later conversations too, which must not borrow this one's consent.
    kept = _without(words, _ONE_TIME, ("--conversation",))
    for name, values in (options or {}).items():
        option = f"--{name.replace('_', '-')}"
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value is not False and option not in _ONE_TIME:
                kept += [option] if value is True else [option, str(value)]
    return ws.mask(shlex.join(["rebut", *kept]))


def again_with(command: str, option: str, *value: str) -> str:
    """The command with the option set, in place of what it was set to."""
    words = shlex.split(command)
    kept = _without(words, (), (option,)) if value else _without(words, (option,), ())
    return shlex.join([*kept, option, *value])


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
        words = [part for word in shlex.split(command) for part in word.split("=", word.startswith("--"))]
        for word, following in pairwise([*words, ""]):
            options.setdefault(word, []).append(following)
    return options


def _without(words: Sequence[str], flags: Sequence[str], with_value: Sequence[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        if word in with_value:
            next(rest, None)
        elif word.partition("=")[0] not in (*flags, *with_value):
            kept.append(word)
    return kept
