"""The pieces that a coding agent gets."""

import json
import os
import sys
from importlib import resources
from pathlib import Path

from rebut.config.forges import KNOWN
from rebut.config.kinds import KINDS
from rebut.config.pieces import Piece
from rebut.config.settings import Settings
from rebut.core.network import CERTIFICATE_VARIABLES, PROXY_VARIABLES
from rebut.messages import Message
from rebut.setup.agents import AGENTS
from rebut.setup.hooks.command import hook_command

_SKILL = "skills/rebut/SKILL.md"
_FOLDERS = ("REBUT_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
# Where `gcloud` and `az` find their logins.
_LOGINS = ("CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CONFIG_DIR")


def launcher(*, shared: bool) -> list[str]:
    """A file that others use cannot name this machine's Python. -P keeps a project's modules from standing in."""
    return ["rebut"] if shared else [sys.executable, "-P", "-m", "rebut"]


def agent_pieces(name: str, root: Path | None, settings: Settings, *, hook: bool) -> list[Piece]:
    """For the project at `root`, or else for the user."""
    agent, folder, command = AGENTS[name], _folder(name, root), launcher(shared=bool(root))
    skills = (root or Path.home()) / ".agents" if name == "codex" else folder
    skill = (resources.files("rebut") / "skill/SKILL.md").read_text(encoding="utf-8")
    pieces = [
        Piece(Message("install.skill"), str(skills / _SKILL), "file", skill),
        _server(name, root, command, settings),
    ]
    handler = {"type": "command", "command": hook_command(name, command), "timeout": agent.hook_timeout}
    for event in (agent.turn_begins, agent.turn_ends) if hook else ():
        piece = Piece(
            Message("install.agent-hook", event=event), str(folder / agent.hooks_file), "json", {"hooks": [handler]}
        )
        piece.keys, piece.mark = ["hooks", event], f"rebut hook {name}"
        piece.form = "jsonc" if name == "gemini" else "json"
        pieces.append(piece)
    return pieces


def _folder(name: str, root: Path | None) -> Path:
    if root:
        return root / f".{name}"
    if name == "gemini":
        return (_named("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    return _named("CLAUDE_CONFIG_DIR" if name == "claude" else "CODEX_HOME") or Path.home() / f".{name}"


def _named(variable: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(variable)) else None


def _server(name: str, root: Path | None, command: list[str], settings: Settings) -> Piece:
    """Unless the entry names them, Gemini CLI keeps keys from a server, and Codex nearly every variable."""
    kinds = [KINDS[provider.kind] for provider in settings.providers.values()]
    tokens = [variable for site in KNOWN for variable in site.key_variables]
    secret = sorted(settings.key_variables.union(tokens, *(kind.key_variables for kind in kinds)))
    what, keys = Message("install.mcp-entry"), ["mcpServers", "rebut"]
    entry: dict[str, object] = {"command": command[0], "args": [*command[1:], "mcp"]}
    if name == "codex":
        # Consent binds to these, so without them one that was given at a terminal would not hold here.
        accounts = sorted({variable for kind in kinds for variable in kind.account_variables})
        logins = _LOGINS if any(provider.api_key_command for provider in settings.providers.values()) else ()
        entry["env_vars"] = [*_FOLDERS, *PROXY_VARIABLES, *CERTIFICATE_VARIABLES, *accounts, *logins, *secret]
        rows = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items())
        path = _folder(name, root) / "config.toml"
        return Piece(what, str(path), "toml", f"[mcp_servers.rebut]\n{rows}", ["mcp_servers", "rebut"])
    if name == "gemini":
        entry["env"] = {variable: f"${variable}" for variable in secret}
        return Piece(what, str(_folder(name, root) / "settings.json"), "jsonc", entry, keys)
    path = root / ".mcp.json" if root else (_named("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    return Piece(what, str(path), "json", {"type": "stdio", **entry}, keys)
