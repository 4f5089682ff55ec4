"""The command that reviews the tree which the gate judged, with the reviewer and the options that were last used."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.profiles import ALIASES, PROFILES, meets
from rebut.core.rounds import Round
from rebut.git.target import REPOSITORY, branch_thread, thread_of
from rebut.project.rerun import again_here
from rebut.project.workspace import Workspace

_FLAGS = ("--accept-single", "--no-verify", "--run", "--no-run", "--mutants", "--no-sandbox", "--verbose")
_HOW = ("--profile", "--reviewer", "--verifier", "--role", "--author", "--lang", "--allow", "--test-command")
_PLACES = ("--python", "--mount")
_PURPOSE = ("--why", "--focus", "--task")
_FILES = ("--evidence", "--criteria", "--import")
_NOT_REPEATED = ("--range", "--patch", "--pr", "--code", "--plan", "--content", "--import-comments", "--rounds")
_WITH_A_VALUE = (*_HOW, *_PLACES, *_PURPOSE, *_FILES, *_NOT_REPEATED, "--base", "--format", "--conversation")


class NextReview:
    """Nothing is read until the gate is known to be shut."""

    def __init__(self, ws: Workspace, base: str, level: str, rev: str | None) -> None:
        self._ws, self._base, self.level = ws, base, level
        name = (rev or "").removeprefix("refs/heads/")
        self._thread = branch_thread(name) if rev and name != rev else thread_of(ws.repo)

    @cached_property
    def last_here(self) -> Round | None:
        """The last round on this branch."""
        return self._ws.reviews.last_round(thread=self._thread)

    def command(self, target: Sequence[str] = (), *, run: bool = False, verify: bool = False) -> str:
        """`target` holds the options that name what is to be reviewed, if a plain review would take something else."""
        dropped = [*["--base"] * bool(target), *["--no-run", "--run"] * run, *["--no-verify"] * verify]
        options = [option for option in self._options if option[0] not in dropped]
        if self.level not in ("probes", "quick") and all(option[0] != "--profile" for option in options):
            options.append(["--profile", self.level])
        last = self.last_here
        # The review has used up its rounds.
        anew = bool(last and last.report and last.report.state == "blocked" and last.number == last.limit)
        return shlex.join(["rebut", "review", *target, *chain(*options), *["--run"] * run, *["--new"] * anew])

    @cached_property
    def _options(self) -> list[list[str]]:
        last = self.last_here or self._ws.reviews.last_round()
        if last is None:
            return []
        same_work = last is self.last_here and last.scope == REPOSITORY and self._base in (last.shared, last.base)
        options = list(_options_in(again_here(self._ws, last)))
        if any(option[0] in ("--pr", "--patch") for option in options):
            same_work = False
        return [option for option in options if self._fits(last, same_work, *option)]

    def _fits(self, last: Round, same_work: bool, name: str, value: str = "") -> bool:
        if name == "--base":
            return same_work and last.base == self._base
        if name in (*_PURPOSE, *_FILES):
            return same_work and (name in _PURPOSE or (self._ws.repo.cwd / value).is_file())
        if name == "--profile":
            profile = PROFILES.get(ALIASES.get(value, value))
            return profile is not None and meets(profile.level, self.level)
        if name in ("--allow", "--no-sandbox") or (name in ("--reviewer", "--verifier") and value != HOST):
            with suppress(UserError):
                settings = self._ws.settings
                # A person gave this consent for one run. An agent that repeats it is refused.
                may = settings.unattended or name in ("--reviewer", "--verifier")
                return may and value in ("", HOST, *settings.providers)
            return False
        return name in (*_FLAGS, *_HOW, *_PLACES)


def _options_in(command: str) -> Iterator[list[str]]:
    """Each with its value, if it takes one."""
    with suppress(ValueError):
        words = iter(shlex.split(command))
        if (next(words, ""), next(words, "")) != ("rebut", "review"):
            return
        for word in words:
            name, joined, value = word.partition("=")
            yield [name, value if joined else next(words, "")] if name in _WITH_A_VALUE else [word]
