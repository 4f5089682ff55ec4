"""Frozen work under its policy: what a review, a fix or a question to a model is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rebut.config.policy import Policy
from rebut.core import paths
from rebut.core.change import Covered
from rebut.core.plain import plain
from rebut.core.progress import Progress, silent
from rebut.core.record import dataclass
from rebut.core.rounds import Round
from rebut.core.routing import Health, demoted
from rebut.gate.waivers import excused
from rebut.git.change import Change
from rebut.git.rule_files import RuleFile, rule_files
from rebut.git.target import REPOSITORY, Target, read_policy
from rebut.git.view import View
from rebut.llm.client import ModelClient, Sources, permit_for
from rebut.llm.options import ModelOptions
from rebut.messages import Message, Text
from rebut.project.changes import load_change, trusted_tree
from rebut.project.workspace import Workspace
from rebut.sandbox.options import RunOptions, runner_for

if TYPE_CHECKING:
    from rebut.review.package_folders import PackageFolders
    from rebut.sandbox.runner import Runner


@dataclass(frozen=True)
class Origin:
    """All that another process needs to load the same work. It cannot turn the sandbox off."""

    kind: str
    base: str
    head: str
    shared: str
    scope: str
    runs: bool
    python: str | None
    mounts: list[str]
    base_commit: str | None = None


@dataclass(frozen=True)
class Work:
    ws: Workspace
    target: Target
    policy: Policy
    change: Change
    """From the base to the head, whatever part of it is sent."""
    coverage: list[Covered]
    progress: Progress = silent
    runner: "Runner | None" = None
    cannot_run: Text | None = None
    """Why there is no runner, where one was asked for."""
    test_command: str | None = None
    run_options: RunOptions | None = None
    prototyper: "Runner | None" = None
    """For a plan, which has no `runner`: it runs only what a reviewer tries."""

    @property
    def shared(self) -> View:
        return self.ws.view(self.target.shared, self.policy)

    @cached_property
    def rules(self) -> list[RuleFile]:
        """From the shared base, so that a change cannot loosen its own."""
        is_code = self.target.kind in ("change", "code")
        return rule_files(self.shared, [file.path for file in self.change.files]) if is_code else []

    @property
    def sources(self) -> Sources:
        from rebut.review.dependency_tool import dependency_tool
        from rebut.review.history_tools import history_tools

        ws, target, tools = self.ws, self.target, []
        if runner := self.runner or self.prototyper:
            from rebut.review.try_tool import try_tool

            tools.append(try_tool(ws, runner, self.change, sandboxed=self.origin.runs, proves=bool(self.runner)))
        if target.kind == "change":
            tools += history_tools(ws.repo, self.change.base, target.base_commit)
        if target.kind != "content":
            tools.append(dependency_tool(lambda: self._package_folders, ws.mask))
        return Sources(self.change, self.policy, tools, plain(self.origin))

    @cached_property
    def _package_folders(self) -> "PackageFolders":
        from rebut.review.package_folders import PackageFolders

        return PackageFolders(self.ws.repo, self.change, self.target.shared, self.runner)

    @property
    def origin(self) -> Origin:
        target, run, cwd = self.target, self.run_options or RunOptions(), self.ws.repo.cwd
        runner = self.runner or self.prototyper
        python = str(runner.machine.python) if runner and run.python else None
        mounts = [str(cwd / Path(name).expanduser()) for name in run.mounts]
        runs = bool(runner) and not run.no_sandbox
        trees = target.base, target.head, target.shared
        return Origin(target.kind, *trees, target.scope, runs, python, mounts, target.base_commit)

    @property
    def exercises(self) -> bool:
        """Whether reviewers are to run the code."""
        return bool(self.runner) and not all(paths.is_docs(file.path) for file in self.change.files)

    def change_from(self, start: str) -> Change:
        return self.change_between(start, self.target.head)

    def change_between(self, start: str, end: str) -> Change:
        trusted = trusted_tree(self.ws, self.target.shared, self.target.scope)
        return load_change(self.ws, self.policy, trusted, start, end)[0]

    def obstacle(self, tree: str) -> Text | None:
        """Why the code of this tree cannot be run."""
        return self.runner.misloaded(tree, self.change.diff.by_path) if self.runner else self.cannot_run


def load_work(
    ws: Workspace,
    target: Target,
    progress: Progress = silent,
    run: RunOptions | None = None,
    test_command: str | None = None,
) -> Work:
    if ws.invocation:
        ws.invocation.hold_to(target)
    policy = policy_for(ws, target.shared, target.scope)
    trusted = trusted_tree(ws, target.shared, target.scope)
    change, coverage = load_change(ws, policy, trusted, target.base, target.head, target.left_out)
    change.require_bounded()
    work = Work(ws, target, policy, change, excused(ws, coverage, target.head), progress, test_command=test_command)
    if not run:
        return work
    runner = runner_for(ws, policy, run, target, tell=lambda text: progress(Message("sandbox.progress"), text, False))
    obstacle = runner.unavailable if target.kind in ("change", "code") else Message("checked.not-code")
    if target.kind == "plan" and not runner.unavailable:
        work = replace(work, prototyper=runner, run_options=run)
    return replace(work, cannot_run=obstacle) if obstacle else replace(work, runner=runner, run_options=run)


def work_from(ws: Workspace, origin: Origin) -> Work:
    target = Target(origin.kind, "", origin.base, origin.head, origin.shared, "", origin.scope)
    target.base_commit = origin.base_commit
    return load_work(ws, target, run=RunOptions(origin.python, origin.mounts) if origin.runs else None)


def work_of(ws: Workspace, current: Round) -> Work:
    """A stored round's, with its code run as it was there."""
    return load_work(ws, target_of(current), silent, RunOptions(current.python, current.mounts), current.test_command)


@contextmanager
def client_for(work: Work, options: ModelOptions, current: Round) -> Iterator[ModelClient]:
    """A client for use outside a review. It knows the round's author and outages."""
    options = replace(options, author=options.author or current.author)
    with permit_for(work.ws, options) as permit:
        yield ModelClient(work.ws, options, permit, work.sources, work.progress, health_of(work.ws, current))


def health_of(ws: Workspace, current: Round) -> Health:
    others = [each for each in reversed(ws.reviews.rounds(review=current.review)) if each.id != current.id]
    failed = [each.failed for each in sorted(others, key=lambda each: each.number)]
    return Health(dict(current.outages), dict(current.failed), demoted(failed))


def policy_for(ws: Workspace, shared: str, scope: str) -> Policy:
    policy = read_policy(ws.repo, shared)
    if scope == REPOSITORY:
        return policy
    # The gate's demands and the exclusions are about changes; these files were named one by one.
    return replace(policy, exclude=[], gate=replace(policy.gate, require="quick", full_above=None))


def target_of(current: Round) -> Target:
    kind, label = (current.report.target.kind, current.report.target.label) if current.report else ("change", "")
    trees = current.base, current.head, current.shared
    return Target(kind, label, *trees, current.thread, current.scope, purpose=current.purpose)
