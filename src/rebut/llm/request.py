"""One immutable request, its reply, and the ways in which an attempt fails."""

from collections.abc import Callable, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, Literal, Protocol

from rebut.config.provider import Provider
from rebut.core.plain import digest, plain
from rebut.core.record import dataclass
from rebut.core.run import Picture
from rebut.messages import Text

MAX_REPLY_CHARS = 4_000_000
FOLDER_TOOLS = ("read", "grep", "list")
"""What a program can do with the copies of the trees. Without leave for all of it, it is given no copies."""

FailureKind = Literal[
    "not_allowed",
    "cut_off",
    "too_long",
    "quota",
    "rate_limit",
    "overload",
    "connection",
    "timeout",
    "auth",
    "unknown_model",
    "refusal",
    "missing_program",
    "tool_protocol",
    "error",
    "cap",
]


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    reasoning: str = ""
    native: list[dict[str, Any]] = field(default_factory=list, kw_only=True)
    """The turn in the service's own form, signed thoughts included, to go back with the tools' results."""
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class Turn:
    reply: Reply
    results: list[str]

    @property
    def answered_calls(self) -> list[tuple[ToolCall, str]]:
        return list(zip(self.reply.tool_calls, self.results, strict=True))


@dataclass(frozen=True)
class Request:
    stage: str
    role: str
    system: str
    prompt: str
    schema: dict[str, Any] | None
    base: str
    head: str
    findings: list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    turns: tuple[Turn, ...] = ()
    own: str = ""
    """The end of the prompt, which only this role gets."""
    pictures: tuple[Picture, ...] = ()
    """Those of its own evidence and runs. A repository or a script can mention any other, and that is only text."""
    allowed: Sequence[str] | None = None
    """The tools that its role lists, if it does."""

    def allows(self, *tools: str) -> bool:
        return self.allowed is None or set(tools) <= set(self.allowed)

    @property
    def mentioned(self) -> list[Picture]:
        texts = [self.prompt, *(result for turn in self.turns for result in turn.results)]
        return [picture for picture in self.pictures if any(picture.id in text for text in texts)]

    @property
    def shared(self) -> str:
        return self.prompt.removesuffix(self.own)

    def id_for(self, provider: Provider) -> str:
        turns = [
            (turn.reply.text, [plain(call) for call in turn.reply.tool_calls], turn.results) for turn in self.turns
        ]
        asked = self.document(), self.tools, turns, provider.name, provider.destination, self.base, self.head
        return digest(*asked, *sorted({picture.id for picture in self.mentioned if provider.sees}))

    def document(self) -> dict[str, Any]:
        """What `command` and `host` reviewers read."""
        fields = ("stage", "role", "system", "prompt", "schema", *(["findings"] if self.findings is not None else []))
        return {name: getattr(self, name) for name in fields}


class Listener(Protocol):
    """Follows one question's prose while it arrives."""

    def hear(self, text: str) -> None:
        """All that the attempt has sent so far, unmasked but for the user's keys. Each attempt begins with none."""

    def end(self, answer: str | None) -> None:
        """None if no answer came whole."""


@dataclass(frozen=True)
class Envelope:
    """A request on its way. Nothing here but the request and the provider is part of its id."""

    id: str
    request: Request
    provider: Provider
    folders: dict[str, str]
    """`base_dir`, `head_dir` and `pictures_dir`, for a provider that reads files itself."""
    settings_folder: Path
    hidden_variables: frozenset[str] = frozenset()
    constrained: bool = True
    """False once the provider has refused a schema."""
    refused: frozenset[str] = frozenset()
    """The forms that the provider has refused, as `channels/failures.toml` names them. Its channel uses another."""
    key: str = field(default="", repr=False)
    """The key to send, or nothing. A channel never looks one up itself."""
    max_output_tokens: int | None = None
    """The provider's limit, or a larger one after a reply ran into it."""
    pictures: dict[str, Path] = field(default_factory=dict)
    """By id, the files of those that the model is shown."""
    tools_file: Path | None = None
    """For a program that is given rebut's tools: the file that binds them to this request."""
    tool_seconds: Callable[[], float] = lambda: 0.0
    """How long it has waited for them so far, which does not count against its time limit."""
    hear: Callable[[str], None] | None = None
    """A channel that streams gives it the reply's text so far, whenever more has come."""

    @property
    def schema(self) -> dict[str, Any] | None:
        """What the provider is asked to constrain its reply to."""
        return self.request.schema if self.provider.structured_output and self.constrained else None


class Failure(Exception):
    """`wait` is in seconds and `reset` in the service's own words. `length` means cut off by the output limit.

    `forms` are those of a request that the service's words could be about.
    """

    def __init__(
        self,
        kind: FailureKind,
        detail: Text,
        reply: Reply | None = None,
        wait: float | None = None,
        *,
        reset: str = "",
        length: bool = False,
        forms: Sequence[str] = (),
    ) -> None:
        super().__init__(detail)
        self.kind, self.detail, self.reply, self.wait = kind, detail, reply, wait
        self.reset, self.length, self.forms = reset, length, forms


class PicturesRefused(Failure):
    """The request may succeed without its pictures."""


class SchemaRefused(Failure):
    """The server cannot constrain a reply to a schema; the prompt describes the format as well."""
