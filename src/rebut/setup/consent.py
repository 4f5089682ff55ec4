"""Give and take back consent."""

from rebut.config.provider import Provider
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.llm.consent import Permit
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.store.consents import DOWNLOADS


def allow(ws: Workspace, name: str, purpose: str, task: str, conversation: str) -> Provider:
    provider = ws.settings.provider(name)
    if provider.kind == HOST:
        raise UserError(Message("permit.host-needs-none"))
    ws.require_person(Message("asking.allow-provider"))
    Permit(ws.consents, purpose, task, conversation).grant(provider)
    return provider


def allow_downloads(ws: Workspace) -> None:
    ws.require_person(Message("permit.allow-downloads"))
    ws.consents.grant(DOWNLOADS)


def revoke(ws: Workspace, name: str | None, task: str | None, *, everything: bool, downloads: bool = False) -> int:
    """It reads no settings and asks for no person: taking consent back must always work."""
    if bool(name or task) + everything + downloads != 1:
        raise UserError(Message("permit.revoke-what"))
    if downloads:
        return ws.consents.revoke(purpose=DOWNLOADS.purpose)
    equal = {column: value for column, value in (("provider", name), ("task", task)) if value}
    return ws.consents.revoke(everywhere=everything, **equal)
