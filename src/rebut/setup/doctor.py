"""Check the set-up, part by part. A part that is broken does not keep the others from being checked."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from rebut.config.policy import POLICY_FILE, Policy
from rebut.config.provider import Provider
from rebut.core.errors import UserError, problem
from rebut.core.finding import HOST
from rebut.core.routing import OUTCOMES
from rebut.git.command import Git
from rebut.git.target import read_policy
from rebut.languages.drive import why_no_browser
from rebut.languages.drive.chromium import find_chromium
from rebut.llm.consent import Permit
from rebut.llm.options import ModelOptions
from rebut.messages import Message, Text, labelled
from rebut.project.workspace import Workspace, load_roster, load_settings
from rebut.sandbox.options import RunOptions, runner_for
from rebut.setup.check import Check, cause_and_remedy
from rebut.setup.components import folder_of, known_faults
from rebut.setup.connectivity import PURPOSE, remedy_for, try_provider
from rebut.setup.tryout import Asked, try_project
from rebut.store import folders
from rebut.store.consents import DOWNLOADS
from rebut.store.database import Database

_OLDEST_GIT = (2, 34)


def examine(
    cwd: Path, options: ModelOptions, run: Asked | None, folder: str | None, *, person: bool
) -> Iterator[Check]:
    """The providers that `options` names must be checked. By default, all that are allowed are.

    Only with `run` is any code of the project run.
    """
    basics = [
        _tried(Message("doctor.git"), lambda: _git(cwd)),
        _tried(Message("doctor.settings"), _settings),
        _tried(Message("doctor.store"), _store),
    ]
    yield from basics
    yield _tried(Message("doctor.roles"), _roles)
    if broken := [check.name for check in basics if check.status == "failed"]:
        yield Check(Message("doctor.the-rest"), "skipped", Message("doctor.waiting-for", names=broken))
        return
    with Workspace(cwd, person=person) as ws:
        folder = folder_of(ws, folder)
        yield _tried(Message("doctor.policy"), lambda: _policy(ws))
        yield (sandbox := _tried(Message("doctor.sandbox"), lambda: _sandbox(ws, run)))
        if sandbox.status == "ok":
            yield _browser(ws)
        yield _downloads(ws)
        yield from _providers(ws, options)
        if sandbox.status == "ok":
            yield from _project(ws, run, folder)
        elif run:
            yield Check(Message("doctor-run.project"), "skipped", Message("doctor-run.no-sandbox"))


def _tried(name: Message, check: Callable[[], Text | Check]) -> Check:
    try:
        result = check()
    except UserError as error:
        return Check(name, "failed", *cause_and_remedy(error.text))
    except OSError as error:
        return Check(name, "failed", f"{error.filename}: {error.strerror}", Message("doctor.remedy-path"))
    return result if isinstance(result, Check) else Check(name, "ok", result)


def _git(cwd: Path) -> str:
    version = Git(cwd).line("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise UserError(
            problem(
                Message("doctor.git-too-old", version=version),
                Message("doctor.remedy-git", version=".".join(map(str, _OLDEST_GIT))),
            )
        )
    return version


def _settings() -> Text | Check:
    if providers := load_settings().providers:
        return Message("doctor.settings-found", file=folders.settings_file(), n=len(providers))
    return Check(Message("doctor.settings"), "warning", Message("doctor.no-provider"), Message("doctor.remedy-init"))


def _store() -> str:
    with closing(Database(folders.state_folder() / "rebut.db")) as db:
        if (found := db.value("PRAGMA quick_check(1)")) != "ok":
            raise UserError(
                problem(Message("doctor.store-damaged", path=db.path, found=found), Message("store.restore"))
            )
        return str(db.path)


def _roles() -> Message:
    roster = load_roster()
    return Message("doctor.roles-found", n=len(roster.ids), own=len(roster.own))


def _policy(ws: Workspace) -> Message:
    policy = read_policy(ws.repo, ws.repo.tree_of(ws.repo.head if ws.repo.in_git else None))
    return (
        Message("doctor.default-policy") if policy == Policy() else Message("doctor.committed-policy", file=POLICY_FILE)
    )


def _sandbox(ws: Workspace, run: Asked | None) -> Text | Check:
    runner = runner_for(ws, Policy(), run.options if run else RunOptions(), recorded=False)
    if runner.unavailable:
        cause, remedy = cause_and_remedy(runner.unavailable)
        detail = Message("doctor.cannot-run", cause=cause)
        return Check(Message("doctor.sandbox"), "failed" if run else "warning", detail, remedy)
    return runner.isolation.name


def _browser(ws: Workspace) -> Check:
    machine = runner_for(ws, Policy(), RunOptions(), recorded=False).machine
    if why := why_no_browser(machine):
        return Check(Message("drive.browser"), "skipped", *cause_and_remedy(why))
    return Check(Message("drive.browser"), "ok", str(find_chromium(machine)))


def _downloads(ws: Workspace) -> Check:
    is_allowed = DOWNLOADS in ws.consents.given()
    detail = Message("doctor.downloads-allowed") if is_allowed else Message("doctor.no-downloads")
    return Check(Message("doctor.downloads"), "ok", detail)


def _project(ws: Workspace, run: Asked | None, folder: str) -> Iterator[Check]:
    name = Message("doctor-run.project")
    try:
        if run:
            yield from try_project(ws, run, folder)
        elif ws.repo.in_git:
            runner = runner_for(ws, Policy(), RunOptions(), recorded=False)
            yield from known_faults(runner.side(runner.environments.trees.head), folder)
            yield Check(name, "skipped", Message("doctor-run.not-run"), Message("doctor-run.try-run"))
    except UserError as error:
        yield Check(name, "failed", *cause_and_remedy(error.text))


def _providers(ws: Workspace, options: ModelOptions) -> Iterator[Check]:
    names = dict.fromkeys(options.reviewers or ws.settings.providers)
    providers = [provider for provider in map(ws.settings.provider, names) if provider.kind != HOST]
    if allowed := [ws.settings.provider(name) for name in options.allow]:
        ws.require_person(Message("asking.allow-provider"))
    if providers:
        yield _consent(Permit(ws.consents, "review", options.task, options.conversation), providers)
    with Permit(ws.consents, PURPOSE, options.task, options.conversation).for_this_run(allowed) as permit:
        for provider in providers:
            name = Message("doctor.provider", name=provider.name)
            if not permit.allows(provider):
                remedy = Message("doctor.remedy-allow", name=provider.name)
                status: Literal["failed", "skipped"] = "failed" if options.reviewers else "skipped"
                yield Check(name, status, Message("doctor.not-allowed"), remedy)
                continue
            outcome, detail = try_provider(ws, permit, provider)
            cause, own_remedy = cause_and_remedy(detail)
            if outcome == "ok":
                yield Check(name, "ok", detail)
            elif outcome in ("error", "connection", "timeout") and own_remedy:
                yield Check(name, "failed", cause, own_remedy)
            else:
                yield Check(name, "failed", labelled(OUTCOMES[outcome], detail), remedy_for(provider, outcome))


def _consent(permit: Permit, providers: list[Provider]) -> Check:
    allowed = [provider.name for provider in providers if permit.allows(provider)]
    if allowed:
        return Check(Message("doctor.consent"), "ok", Message("doctor.may-review", names=allowed))
    name = providers[0].name
    detail = Message("doctor.none-may-review", name=name, why=permit.why_not(providers[0]))
    return Check(Message("doctor.consent"), "warning", detail, permit.remedy(providers[0]))
