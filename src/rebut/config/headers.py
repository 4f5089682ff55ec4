"""The headers that the settings add to a request."""

import os
import re
from collections.abc import Iterable, Mapping

from rebut.messages import Message

# These frame the request, and rebut never poses as another client.
_FIXED = ("host", "content-length", "content-type", "transfer-encoding", "accept-encoding", "connection", "user-agent")


def is_sendable(value: str) -> bool:
    return value.isascii() and value.isprintable()


def from_variable(name: str) -> str:
    """Empty unless a header could carry it."""
    value = os.environ.get(name, "").strip()
    return value if is_sendable(value) else ""


def with_tokens(values: Iterable[str]) -> list[str]:
    """Each value, and what follows a word such as `Bearer`, which code and errors hold without that word."""
    return [part for value in values for part in (value, re.sub(r"(?i)^(bearer|basic|token|api-?key) +", "", value))]


def header_fault(headers: Mapping[str, str], variables: Mapping[str, str], key_header: str | None) -> Message | None:
    """It never quotes a value, or a name that may be a whole header line."""
    names = [name.lower() for name in (*headers, *variables, *([] if key_header is None else [key_header]))]
    for name in names:
        if not re.fullmatch(r"[a-z0-9!#$%&'*+.^_`|~-]+", name):
            return Message("settings.needs-header-name")
        if name in _FIXED:
            return Message("settings.fixed-header", name=name)
        if names.count(name) > 1:
            return Message("settings.header-twice", name=name)
    if name := next((name for name, value in headers.items() if not is_sendable(value)), ""):
        return Message("settings.needs-header-value", name=name)
    if name := next(
        (name for name, value in headers.items() if re.search(r"\$\{|(^| )\$[A-Z_][A-Z0-9_]+$", value)), ""
    ):
        return Message("settings.unexpanded-header", name=name)
    return None if all(map(str.isidentifier, variables.values())) else Message("settings.needs-header-variables")
