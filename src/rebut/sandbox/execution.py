"""Get a job's packages, build cache and built copy ready, and launch it."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from rebut.core.job import FAILED_BUILD, CannotRunError, Job
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.core.run import Run, noted
from rebut.git.base import default_trees
from rebut.git.repo import Repo
from rebut.languages.registry import LANGUAGES, SCRIPTS
from rebut.languages.tools import Tools
from rebut.messages import Message, Text
from rebut.sandbox.build_cache import BuildCache
from rebut.sandbox.cache import Cache, Entry, read_json, write_json
from rebut.sandbox.copy import Copier
from rebut.sandbox.environment import Environments
from rebut.sandbox.isolation import Folders, new_folders
from rebut.sandbox.launch import Launcher
from rebut.sandbox.packages import Downloader

_BUILD_OUTPUT_CHARS = 1_500


@dataclass(frozen=True)
class _Supplies:
    tools: Tools
    cache: BuildCache | None
    names: list[str]
    """Of the languages' folders in that cache."""

    def with_cache(self, access: Literal["private", "write"] = "private") -> Tools:
        return self.tools + self.cache.mounts(self.names, access) if self.cache else self.tools


class Executor:
    def __init__(
        self,
        repo: Repo,
        environments: Environments,
        copier: Copier,
        launcher: Launcher,
        folder: Path,
        mask: Callable[[str], str],
        tell: Callable[[Text], None],
    ) -> None:
        """`folder` is the project's in rebut's cache."""
        self._repo, self._environments, self._copier, self._launcher = repo, environments, copier, launcher
        self._mask, self._tell = mask, tell
        self._downloader = Downloader(Cache(folder / "packages", 6), launcher, environments.may_download, mask, tell)
        self._builds, self._build_caches = Cache(folder / "builds", 8), Cache(folder / "compilers", 4)
        self._session = os.urandom(8).hex()
        self._warming, self._exposed = threading.Lock(), threading.Lock()
        self._tried: set[str] = set()
        self._stopped: dict[str, CannotRunError] = {}

    def run(self, job: Job, key: str) -> Run:
        """`key` names all that decides a run, but for the job."""
        try:
            with self.packages(job) as tools, self._build_cache(job, key) as (cache, names):
                return self._run(job, key, _Supplies(tools, cache, names), "private")
        except CannotRunError as error:
            return Run("could_not_run", output=error.output, detail=error.detail)

    def tools_of_script(self, job: Job) -> Tools:
        return SCRIPTS[job.script].tools(self._environments.side(job.tree)) if job.script else Tools()

    @contextmanager
    def packages(self, job: Job) -> Iterator[Tools]:
        environment = self._environments.of(job.tree, job.components)
        with ExitStack() as held:
            tools = environment.tools
            with self._once(environment.id):
                for recipe in environment.recipes:
                    tools += held.enter_context(self._downloader.prepared(recipe))
            yield tools

    @contextmanager
    def _once(self, key: str) -> Iterator[None]:
        """What failed to be prepared is not tried again for each job, only by the next command."""
        if error := self._stopped.get(key):
            raise CannotRunError(error.detail, error.output)
        try:
            yield
        except CannotRunError as error:
            self._stopped[key] = error
            raise

    @cached_property
    def _line(self) -> str:
        """Commits of the default branch share a cache. Any other base could spoil it for them, and gets its own."""
        shared = self._environments.trees.shared
        return "default" if shared in default_trees(self._repo) else shared

    @contextmanager
    def _build_cache(self, job: Job, key: str) -> Iterator[tuple[BuildCache | None, list[str]]]:
        shared = self._environments.side(self._environments.trees.shared)
        builds = {
            one: LANGUAGES[one.language].build(shared, one) for one in job.components if one in shared.layout.code
        }
        keeps_paths = self._launcher.isolation.keeps_paths
        builds = {one: build for one, build in builds.items() if build.warm and (keeps_paths or build.is_portable)}
        if not builds:
            yield None, []
            return
        names = sorted({LANGUAGES[one.language].cache for one in builds})
        # What was compiled from secrets must not reach a script that a model wrote.
        masked = job.masked or not self._copier.alterations(shared.tree.id)
        # `doctor --run` and `try` build the base under the work tree's `[run]`, which must not reach a review's cache.
        policy = self._launcher.policy
        kind = self._line, masked, keeps_paths, policy.setup, policy.env, policy.carry
        with ExitStack() as held:
            # A thread that held the entry while it waited would keep the other from warming it.
            with self._warming:
                entry = held.enter_context(self._build_caches.entry(digest(str(self._repo.root), *kind)))
                for command in dict.fromkeys(build.warm for build in builds.values()):
                    components = tuple(one for one in builds if builds[one].warm == command)
                    warming = Job(shared.tree.id, ["/bin/sh", "-c", command], services=False, components=components)
                    self._warm(entry, replace(warming, masked=masked), key, names)
            yield BuildCache(entry.folder), names

    def _warm(self, entry: Entry, job: Job, key: str, names: list[str]) -> None:
        environment = self._environments.of(job.tree, job.components)
        name = digest(key, environment.id, job.tree, job.command, job.masked)
        if name in self._tried or environment.unmet or BuildCache(entry.folder).has(name):
            return
        self._tried.add(name)
        # A cache that is in use stays as it is, and costs only time.
        with suppress(CannotRunError), self.packages(job) as tools, entry.alone() as alone:
            if alone:
                self._tell(Message("sandbox.warming"))
                cache = BuildCache(entry.folder)
                cache.advance(self._copier.contents(job))
                if self._run(job, key, _Supplies(tools, cache, names), "write").outcome in ("passed", "timeout"):
                    cache.note(name)

    def _run(self, job: Job, key: str, supplies: _Supplies, access: Literal["private", "write"]) -> Run:
        with new_folders(self._repo.root) as folders:
            made, failure = self._prepare(job, key, supplies, folders.copy)
            self._set_times(job, supplies, folders.copy, made)
            # With no sandbox they share the machine's ports, and one side's script would reach the other's server.
            is_exposed = job.script and not self._launcher.isolation.holds_processes
            with self._exposed if is_exposed else nullcontext():
                run = self._launch(job, folders, self.tools_of_script(job) + supplies.with_cache(access))
        if failure is None or not run.ended:
            return run
        run = replace(run, collected=run.collected | {FAILED_BUILD: failure})
        last = " ".join(failure.split("\n")[-3:])[-300:]
        return noted(run, f"The project's build failed first: {last}") if run.outcome == "failed" else run

    def _prepare(self, job: Job, key: str, supplies: _Supplies, copy: Path) -> tuple[list[str], str | None]:
        """Writes the copy. Returns the files that the build wrote, and the end of its output if it failed."""
        environment, setup = self._environments.of(job.tree, job.components), self._launcher.policy.setup
        commands = [setup] if setup else list(environment.build)
        if not commands or job.overlay:
            return self._build(job, supplies, commands, copy)
        name = digest(key, environment.id, job.tree, job.masked)

        def fill(folder: Path) -> None:
            made, failure = self._build(job, supplies, commands, folder / "copy")
            write_json(folder / "state.json", [made, failure, self._session])

        with self._builds.entry(name) as entry, self._once(name):
            made, failure, session = read_json(entry.make(fill) / "state.json")
            if failure is not None and session != self._session:
                # Whatever kept it from building may have been mended since.
                made, failure = self._made_again(entry, fill)
            shutil.copytree(entry.folder / "copy", copy, symlinks=True)
        return made, failure

    def _made_again(self, entry: Entry, fill: Callable[[Path], None]) -> tuple[list[str], str | None]:
        with entry.alone() as alone:
            if alone:
                (entry.folder / "complete").unlink()
                entry.make(fill)
        made, failure, _ = read_json(entry.folder / "state.json")
        return made, failure

    def _build(self, job: Job, supplies: _Supplies, commands: list[str], copy: Path) -> tuple[list[str], str | None]:
        self._copier.write(job, copy)
        if not commands:
            return [], None
        self._tell(Message("sandbox.building"))
        self._set_times(job, supplies, copy, [])
        before = _times(copy)
        # One that fails need not stop the others.
        script = 'failed=0; for line; do /bin/sh -c "$line" || failed=$?; done; exit $failed'
        with new_folders(self._repo.root) as folders:
            building = Job(job.tree, ["/bin/sh", "-c", script, "sh", *commands], services=False)
            run = self._launch(building, replace(folders, copy=copy), supplies.with_cache())
        if not run.ended or (run.outcome == "failed" and self._launcher.policy.setup):
            failed = Message("sandbox.setup-failed", command="; ".join(commands), summary=run.summary)
            raise CannotRunError(failed, run.output)
        made = [path for path, moment in _times(copy).items() if before.get(path, moment) != moment]
        return made, None if run.outcome == "passed" else run.output.strip()[-_BUILD_OUTPUT_CHARS:]

    def _set_times(self, job: Job, supplies: _Supplies, copy: Path, made: list[str]) -> None:
        if supplies.cache:
            supplies.cache.set_times(copy, self._copier.contents(job) | dict.fromkeys(made, "made"))

    def _launch(self, job: Job, folders: Folders, tools: Tools) -> Run:
        return self._launcher.launch(job, folders, tools, partial(self._hidden, job.tree))

    def _hidden(self, tree: str, text: str) -> str:
        return self._copier.values(tree).mask(self._mask(text))


def _times(copy: Path) -> dict[str, int]:
    files = (Path(folder, name) for folder, _, names in os.walk(copy) for name in names)
    return {file.relative_to(copy).as_posix(): file.lstat().st_ctime_ns for file in files}
