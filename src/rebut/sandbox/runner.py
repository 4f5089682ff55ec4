"""Run jobs, each in its own copy of a frozen tree, and replay those that were run before."""

import re
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property, reduce

from rebut.config.policy import Policy
from rebut.core import secrets
from rebut.core.job import Component, Job
from rebut.core.plain import digest, plain
from rebut.core.run import Run, noted
from rebut.languages.files import ancestors
from rebut.languages.layout import touched
from rebut.languages.machine import Machine
from rebut.languages.need import Need
from rebut.languages.registry import LANGUAGES, SCRIPTS
from rebut.languages.side import Side
from rebut.languages.tools import Tools
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.sandbox.bubblewrap import Bubblewrap
from rebut.sandbox.cache import Notes
from rebut.sandbox.copy import Copier
from rebut.sandbox.environment import Environments, Trees, identity
from rebut.sandbox.execution import Executor
from rebut.sandbox.isolation import Isolation
from rebut.sandbox.launch import Launcher
from rebut.sandbox.unmounted import NoIsolation, SandboxExec
from rebut.store import folders
from rebut.store.consents import DOWNLOADS
from rebut.store.locks import exclusive

_PLATFORMS = {"darwin": SandboxExec, "win32": NoIsolation}
_PLACED = re.compile(r"(?m)^\W*rebut: in (\S+)")


