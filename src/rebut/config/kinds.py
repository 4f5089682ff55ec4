"""The registry of provider kinds. A new kind is a module in `rebut.llm.channels` and a line here."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class Kind(NamedTuple):
    module: str
    """Its channel, below `rebut.llm.channels`. One in `programs` is started with `command`; the others are APIs."""
    account_variables: tuple[str, ...] = ()
    """For an agent CLI, those that decide which account it uses and where it sends."""
    key_variables: tuple[str, ...] = ()
    """For an agent CLI, those in which it looks for a key. It is given a key of the settings in the first."""

    @property
    def is_program(self) -> bool:
        return self.module.startswith("programs.")


KINDS = {
    "openai": Kind("openai"),
    "responses": Kind("responses"),
    "anthropic": Kind("anthropic"),
    "gemini": Kind("gemini"),
    "ollama": Kind("ollama"),
    "codex-cli": Kind("programs.codex", ("CODEX_HOME", "OPENAI_BASE_URL"), ("CODEX_API_KEY",)),
    "claude-cli": Kind(
        "programs.claude",
        ("CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
    ),
    "gemini-cli": Kind(
        "programs.gemini", ("GEMINI_CLI_HOME", "GOOGLE_GEMINI_BASE_URL"), ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
    "mcp": Kind("programs.mcp_tool"),
    "command": Kind("programs.command"),
    "host": Kind("programs.command"),
}

if TYPE_CHECKING:
    KindName = str
else:
    # The settings are checked against this.
    KindName = Literal[tuple(KINDS)]
