"""Roles and providers."""

from collections.abc import Callable
from typing import Any

from rebut.core.errors import UserError, explained
from rebut.messages import Message, sentences
from rebut.roles.role import JOINABLE, Role, role_source, when_asked
from rebut.setup import consent, providers
from rebut.store.consents import DOWNLOADS
from rebut.web.context import Notice, PageRequest, View


def roles(request: PageRequest) -> View:
    """Damaged settings or a damaged role hide nothing else: consent can always be taken back."""
    ws = request.ws
    given = ws.consents.given()
    values: dict[str, Any] = {"consents": [one for one in given if one != DOWNLOADS], "downloads": DOWNLOADS in given}
    values |= {"today": ws.calls.today(), "troubles": {}, "when_asked": when_asked, "profiles": JOINABLE}
    parts: dict[str, Callable[[], object]] = {
        "providers": lambda: providers.standings(ws),
        "settings": lambda: ws.settings,
        "roster": lambda: ws.roster,
    }
    for name, load in parts.items():
        try:
            values[name] = load()
        except (UserError, OSError) as error:
            values[name], values["troubles"][name] = None, explained(error)
    return View("roles.html", values)


def save(request: PageRequest) -> Notice:
    edited, version, source = map(request.text, ("edited", "version", "source"))
    return _saved(request.ws.roster.edit(edited, version, source, Message("page-roles.this-role")))


def create(request: PageRequest) -> Notice:
    name, title, text = (request.text(field).strip() for field in ("role", "title", "text"))
    if not text:
        raise UserError(Message("page-roles.needs-text"))
    paths = [line.strip() for line in request.text("paths").split("\n") if line.strip()]
    source = role_source(name, title or name, text, request.fields.getlist("profile"), paths)
    return _saved(request.ws.roster.create(source, Message("page-roles.this-role")))


def _saved(role: Role) -> Notice:
    return Notice(sentences([Message("page-roles.saved", id=role.id), when_asked(role)]))


def remove(request: PageRequest) -> Notice:
    request.ws.roster.remove(request.text("id"))
    return Notice(Message("page-roles.removed", id=request.text("id")))


def allow(request: PageRequest) -> Notice:
    names = [consent.allow(request.ws, name, "review", "", "").name for name in consented(request)]
    return Notice(Message("page-roles.now-allowed", names=names))


def revoke(request: PageRequest) -> Notice:
    everything, downloads = bool(request.text("all")), bool(request.text("downloads"))
    revoked = consent.revoke(request.ws, request.text("name"), None, everything=everything, downloads=downloads)
    return Notice(Message("cli.revoked", n=revoked))


def consented(request: PageRequest) -> list[str]:
    """The providers that a form allows. It names the destinations that the person was shown."""
    shown = {identity.partition(":")[0]: identity for identity in request.fields.getlist("allow")}
    for name, identity in shown.items():
        if request.ws.settings.provider(name).identity != identity:
            raise UserError(Message("page-roles.destination-changed", name=name))
    return list(shown)