class Runner:
    """Threads may share one."""

    def __init__(
        self,
        ws: Workspace,
        policy: Policy,
        trees: Trees,
        machine: Machine,
        mounts: Tools,
        *,
        recorded: bool = True,
        sandboxed: bool = True,
        tell: Callable[[Text], None] = lambda text: None,
    ) -> None:
        self.repo, self.policy, self.machine, self._runs = ws.repo, policy.run, machine, ws.runs if recorded else None
        self.isolation: Isolation = (_PLATFORMS.get(sys.platform, Bubblewrap) if sandboxed else NoIsolation)()
        self.environments = Environments(machine, trees, mounts, self.run, lambda: DOWNLOADS in ws.consents.given())
        self.unmet: dict[Component, Need] = {}
        """The packages that some job had to do without."""
        # Resolved, or every path in a built copy would seem to lead through a link.
        self._cache = cache = (folders.cache_folder() / ws.repo.key).resolve()
        self.notes = Notes(cache / "notes")
        self._copier = Copier(ws.repo, policy, ws.keys, self.notes, trees)
        launcher = Launcher(self.isolation, policy.run, ws.pictures)
        self._executor = Executor(ws.repo, self.environments, self._copier, launcher, cache, ws.mask, tell)
        copied = self._copier.id, policy.exclude, secrets.REVISION
        self._setting = digest(self.isolation.name, plain(policy.run), *copied)

    @cached_property
    def unavailable(self) -> Text | None:
        """Why nothing can run, with the remedy."""
        return self.isolation.obstacle()

    @cached_property
    def touched(self) -> list[Component]:
        """The components that the change is in."""
        _, base, head = self.environments.trees
        changed = {path for file in self.repo.diff(base, head).files for path in (file.path, file.old_path)}
        return touched(self.repo.tree(head), self.side(head).layout, changed)

    @cached_property
    def script_notes(self) -> list[str]:
        """For models: how to write the kinds of script that suit this change."""
        touched, side = {one.language for one in self.touched}, self.side(self.environments.trees.head)
        languages = (one for one in LANGUAGES.values() if one.name in touched or not one.manifest)
        notes = (script.advice(side) for language in languages for script in language.scripts)
        return list(dict.fromkeys(filter(None, notes)))

    def side(self, tree: str) -> Side:
        return self.environments.side(tree)

    def packages(self, tree: str, components: tuple[Component, ...]) -> AbstractContextManager[Tools]:
        """What a job is given, with what has to be downloaded for it. Raises `CannotRunError`."""
        return self._executor.packages(Job(tree, [], components=components))

    def has_run(self, job: Job) -> bool:
        return bool(self._runs and self._runs.has(self._key(job)))

    def run(self, job: Job) -> Run:
        if self.unavailable:
            return Run("could_not_run", detail=self.unavailable)
        with suppress(OSError):
            # With nothing to mask there is nothing to confirm, and a reviewer's own run of the script is replayed.
            job = replace(job, confirmed=job.confirmed and bool(self._copier.alterations(job.tree)))
        environment = self.environments.of(job.tree, job.components)
        self.unmet |= environment.unmet
        for component, need in environment.unmet.items():
            if need.cause == "different":
                return Run("could_not_run", detail=why_unmet(component, need))
        if not self._runs:
            return self._execute(job)
        # Another process may be at the same run, as when the tests were started while the host read.
        with exclusive(self._cache / "running" / (key := self._key(job))[:3]):
            if stored := self._runs.stored(key):
                return stored
            run = self._execute(job)
            mendable = run.outcome == "failed" and any(re.search(p, run.output) for p in environment.tools.unwatched)
            return run if mendable or run.outcome == "could_not_run" else self._runs.add(key, run)

    def _execute(self, job: Job) -> Run:
        try:
            return self._run_masked(job) if job.masked else self._executor.run(job, self._setting)
        except OSError as error:
            cause = error.strerror or Message("sandbox.special-file")
            return Run("could_not_run", detail=Message("sandbox.not-prepared", cause=cause))

    def script(self, tree: str, language: str, text: str, attempt: int = 0, *, confirmed: bool = True) -> Run:
        if not (script := SCRIPTS.get(language)):
            return Run("could_not_run", detail=Message("sandbox.unknown-language", names=list(SCRIPTS)))
        owner = next(one.name for one in LANGUAGES.values() if script in one.scripts)
        components = self._components_for(owner, text)
        name, command = script.command(text, self.side(tree), components[0])
        seconds = self.policy.script_timeout
        job = Job(tree, command, {name: text}, timeout=seconds, attempt=attempt, masked=True, confirmed=confirmed)
        run = self.run(replace(job, components=components, script=language))
        return replace(run, detail=script.obstacles.get(run.detail, run.detail)) if isinstance(run.detail, str) else run

    def misloaded(self, tree: str, paths: Iterable[str]) -> Text | None:
        """Why runs on this tree say nothing about these files; None if they load from the copy."""
        side, changed = self.side(tree), list(paths)
        # Python's check takes a run, so it comes last.
        return next(
            filter(None, (language.misloaded(side, changed) for language in reversed(LANGUAGES.values()))), None
        )

    def _components_for(self, language: str, script: str) -> tuple[Component, ...]:
        """The first is the script's own. They are the same on both sides, so that the runs can be compared."""
        layout, chosen = self.side(self.environments.trees.head).layout, self.touched
        if named := _PLACED.search(script):
            own = [one for one in layout.code if one.language == language or not LANGUAGES[language].manifest]
            above = ([one for one in own if one.folder == folder] for folder in ancestors(f"{named[1].strip('./')}/x"))
            chosen = next(filter(None, above), [])
        if not LANGUAGES[language].manifest:
            # A shell script may call any of them.
            return (Component("", language), *chosen)
        return tuple(one for one in chosen if one.language == language) or (layout.main(language),)

    def _key(self, job: Job) -> str:
        own = identity(self._executor.tools_of_script(job)) if job.script else ""
        return digest(self._setting, self.environments.of(job.tree, job.components).id, own, plain(job))

    def _run_masked(self, job: Job) -> Run:
        """A script can print what it reads in any disguise, so only a masked copy's output is ever masked."""
        masked = self._executor.run(job, self._setting)
        if not (altered := self._copier.alterations(job.tree)):
            return masked
        real = self._executor.run(replace(job, masked=False), self._setting) if job.confirmed else None
        if not real or not real.ended:
            return noted(masked, f"In this copy {altered}, which can change what a script does.")
        if real.outcome != masked.outcome:
            run = Run(real.outcome, int(real.outcome == "failed"), seconds=real.seconds)
            why = "its output there could hold a secret, and is left out"
            return noted(run, f"It {real.outcome} on the whole tree; {why}. It did not in a copy where {altered}.")
        said = reduce(lambda text, picture: text.replace(f"{picture.mention}\n", ""), masked.pictures, masked.output)
        if (real.exit_code, real.output) != (masked.exit_code, said):
            return noted(
                masked, f"In this copy {altered}. On the whole tree it also {real.outcome}, with other output."
            )
        return masked


def why_unmet(component: Component, need: Need) -> Message:
    if need.recipe:
        return Message("sandbox.needs-downloads", component=component.label)
    return Message("sandbox.cannot-download", component=component.label, why=need.refusal, command=need.install)
