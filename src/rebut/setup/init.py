"""Find the reviewers that the user could have, without calling any, and write them into the settings."""

import json
import os
import shutil
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from rebut.config.address import url_fault
from rebut.config.policy import POLICY_FILE
from rebut.config.presets import filled, presets
from rebut.config.settings import parse_settings
from rebut.core.errors import UserError
from rebut.core.plain import MisfitError
from rebut.messages import Message, Text
from rebut.net.environment import proxy_offer
from rebut.project.workspace import Workspace, read_text
from rebut.store import folders
from rebut.store.files import write_whole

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
# The least that a pass has to be: "read", "tested" (green tests ran the changed code) or
# "demonstrated" (a run showed each promise). Prose needs no run. Pull requests then need --run.
level = "read"
# Ask for the full panel above this many changed source lines:
# full_above = 100
"""


@dataclass
class Found:
    name: str
    through: Text
    added: bool


@dataclass
class Setup:
    settings: str
    found: list[Found]
    providers: list[str]
    policy: str | None
    notices: list[Message]


def write_settings(ws: Workspace, *, policy: bool, chosen: dict[str, str]) -> Setup:
    """What the settings already hold stays as it is. `chosen` names one preset to add, found or not."""
    path, before = folders.settings_file(), ws.settings.providers
    found, tables = [], ""
    for name, (table, through) in (_chosen(chosen) if chosen else _detected()).items():
        found.append(Found(name, through, name not in before))
        # With the model written down, a later preset changes neither the cost nor the consent.
        named = {key: value for key, value in filled(name, table).items() if key in ("model", "api_key_env")}
        rows = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (table | named).items())
        tables += f"\n[providers.{name}]\n{rows}" if name not in before else ""
    old = read_text(path) if path.exists() else None
    text = _HEADER + (tables or _EXAMPLE) if old is None else old.rstrip("\n") + "\n" + tables
    providers = parse_settings(text, str(path)).providers
    if old is None or tables:
        write_whole(path, text.encode())
    notices = [provider.notice for provider in providers.values() if provider.notice]
    offers = {name: proxy_offer(each, each.base_url) for name, each in providers.items() if each.base_url}
    notices += [Message("init.proxy", name=name, offer=offer) for name, offer in offers.items() if offer]
    return Setup(str(path), found, list(providers), _write_policy(ws) if policy else None, notices)


def _detected() -> dict[str, tuple[dict[str, Any], Text]]:
    found: dict[str, tuple[dict[str, Any], Text]] = {}
    for name, preset in presets().items():
        program, variable = preset.get("program") or preset.get("command", [""])[0], preset.get("api_key_env", "")
        table = _with_address({"preset": name})
        if "example_url" in preset and url_fault("base_url", table.get("base_url", "")):
            continue
        if shutil.which(program) if program else os.environ.get(variable, "").strip():
            found[name] = table, Message("init.program", program=program) if program else variable
    return found


def _chosen(table: dict[str, str]) -> dict[str, tuple[dict[str, Any], Text]]:
    if table.get("preset") not in presets():
        raise UserError(Message("init.unknown-preset", known=", ".join(presets())))
    choices = [table[key] for key in ("preset", "endpoint", "region") if key in table]
    name, table = "-".join(value for value in choices if value not in ("general", "global")), _with_address(table)
    try:
        whole = filled(name, table)
    except MisfitError as error:
        raise UserError(Message("init.no-endpoints", fault=error.args[0])) from None
    if "base_url" not in whole and (example := presets()[table["preset"]].get("example_url")):
        raise UserError(Message("init.needs-address", name=name, example=example))
    if "base_url" in whole and "model" not in whole:
        raise UserError(Message("init.needs-model", name=name))
    return {name: (table, whole.get("api_key_env") or Message("init.its-preset"))}


def _with_address(table: dict[str, str]) -> dict[str, str]:
    """From the variables that the vendors' SDKs read. It is written down, so that they cannot move it later."""
    address = table.get("base_url", "")
    if table["preset"] == "azure":
        address = (address or os.environ.get("AZURE_OPENAI_ENDPOINT", "")).strip().rstrip("/")
        address += "/openai/v1" if not url_fault("base_url", address) and not urlsplit(address).path else ""
    elif table["preset"] == "vertex" and not address and (project := os.environ.get("GOOGLE_CLOUD_PROJECT")):
        place = os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
        hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        host = hosts.get(place, f"{place}-aiplatform")
        address = f"https://{host}.googleapis.com/v1/projects/{project}/locations/{place}/publishers/google"
    return table | {"base_url": address} if address else table


def _write_policy(ws: Workspace) -> str:
    ws.repo.require_git()
    path = ws.repo.root / POLICY_FILE
    if not path.exists():
        path.write_text(_POLICY, encoding="utf-8")
    return str(path)
