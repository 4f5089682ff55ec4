"""Sum up what a lock file's change does to the dependencies."""

import re

from rebut.core.change import FileChange
from rebut.core.text import listed
from rebut.target.view import View

_PINS = (
    r'^name = "([^"]+)"\nversion = "([^"]+)"',  # Cargo, Poetry, uv, PDM
    r'"([^"\n]+)": \{\n[^{}]*?"version": "==([^"]+)"',  # Pipenv
    r'"(?:[^"\n]*node_modules/)?([^"\n]+)": \{\n(?:\s*"name": "[^"]*",\n)?\s*"version": "([^"]+)"',  # npm
    r'"name": "([^"]+)",\n\s*"version": "([^"]+)"',  # Composer
    r'^"?(@?[^@\s"]+)@[^\n]*:\n\s+version:? "?([^"\n]+)',  # Yarn
    r"^  ['/]?(@?[^@\s']+)@(\d[^:'(\s]*)",  # pnpm
    r"^(\S+) (v[^/\s]+) h1:",  # Go
    r"^    ([\w.-]+) \((\d[^)]*)\)$",  # Bundler
)


def summary(file: FileChange, base: View, head: View) -> str:
    before, after = base.text(file.old_path), head.text(file.path)
    if (file.old and before is None) or (file.new and after is None):
        return "binary or too large, so not summed up"
    old, new = _pins(before), _pins(after)
    changes = [
        f"{name} {_versions(old.get(name))} -> {_versions(new.get(name))}"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]
    return listed(changes, 60) if changes else "no change of a version was recognised"


def _pins(text: str | None) -> dict[str, set[str]]:
    pins: dict[str, set[str]] = {}
    for name, version in next(filter(None, (re.findall(p, text or "", re.MULTILINE) for p in _PINS)), []):
        pins.setdefault(name, set()).add(version)
    return pins


def _versions(versions: set[str] | None) -> str:
    return "/".join(sorted(versions)) if versions else "none"
