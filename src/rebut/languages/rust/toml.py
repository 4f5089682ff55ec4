"""Read TOML that may be malformed, and write it."""

import json
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

Table = dict[str, Any]


@lru_cache(maxsize=1024)
def parsed(text: str) -> Table:
    """Empty if it does not parse. Callers share the result, and must not change it."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def text_at(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


def table(value: Any, *keys: str) -> Table:
    """The table that the keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def only(value: Any, keys: str) -> Table:
    return {key: inner for key, inner in table(value).items() if key in keys.split()}


def merged(under: Table, over: Table) -> Table:
    both = (key for key in over if isinstance(over[key], dict))
    return under | over | {key: merged(table(under, key), over[key]) for key in both}


def written(top: Table) -> str:
    return "".join(f"{_value(key)} = {_value(value)}\n" for key, value in top.items() if value != {})


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(key)} = {_value(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")
