"""The sandbox for this project, as the user's options describe it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rebut.config.policy import Policy
from rebut.core.errors import UserError
from rebut.git.target import Target
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace

if TYPE_CHECKING:
    from rebut.sandbox.runner import Runner


@dataclass(frozen=True)
class RunOptions:
    python: str | None = None
    mounts: list[str] = field(default_factory=list)
    no_sandbox: bool = False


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
    if target:
        trees = Trees(target.shared, target.base, target.head)
    else:
        trees = Trees(*[ws.repo.tree_of(ws.repo.head if ws.repo.in_git else None)] * 3)
    mounts = mounted(machine, options.mounts)
    return Runner(ws, policy, trees, machine, mounts, recorded=recorded, sandboxed=not options.no_sandbox, tell=tell)
