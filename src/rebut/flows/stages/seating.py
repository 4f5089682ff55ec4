"""Which provider takes each role."""

from collections.abc import Sequence
from typing import NamedTuple

from rebut.config.provider import Provider
from rebut.config.settings import Settings
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.flows.sitting import Options
from rebut.models.consent import Permit
from rebut.roles.role import Role


class Seat(NamedTuple):
    provider: Provider
    role: Role
    side: str = ""
    """In a double-blind review, the reviewer that it belongs to. No seat is shown what another side said."""

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.role.id}"


def seats_for(settings: Settings, permit: Permit, options: Options, role: Role) -> list[Seat]:
    """One for each reviewer that was named; else one for the first provider that may, or failing that could, serve."""
    if named := list(dict.fromkeys(options.reviewers)):
        return [Seat(_serving(settings.provider(name), role), role, name if named[1:] else "") for name in named]
    preferred = [*options.allow, *filter(None, [settings.tiers.get(role.tier), settings.reviewer]), *settings.providers]
    able = [provider for provider in map(settings.provider, preferred) if provider.serves(role.id)]
    return [Seat(provider, role) for provider in sorted(able, key=lambda provider: not permit.allows(provider))[:1]]


def verifier_for(
    settings: Settings, permit: Permit, options: Options, role: Role, reviewers: Sequence[Provider]
) -> Provider | None:
    """Another allowed provider that is no weaker, else the reviewer's own. `host` only where it was named."""
    if not options.verify:
        return None
    if options.verifier:
        return _serving(settings.provider(options.verifier), role)
    others = [p for p in settings.providers.values() if p not in reviewers and permit.allows(p)] if reviewers else []
    least = min((provider.candidate.quality for provider in reviewers), default=0)
    asked = settings.tiers.get(role.tier)
    author = options.author or settings.author
    others = [p for p in others if p.name == asked or (p.candidate.quality >= least and not p.is_model(author))]
    others.sort(key=lambda provider: provider.name != asked)
    own = sorted(reviewers, key=lambda provider: provider.kind == HOST)
    return next((provider for provider in (*others, *own) if provider.serves(role.id)), None)


def _serving(provider: Provider, role: Role) -> Provider:
    if not provider.serves(role.id):
        raise UserError(f"The provider '{provider.name}' does not serve the role {role.id}; add it to its `roles`.")
    return provider
