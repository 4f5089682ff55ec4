"""Make a run's output fit to store, compare and quote."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from rebut.core.plain import digest

MOST_CHARS = 12_000
# Also as JSON and pytest's XML spell them.
_ESCAPES = re.compile(r"(?:\x1b|(?<!\\)\\u001b|#x1B)(?:\[[0-9:;?]*[A-Za-z]|\(B)")
_CASE_NAME = r'(<testcase\b[^<>]*? name=")([^"]*)'
_VARYING = {
    r"(?<= at 0x)[0-9a-f]{6,16}\b": "...",
    r"(?<=/tmp/tmp)[a-z0-9_]{8}\b|(?<=/tmp/tmp\.)\w{10}\b": "...",
    r"(?<=' \()\d+(?=\) panicked at)": "...",
    # The timings of pytest, unittest, node and go.
    r"(?m)(?<= in )\d+\.\d+s(?: \([\d:]+\))?(?=(?: =+)?$)": "...s",
    r"(?m)(?:(?<=duration_ms )|(?<=duration_ms: ))[\d.]+$|(?<= \()\d+\.\d+(?=m?s\)$)|(?<=\t)\d+\.\d+(?=s$)": "...",
}


def without_paths(text: str, names: dict[str, str]) -> str:
    """A path that is named `.` is the project's: what lies under it becomes relative."""

    def named(match: re.Match[str]) -> str:
        name, slash = names[match[1]], match[2] or ""
        return "" if name == "." and slash else name + slash

    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?:file://|(?<![\w./-]))({known})(?![\w-]|\.\w)(/(?=[\w.@]))?", named, text)


def cleared(text: str, names: dict[str, str], mask: Callable[[str], str]) -> str:
    """Colours go first: beside one, neither a path nor a secret is recognised."""
    return mask(without_paths(_ESCAPES.sub("", text), names))


def tidy(data: bytes, names: dict[str, str], mask: Callable[[str], str]) -> str:
    # Cut widely first, as masking is slow, and narrowly last, as a secret that is cut in two is not recognised.
    text = cleared(_cut(data.decode(errors="replace"), 10 * MOST_CHARS, spare=MOST_CHARS), names, mask)
    for pattern, constant in _VARYING.items():
        text = re.sub(pattern, constant, text)
    return _cut(text, MOST_CHARS)


def masked_report(mask: Callable[[str], str], text: str) -> str:
    """A test runner's report must still parse, and tests whose names differ only in a secret must stay apart."""
    rows = zip(text.split("\n"), mask(text).split("\n"), strict=True)
    return "\n".join(row if row == masked else _masked_row(row, masked, mask) for row, masked in rows)


def _masked_row(row: str, masked: str, mask: Callable[[str], str]) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        fields = json.loads(row)
        # A row of rebut's own log. Its fields say nothing about each other: a test's name is no secret's name.
        if isinstance(test := fields["test"], str):
            hidden = {name: mask(value) for name, value in fields.items() if isinstance(value, str)}
            return json.dumps(fields | hidden | {"test": _kept_apart(test, hidden["test"])})
    names = iter(re.findall(_CASE_NAME, row))
    return re.sub(_CASE_NAME, lambda case: case[1] + _kept_apart(next(names, case.groups())[1], case[2]), masked)


def _kept_apart(name: str, masked: str) -> str:
    return name if name == masked else f"{masked} #{digest(name)[:4]}"


def _cut(text: str, most: int, spare: int = 0) -> str:
    """Up to `spare` more characters go on each side, so that no line is left in part."""
    if len(text) <= most:
        return text
    head, tail = text[: most // 3], text[-2 * most // 3 :]
    if spare:
        head = head[: max(head.rfind("\n"), len(head) - spare)]
        tail = tail[tail.find("\n", 0, spare) + 1 or spare :]
    return f"{head}\n[the middle of the output is left out]\n{tail}"
