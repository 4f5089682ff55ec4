"""Which provider takes each role."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rebut.config.provider import Provider
from rebut.config.settings import Settings
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.llm.channels.registry import tool_route
from rebut.llm.consent import Permit
from rebut.llm.options import ModelOptions
from rebut.llm.request import FOLDER_TOOLS
from rebut.messages import Message
from rebut.roles.role import Role

_LOCAL_QUALITY = 1


class Reviewer(NamedTuple):
    """A provider in a role."""

    provider: Provider
    role: Role
    side: str = ""
    """In a double-blind review, the provider that the user named for this side. No side is shown the other's."""
    judges: tuple[str, ...] = ()
    """For a verifier: the providers whose findings it rules on."""

    @property
    def restricted(self) -> Provider:
        """Its provider, with only the access that the role allows too."""
        # A program that cannot be given rebut's tools has the copies of the trees, or nothing.
        needs = () if tool_route(self.provider) else FOLDER_TOOLS
        has_tools = self.role.may_use(*needs) and self.role.tools != []
        return self.provider if has_tools else replace(self.provider, access="packet")

    @property
    def reads_files(self) -> bool:
        """If not, its request has to hold the code that it needs."""
        return self.restricted.access != "packet" and self.role.may_use("read")

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.role.id}"


def reviewers_for(settings: Settings, permit: Permit, options: ModelOptions, role: Role) -> list[Reviewer]:
    """One for each reviewer that was named. Otherwise the first provider for the role, preferring an allowed one."""
    if named := list(dict.fromkeys(options.reviewers)):
        return [Reviewer(_serving(settings.provider(name), role), role, name if named[1:] else "") for name in named]
    chosen = [*options.allow, *filter(None, [settings.tiers.get(role.tier), settings.reviewer])]
    able = [provider for provider in map(settings.provider, [*chosen, *settings.providers]) if provider.serves(role.id)]
    if able and able[0].name in chosen:
        # If the user's choice lacks consent, its replacement must meet the rules for a fallback.
        first = able[0]
        able = [first, *(p for p in able if settings.fallback and p.candidate.is_no_weaker_than(first.candidate))]
    return [Reviewer(provider, role) for provider in sorted(able, key=lambda provider: not permit.allows(provider))[:1]]


def verifier_for(
    settings: Settings, permit: Permit, options: ModelOptions, role: Role, reviewers: Sequence[Provider]
) -> Provider | None:
    """Another allowed provider that is no weaker, else the reviewer's own. `host` only where it was named."""
    if not options.verify:
        return None
    if options.verifier:
        return _serving(settings.provider(options.verifier), role)
    others = [p for p in settings.providers.values() if p not in reviewers and permit.allows(p)] if reviewers else []
    asked = settings.tiers.get(role.tier)
    fit = [
        p
        for p in others
        if all(_may_overrule(p, reviewer) for reviewer in reviewers) and not p.is_model(options.author)
    ]
    others = [p for p in others if p.name == asked or p in fit]
    others.sort(key=lambda provider: provider.name != asked)
    own = sorted(reviewers, key=lambda provider: (provider.is_model(options.author), provider.kind == HOST))
    return next((provider for provider in (*others, *own) if provider.serves(role.id)), None)


def _may_overrule(verifier: Provider, reviewer: Provider) -> bool:
    """A ranked reviewer needs a verifier that is ranked no lower. An unranked one takes any but a local model."""
    if reviewer.quality is not None:
        return verifier.candidate.is_no_weaker_than(reviewer.candidate)
    return _is_local(reviewer) or not _is_local(verifier)


def _is_local(provider: Provider) -> bool:
    if provider.quality is not None:
        return provider.quality <= _LOCAL_QUALITY
    return provider.kind == "ollama" or provider.preset in ("llama-cpp", "lm-studio", "vllm")


def _serving(provider: Provider, role: Role) -> Provider:
    if not provider.serves(role.id):
        raise UserError(Message("asking.role-not-served", provider=provider.name, role=role.id))
    return provider
