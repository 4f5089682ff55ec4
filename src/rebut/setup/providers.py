"""Whether each provider is allowed and usable, found without calling it."""

import os
import shutil
from typing import NamedTuple

from rebut.config.provider import Provider
from rebut.llm.consent import Permit
from rebut.messages import Message
from rebut.project.workspace import Workspace


class Standing(NamedTuple):
    provider: Provider
    allowed: bool
    """To review this project, whatever the task."""
    moved: bool
    """It was allowed when it had another destination."""
    lacks: Message | None


def standings(ws: Workspace) -> list[Standing]:
    permit = Permit(ws.consents)
    return [
        Standing(
            provider,
            permit.allows(provider),
            any(given.destination != provider.destination for given in ws.consents.given(name)),
            _lacks(provider),
        )
        for name, provider in ws.settings.providers.items()
    ]


def _lacks(provider: Provider) -> Message | None:
    if provider.key_variables and not any(os.environ.get(name, "").strip() for name in provider.key_variables):
        return Message("permit.no-key", name=provider.api_key_env)
    if variable := provider.empty_header_variable:
        return Message("permit.no-header", name=variable)
    if (command := provider.command or provider.api_key_command) and not shutil.which(command[0]):
        return Message("permit.no-program", command=command[0])
    return None
