"""A provider in the user's settings, and what can be wrong with its table."""

import json
import os
import re
from dataclasses import field, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote_plus, urlsplit

from rebut.config import presets
from rebut.config.address import password_in, ranges_fault, url_fault
from rebut.config.headers import from_variable, header_fault, with_tokens
from rebut.config.kinds import KINDS, KindName
from rebut.core.finding import AUTHOR, HOST, IMPORT, PERSON, PROBE
from rebut.core.network import Scope
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.core.routing import Candidate
from rebut.messages import Message

SMALLEST_PROMPT = 8_000
_AGENT_CLIS = {name: kind.account_variables for name, kind in KINDS.items() if kind.account_variables}
# By host, as vLLM, llama.cpp and gateways speak these protocols too.
_SCHEMA_WITH_TOOLS = ("api.openai.com", "api.anthropic.com")
_CONNECTING = ("headers", "header_envs", "query", "key_header", "api_key_command", "allow_ranges")
_SECRET_PARAMETER = r"(?i)key|token|secret|pass|auth|code|sig"


@dataclass(frozen=True)
class Provider:
    kind: KindName
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    spare_key_envs: list[str] = field(default_factory=list)
    network: Scope = "public"
    proxy: str | None = None
    command: list[str] = field(default_factory=list)
    codex_home: str | None = None
    tool: str | None = None
    prompt_argument: str = "prompt"
    arguments: dict[str, Any] = field(default_factory=dict)
    access: Literal["tools", "packet"] = "tools"
    roles: list[str] | None = None
    max_prompt_chars: int = 300_000
    max_output_tokens: int | None = None
    structured_output: bool = True
    schema_with_tools: bool | None = None
    vision: bool | None = None
    preset: str | None = None
    endpoint: Literal["general", "coding", "custom"] = "general"
    region: Literal["global", "china"] = "global"
    temperature: float | None = None
    thinking: bool | None = None
    effort: str | None = None
    context_tokens: int | None = None
    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    extra_body: dict[str, Any] = field(default_factory=dict)
    timeout: float = 600
    quality: int | None = None
    billing_group: str | None = None
    input_price: float | None = None
    output_price: float | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    header_envs: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict, repr=False)
    key_header: str | None = None
    api_key_command: list[str] = field(default_factory=list)
    allow_ranges: list[str] = field(default_factory=list)
    max_concurrent: int | None = None
    name: str = ""

    @property
    def destination(self) -> str:
        """Consent and stored replies bind to this."""
        program = self.command, self.account, self.tool, self.prompt_argument, self.arguments
        # Only where they are set, so that a consent which is older than one of these keys holds.
        more = [(key, value) for key in _CONNECTING if (value := getattr(self, key))]
        return digest(self.kind, self.base_url, self.model, self.network, self.proxy, self.extra_body, *program, *more)

    @property
    def account(self) -> dict[str, str]:
        found = {name: os.environ.get(name, "") for name in _AGENT_CLIS.get(self.kind, ())}
        if home := self.codex_home or found.get("CODEX_HOME"):
            # However it is spelt, the usual folder is the usual account.
            folder = Path(os.path.expanduser(home))  # noqa: PTH111 (pathlib raises for an unknown user)
            found["CODEX_HOME"] = "" if folder == Path.home() / ".codex" else str(folder)
        return found

    @property
    def where(self) -> Message:
        if self.kind == HOST:
            return Message("settings.where-host")
        if self.command:
            given = [self.tool, self.model, self.account.get("CODEX_HOME")]
            program = Message("settings.program", command=" ".join(self.command))
            return Message("settings.where-program", parts=[program, *filter(None, given)])
        where = Message("settings.where-api", model=self.model, address=self.base_url)
        if self.proxy:
            where = Message("settings.where-proxy", where=where, proxy=urlsplit(self.proxy).hostname)
        if names := [*self.headers, *self.header_envs, *(f"?{name}" for name in self.query)]:
            where = Message("settings.where-with", where=where, names=names)
        return where

    @property
    def notice(self) -> Message | None:
        coding_plan = "coding" in (self.endpoint, presets.endpoint_at(self.base_url))
        return Message("settings.coding-plan", name=self.name) if coding_plan else None

    @property
    def takes_schema_with_tools(self) -> bool:
        """On many servers a schema binds every token, so that the model cannot call a tool, and no error says so."""
        if self.schema_with_tools is not None:
            return self.schema_with_tools
        return urlsplit(self.base_url or "").hostname in _SCHEMA_WITH_TOOLS

    @property
    def sees(self) -> bool:
        """Whether it is given pictures. Most servers refuse what their model cannot see, but Ollama may drop it."""
        if KINDS[self.kind].is_program and self.access != "tools":
            return False
        return self.kind != "ollama" if self.vision is None else self.vision

    @property
    def identity(self) -> str:
        return f"{self.name}:{self.destination}"

    @property
    def key_variables(self) -> list[str]:
        return [self.api_key_env, *self.spare_key_envs] if self.api_key_env else []

    @property
    def added_headers(self) -> dict[str, str]:
        taken = {name: from_variable(variable) for name, variable in self.header_envs.items()}
        return {name: value.strip() for name, value in self.headers.items()} | taken

    @property
    def empty_header_variable(self) -> str | None:
        return next((variable for variable in self.header_envs.values() if not from_variable(variable)), None)

    @property
    def secrets(self) -> list[str]:
        """What is masked like its key."""
        given = [value for name, value in self.query.items() if re.search(_SECRET_PARAMETER, name)]
        return [*with_tokens(self.added_headers.values()), *given, *map(quote_plus, given), *password_in(self.proxy)]

    @property
    def candidate(self) -> Candidate:
        if self.base_url:
            account = urlsplit(self.base_url).netloc.lower()
        else:
            account = digest(self.kind, self.account if self.kind in _AGENT_CLIS else self.command)
        usual = self.kind if self.kind in _AGENT_CLIS else self.destination
        return Candidate(self.name, self.quality, self.billing_group, account, _bare(self.model or usual))

    def is_model(self, name: str | None) -> bool:
        """`name` is a provider's or a model's."""
        return bool(name and (name == self.name or _bare(name) == self.candidate.model))

    def cost(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        if input_tokens is None or output_tokens is None or self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1_000_000

    def serves(self, role: str) -> bool:
        return self.roles is None or role in self.roles


def _bare(model: str) -> str:
    """Gateways put the maker's name before a model's."""
    return model.rpartition("/")[2].lower()


def completed(name: str, provider: Provider) -> Provider:
    usual = [provider.kind.removesuffix("-cli")] if provider.kind in _AGENT_CLIS else []
    return replace(provider, name=name, command=provider.command or usual)


def _program_fault(provider: Provider) -> Message | None:
    if provider.base_url or provider.proxy:
        return Message("settings.program-has-address")
    if stray := next((key for key in _CONNECTING if getattr(provider, key)), None):
        return Message("settings.only-for-apis", key=stray)
    if provider.codex_home and provider.kind != "codex-cli":
        return Message("settings.stray-codex-home")
    if provider.kind == "mcp" and not provider.tool:
        return Message("settings.needs-tool")
    if not all(isinstance(value, str | int | float) for value in provider.arguments.values()):
        return Message("settings.needs-plain-arguments")
    return None if provider.command or provider.kind in _AGENT_CLIS else Message("settings.needs-command")


def provider_fault(name: str, provider: Provider) -> Message | None:
    if name in (HOST, IMPORT, PROBE, AUTHOR, PERSON) or provider.kind == HOST:
        return Message("settings.built-in")
    if not re.fullmatch(r"\w[\w.-]*", name):
        return Message("settings.needs-name")
    if provider.max_prompt_chars < SMALLEST_PROMPT or not 0 < provider.timeout < float("inf"):
        return Message("settings.needs-limits", least=SMALLEST_PROMPT)
    if provider.api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", provider.api_key_env):
        return Message("settings.needs-key-variable")
    if provider.spare_key_envs and not (provider.api_key_env and all(map(str.isidentifier, provider.spare_key_envs))):
        return Message("settings.needs-spare-variables")
    if provider.max_concurrent is not None and provider.max_concurrent < 1:
        return Message("settings.needs-concurrency")
    prices = [price for price in (provider.input_price, provider.output_price) if price is not None]
    if len(prices) == 1 or not all(0 <= price < float("inf") for price in prices):
        return Message("settings.needs-prices")
    try:
        json.dumps([provider.extra_body, provider.arguments, provider.temperature], allow_nan=False)
    except (TypeError, ValueError):
        return Message("settings.not-json")
    return (_program_fault if KINDS[provider.kind].is_program else _api_fault)(provider)


def _api_fault(provider: Provider) -> Message | None:
    if provider.command:
        return Message("settings.stray-command")
    if not provider.base_url or not provider.model:
        return Message("settings.needs-url-and-model")
    if provider.context_tokens is not None and provider.context_tokens < 1:
        return Message("settings.needs-context")
    if provider.api_key_command and provider.api_key_env:
        return Message("settings.two-key-sources")
    if provider.key_header and not (provider.api_key_command or provider.api_key_env):
        return Message("settings.stray-key-header")
    return (
        url_fault("base_url", provider.base_url)
        or (url_fault("proxy", provider.proxy) if provider.proxy else None)
        or ranges_fault(provider.allow_ranges)
        or header_fault(provider.headers, provider.header_envs, provider.key_header)
    )
