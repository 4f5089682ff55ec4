"""Known services, so that `preset = "kimi"` is all that a provider needs."""

import tomllib
from functools import cache, reduce
from pathlib import Path
from typing import Any

from rebut.core.plain import MisfitError, merged
from rebut.messages import Message, Text

_ABOUT_THE_PRESET = ("program", "hosts", "coding", "example_url")


@cache
def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def filled(name: str, table: Any) -> Any:
    """A provider's table with what its preset supplies. Its own keys win."""
    if not isinstance(table, dict):
        return table
    preset = presets().get(str(table["preset"])) if "preset" in table else {}
    if preset is None:
        raise MisfitError(
            Message("settings.unknown-preset", name=name, known=", ".join(presets()), given=repr(table["preset"]))
        )
    endpoint, region = table.get("endpoint", "general"), table.get("region", "global")
    if "hosts" not in preset and (endpoint == "coding" or region == "china"):
        having: list[Text] = [name for name, other in presets().items() if "hosts" in other]
        choices = reduce(lambda one, other: Message("settings.either", one=one, other=other), having)
        raise MisfitError(Message("settings.preset-has-no-endpoints", name=name, choices=choices))
    defaults = {key: value for key, value in preset.items() if key not in _ABOUT_THE_PRESET}
    if endpoint == "custom":
        defaults.pop("base_url", None)
    elif hosts := preset.get("hosts", {}).get(str(endpoint)):
        defaults |= {"base_url": hosts.get(str(region)), **(preset.get("coding", {}) if endpoint == "coding" else {})}
    if "api_key_command" in table and defaults.pop("api_key_env", None):
        defaults.pop("key_header", None)
    if "api_key_env" in table:
        defaults.pop("api_key_command", None)
    if table.get("model", defaults.get("model")) != defaults.get("model"):
        # The rank is that of the preset's model, and the same service has much smaller ones.
        defaults.pop("quality", None)
    return merged(defaults, table)


def mix_up(preset: str | None, base_url: str | None) -> Message | None:
    """Why a good key may look bad, or a full balance empty."""
    if "hosts" not in presets().get(preset or "", {}) and not endpoint_at(base_url):
        return None
    return Message("settings.wrong-endpoint")


def endpoint_at(base_url: str | None) -> str | None:
    known = (pair for preset in presets().values() for pair in preset.get("hosts", {}).items())
    return next((endpoint for endpoint, hosts in known if (base_url or "").rstrip("/") in hosts.values()), None)
