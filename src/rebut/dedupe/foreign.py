"""What another tool said about some code. All of it is a claim: no status or confidence is taken over."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from rebut.core import paths, secrets
from rebut.core.plain import plain
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.dedupe.groups import Remark

_LEVELS: dict[Severity, str] = {
    "P1": "p0 p1 error blocker critical fatal high",
    "P3": "p3 note none info information low minor nit hint",
}
_TITLE = 120
_ABOUT_SECRETS = r"(?i)secret|passw|credential|token|(?<![a-z])key(?![a-z])|apikey|leaks|trufflehog|entropy|密码|密钥"
_LABEL = re.compile(
    r"""(?:</?\w+>|[^\w`'"<]|_)*  # emphasis, brackets or an icon, but no quotation
    ([A-Za-z]+\d?)
    (?:[\])：] | :(?![:\w]) | !(?!=) | [*_]+(?![\w*]) | \ \([\w, -]+\): | \s+[-–—]\s | \s+Badge)""",
    re.VERBOSE,
)


class Origin(NamedTuple):
    """What helps to tell which file a path means."""

    report: str = ""
    """The path of the file that the finding was read from."""
    folder: str = ""
    """The absolute one that the finding's path starts from, where the tool says so."""


_UNKNOWN = Origin()


@dataclass(frozen=True)
class Foreign:
    sources: tuple[str, ...]
    text: str
    file: str | None = None
    line: int | None = None
    quote: str = ""
    severity: Severity = "P2"
    rule: str = ""
    origin: Origin = _UNKNOWN

    @property
    def content(self) -> dict[str, Any]:
        """All that was said, wherever it was read from."""
        return {name: value for name, value in plain(self).items() if name != "origin"}

    @property
    def remark(self) -> Remark:
        return Remark(self.sources[0], self.text, self.file, self.line, self.quote, self.sources[1:])

    @property
    def title(self) -> str:
        """The first line, or of a long one the first sentence."""
        first = self.text.strip().partition("\n")[0].strip()
        if len(first) > _TITLE:
            first = re.split(r"(?<=[.!?])\s|(?<=[。！？])", first, maxsplit=1)[0]
        return first if len(first) <= _TITLE else f"{first[: _TITLE - 1].rstrip()}…"


def masked(said: Foreign, mask: Callable[[str], str]) -> Foreign:
    """A scanner quotes the secret that it found, often without the name that would give it away."""
    found = secrets.values_in(said.quote) | secrets.values_in(said.text)
    quote = secrets.MASK if said.quote and paths.is_secret(said.file or "") else said.quote
    if paths.is_secret(said.file or "") or re.search(_ABOUT_SECRETS, " ".join((*said.sources, said.rule, said.text))):
        found |= secrets.suspects_in(f"{said.quote}\n{said.text}")
        # A quote that is nothing but a value.
        found |= secrets.values_in(f"password={said.quote.strip()}")
    known = secrets.Values(found)
    text, quote = (known.mask(mask(each)) for each in (said.text, quote))
    sources = tuple(map(mask, said.sources))
    return replace(
        said, sources=sources, text=text, file=said.file and mask(said.file), quote=quote, rule=mask(said.rule)
    )


def severity_of(level: str) -> Severity:
    return next((severity for severity, words in _LEVELS.items() if level.strip().lower() in words.split()), "P2")


def labelled_severity(comment: str) -> Severity:
    """By a label at its start, such as `nit:`, `[high]` or `**Critical**`. A first word of prose or code is none."""
    label = _LABEL.match(comment)
    return severity_of(label[1] if label else "")
