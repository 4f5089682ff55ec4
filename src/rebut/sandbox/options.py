"""The sandbox for this project, as the user's options describe it."""

import os
import sys
from collections.abc import Callable
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rebut.config.policy import POLICY_FILE, Policy
from rebut.config.toml import parse
from rebut.core.errors import UserError, problem
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.git.target import Target, read_policy
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace, read_text
from rebut.store import folders

if TYPE_CHECKING:
    from rebut.languages.machine import Machine
    from rebut.sandbox.runner import Runner

_CORRECT_FILE = Message("settings.correct-file")


@dataclass(frozen=True)
class RunOptions:
    python: str | None = None
    mounts: list[str] = field(default_factory=list)
    no_sandbox: bool = False
    required: bool = True
    """False where it is only the default: a project that cannot run even on the base is then reviewed by reading."""


def chosen(asked: bool | None, given: RunOptions, *, is_own: bool) -> RunOptions | None:
    """`asked` is what the user said. Unasked, only their own code runs: a patch may be a stranger's."""
    if asked is not None:
        return given if asked else None
    return replace(given, required=False) if is_own and not os.environ.get("REBUT_NO_RUN") else None


def runner_for(
    ws: Workspace,
    policy: Policy,
    options: RunOptions,
    target: Target | None = None,
    *,
    recorded: bool = True,
    tell: Callable[[Text], None] = lambda text: None,
) -> "Runner":
    """With no target, the last commit is the base and the head."""
    from rebut.languages.machine import Machine
    from rebut.languages.python.environment import named_interpreter
    from rebut.sandbox.environment import Trees, mounted
    from rebut.sandbox.runner import Runner

    if options.no_sandbox:
        if sys.platform == "win32":
            raise UserError(Message("sandbox.never-on-windows"))
        ws.require_person(Message("sandbox.run-unsandboxed"))
    machine = Machine(ws.repo)
    machine.python = named_interpreter(machine, options.python) if options.python else None
    machine.chromium = Path(ws.settings.chromium).expanduser() if ws.settings.chromium else None
    if target:
        trees = Trees(target.shared, target.base, target.head)
    else:
        trees = Trees(*[ws.repo.tree_of(ws.repo.head if ws.repo.in_git else None)] * 3)
    mounts = mounted(machine, [*_saved_mounts(ws, machine), *options.mounts])
    return Runner(ws, policy, trees, machine, mounts, recorded=recorded, sandboxed=not options.no_sandbox, tell=tell)


def policy_to_try(ws: Workspace, shared: str) -> tuple[Policy, Text | None]:
    """The base's policy with the work tree's `[run]`, and a sentence if that differs.

    Never for a review or a model: a change could choose its own test command, and `carry` excluded files in.
    """
    policy, file = read_policy(ws.repo, shared), ws.repo.root / POLICY_FILE
    text = read_text(file) if file.is_file() and not file.is_symlink() else ""
    own = parse(Policy, text, POLICY_FILE, _CORRECT_FILE).run
    keys = [f"`{key}`" for key, value in vars(own).items() if value != getattr(policy.run, key)]
    return replace(policy, run=own), Message("settings.trying-run", keys=keys) if keys else None


def project_names(ws: Workspace) -> list[str]:
    """Those in the settings' `projects` that mean this one. A linked work tree goes by its main one's too."""
    named = {name: Path(name).expanduser().resolve() for name in ws.settings.projects}
    root = ws.repo.root.resolve()
    return [name for name, path in named.items() if path == root or digest(str(path / ".git")) == ws.repo.key]


def _saved_mounts(ws: Workspace, machine: "Machine") -> list[str]:
    settings, file = ws.settings, folders.settings_file()
    names = [*settings.mounts, *(name for project in project_names(ws) for name in settings.projects[project].mounts)]
    for name in names:
        if not machine.absolute(name).exists():
            raise UserError(problem(Message("settings.no-mount", file=file, name=name), _CORRECT_FILE))
        if machine.is_private(machine.absolute(name)):
            raise UserError(problem(Message("settings.mount-too-wide", file=file, name=name), _CORRECT_FILE))
    return names
