"""Find the reviewers that the user could have, without calling any, and write them into the settings."""

import json
import os
import shutil
import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

from rebut.config.policy import POLICY_FILE
from rebut.config.settings import parse_settings
from rebut.flows.workspace import Workspace, read_text
from rebut.store import folders

_HEADER = """\
# rebut's settings. Naming a provider here allows nothing: `rebut allow NAME` does, for one project.
# For CI and scripts, where nobody is at a terminal to give consent:
# unattended = true
"""
_EXAMPLE = """
# Any server that speaks OpenAI's Chat Completions:
# [providers.local]
# kind = "openai"
# base_url = "http://127.0.0.1:8080/v1"
# model = "some-model"
# network = "loopback"
"""
_POLICY = """\
# rebut's policy. It is read from the base of a change, so it takes effect once it is committed there.
exclude = []
notes = ""

[gate]
require = "quick"
fail_on = "P1"
# Ask for the full panel above this many changed source lines:
# full_above = 100
"""


@dataclass
class Found:
    name: str
    through: str
    added: bool


@dataclass
class Setup:
    settings: str
    found: list[Found]
    providers: list[str]
    policy: str | None


def init(ws: Workspace, *, policy: bool) -> Setup:
    """What the settings already hold stays as it is."""
    path, before = folders.settings_file(), ws.settings.providers
    found, tables = [], ""
    for name, preset in _presets().items():
        variable = preset.get("api_key_env")
        if os.environ.get(variable, "").strip() if variable else shutil.which(preset["command"][0]):
            found.append(Found(name, variable or f"the `{preset['command'][0]}` program", name not in before))
            rows = "".join(f"{key} = {json.dumps(value)}\n" for key, value in preset.items())
            tables += f"\n[providers.{name}]\n{rows}" if name not in before else ""
    old = read_text(path) if path.exists() else None
    text = _HEADER + (tables or _EXAMPLE) if old is None else old.rstrip("\n") + "\n" + tables
    providers = list(parse_settings(text, str(path)).providers)
    if old is None or tables:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.resolve().with_suffix(".draft")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path.resolve())
    return Setup(str(path), found, providers, _write_policy(ws) if policy else None)


def _write_policy(ws: Workspace) -> str:
    ws.repo.require_git()
    path = ws.repo.root / POLICY_FILE
    if not path.exists():
        path.write_text(_POLICY, encoding="utf-8")
    return str(path)


def _presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads((resources.files("rebut.config") / "presets.toml").read_text(encoding="utf-8"))
