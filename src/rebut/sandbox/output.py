"""Make a run's output fit to store, compare and quote."""

import re
from collections.abc import Callable

MOST_CHARS = 12_000
# Also as JSON and pytest's XML spell them.
_ESCAPES = re.compile(r"(?:\x1b|(?<!\\)\\u001b|#x1B)(?:\[[0-9:;?]*[A-Za-z]|\(B)")
_VARYING = {
    r"(?<= at 0x)[0-9a-f]{6,16}\b": "...",
    r"(?<=/tmp/tmp)[a-z0-9_]{8}\b|(?<=/tmp/tmp\.)\w{10}\b": "...",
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
    text = cleared(_cut(data.decode(errors="replace"), 10 * MOST_CHARS), names, mask)
    for pattern, constant in _VARYING.items():
        text = re.sub(pattern, constant, text)
    return _cut(text, MOST_CHARS)


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 3]}\n[the middle of the output is left out]\n{text[-2 * most // 3 :]}"
