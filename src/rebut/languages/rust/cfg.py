"""Whether a `cfg(...)` condition holds for tests on this machine."""

import platform
import re
import sys
from collections.abc import Collection, Iterator

_FACTS = {
    "target_os": {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform),
    "target_family": "windows" if sys.platform == "win32" else "unix",
    "target_arch": {"arm64": "aarch64", "AMD64": "x86_64"}.get(platform.machine(), platform.machine()),
}
_FLAGS = {"test": True, "true": True, "false": False, "miri": False, "docsrs": False, "doc": False}
_FLAGS |= {family: family == _FACTS["target_family"] for family in ("unix", "windows")}
_TERM = re.compile(r'(\w+)\s*(?:(\()|=\s*"([^"]*)")?|\)')


def holds(condition: str, features: Collection[str] | None = None) -> bool | None:
    """None where that is not known."""
    values = _values(_TERM.finditer(condition[:2000]), features) if condition.count("(") < 100 else []
    return values[0] if values else None


def _values(terms: Iterator[re.Match[str]], features: Collection[str] | None) -> list[bool | None]:
    """Of the conditions up to the next closing bracket."""
    values: list[bool | None] = []
    for term in terms:
        name, opens, value = term.groups()
        if not name:
            break
        if opens:
            values.append(_joined(name, _values(terms, features)))
        elif value is None:
            values.append(_FLAGS.get(name))
        elif name == "feature":
            values.append(None if features is None else value in features)
        else:
            values.append(_FACTS[name] == value if name in _FACTS else None)
    return values


def _joined(operator: str, values: list[bool | None]) -> bool | None:
    decisive = operator == "any"
    result = decisive if decisive in values else None if None in values else not decisive
    return not result if operator == "not" and result is not None else result
