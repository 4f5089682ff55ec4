"""The user's `config.toml`: the only place that names providers."""

from dataclasses import field, replace
from pathlib import Path
from typing import Any

from rebut.config import presets
from rebut.config.address import password_in
from rebut.config.forges import Site, site_fault
from rebut.config.provider import Provider, completed, provider_fault
from rebut.config.toml import parse
from rebut.core.errors import UserError, problem
from rebut.core.finding import HOST
from rebut.core.plain import MisfitError
from rebut.core.record import dataclass
from rebut.messages import Locale, Message

CORRECT_FILE = Message("settings.correct-file")


@dataclass(frozen=True)
class Updates:
    keys: list[str] = field(default_factory=list)
    source: str | None = None


@dataclass(frozen=True)
class Caps:
    attempts: int | None = None
    tokens: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name, cap in vars(self).items():
            if cap is not None and not cap >= 0:
                raise MisfitError(Message("settings.negative-cap", name=name))


@dataclass(frozen=True)
class Limits:
    run: Caps = field(default_factory=Caps)
    day: Caps = field(default_factory=Caps)


@dataclass(frozen=True)
class Project:
    mounts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Settings:
    unattended: bool = False
    reviewer: str | None = None
    author: str | None = None
    """The model, or the provider, that writes the user's code."""
    fallback: bool = True
    limits: Limits = field(default_factory=Limits)
    lang: Locale | None = None
    tiers: dict[str, str] = field(default_factory=dict)
    """The provider that the roles of each tier prefer."""
    providers: dict[str, Provider] = field(default_factory=dict)
    forges: dict[str, Site] = field(default_factory=dict)
    update: Updates = field(default_factory=Updates)
    mounts: list[str] = field(default_factory=list)
    """What runs may read, in every project."""
    projects: dict[str, Project] = field(default_factory=dict)
    """By the folder of each."""
    chromium: str | None = None
    """The program that scripts drive, in place of the one that rebut finds."""

    def __post_init__(self) -> None:
        # A relative path would lead into whichever repository is reviewed.
        own = (name for one in self.projects.values() for name in one.mounts)
        for path in (*self.mounts, *self.projects, *own, *filter(None, [self.chromium])):
            if "\0" in path or not (path.startswith("~/") or Path(path).is_absolute()):
                raise MisfitError(Message("settings.relative-path", path=repr(path)))

    @property
    def key_variables(self) -> frozenset[str]:
        """Those of the providers and forges that it names."""
        owners: list[Provider | Site] = [*self.providers.values(), *self.forges.values()]
        headers = [name for provider in self.providers.values() for name in provider.header_envs.values()]
        return frozenset(name for owner in owners for name in owner.key_variables).union(headers)

    @property
    def secrets(self) -> list[str]:
        """What is masked beside the values of `key_variables`."""
        passwords = [value for site in self.forges.values() for value in password_in(site.proxy)]
        return [*(value for provider in self.providers.values() for value in provider.secrets), *passwords]

    def provider(self, name: str) -> Provider:
        if name == HOST:
            return Provider("host", name=HOST)
        if name not in self.providers:
            known = ", ".join([*self.providers, HOST])
            raise UserError(Message("settings.unknown-provider", name=name, known=known))
        return self.providers[name]


def parse_settings(text: str, path: str) -> Settings:
    settings = parse(Settings, text, path, CORRECT_FILE, _with_presets)
    for name, provider in settings.providers.items():
        if fault := provider_fault(name, provider):
            cause = Message("settings.provider-fault", path=path, name=name, fault=fault)
            raise UserError(problem(cause, CORRECT_FILE))
    for name, site in settings.forges.items():
        if fault := site_fault(site):
            raise UserError(problem(Message("settings.forge-fault", path=path, name=name, fault=fault), CORRECT_FILE))
    chosen = {"reviewer": settings.reviewer} | {f"tiers.{tier}": name for tier, name in settings.tiers.items()}
    for key, value in chosen.items():
        if value is not None and value not in (*settings.providers, HOST):
            raise UserError(problem(Message("settings.not-a-provider", path=path, key=key, name=value), CORRECT_FILE))
    return replace(settings, providers={name: completed(name, p) for name, p in settings.providers.items()})


def _with_presets(data: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(tables := data.get("providers"), dict):
        return data
    return data | {"providers": {name: presets.filled(name, table) for name, table in tables.items()}}
