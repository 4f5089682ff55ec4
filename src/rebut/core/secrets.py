"""Find secrets in text and mask them. Masking keeps every line at its number."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MASK = "[masked]"
SHORTEST_KEY = 8

_NAME = r"(?i:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|auth|signing|license)[_-]?key|credential)"
_KEY_BODY = r"(?:[A-Za-z0-9+/=\s\"'#,:]|\\|-(?!----))"
_HOLDS_KEY = rf"(?={_KEY_BODY}{{0,300}}?[A-Za-z0-9+/]{{30}})"
# A key in source is cut into literals. Their quotes, prefixes, escapes and joins stay, so that the file still runs.
_KEY_PIECE = (
    r"(?P<syntax>\\+[nrt]|(?<=\s)[bBrRuUfF]{1,2}(?=[\"'])|(?<=[\s\"'])(?:\+|//)(?=[\s\"'\\]))"
    r"|(?:[A-Za-z0-9+/=]|\\+[/ux])+"
)
# One with no END line stops at the quote after its last long run, and leaves the code that follows.
_KEY = rf"{_KEY_BODY}+(?=-----END)|{_KEY_BODY}*[A-Za-z0-9+/]{{30}}(?:(?![\"']){_KEY_BODY})*"

# A pattern's first group is the secret. Each begins with a literal where it can, which keeps the search fast.
_ISSUED = {
    "private key": rf"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----{_HOLDS_KEY}({_KEY})",
    "AWS access key": r"(A[KS]IA[A-Z0-9]{16})\b",
    "GitHub token": r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})",
    "GitLab token": r"(glpat-[\w-]{20,})",
    "API key": r"(sk-(?<![A-Za-z0-9]sk-)[\w-]{20,})",
    "Stripe key": r"([sr]k_(?:live|test)_[A-Za-z0-9]{16,})",
    "Google API key": r"(AIza[\w-]{30,})",
    "Slack token": r"(xox[abprs]-[\w-]{10,})",
    "Slack webhook": r"hooks\.slack\.com/services/([\w/]{20,})",
    "npm token": r"(npm_[A-Za-z0-9]{30,})",
    "PyPI token": r"(pypi-AgE[\w-]{30,})",
    "Hugging Face token": r"(hf_[A-Za-z0-9]{30,})",
}
_LIKELY = {
    "signed token": r"(eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,})",
    "password in a URL": r"://[^\s:/@\"']{0,100}:([^\s/@\"'{}$<>%][^\s/@\"'{}]{2,200})@",
    "bearer token": r"Bearer ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,}=*)",
}
_IS = r"[\"']?\]?(?:: ?[sS]tr(?:ing)?)?[ \t]*(?::=|=>|[:=])[ \t]*"
_QUOTED, _BARE = r"[bu]?[\"'`]([^\s\"'`]{8,})[\"'`]", r"([\w.+/=!@#%^&*~-]{8,4000}+)"
_ASSIGNED = (
    rf"{_NAME}\w{{0,40}}(?:"
    rf"{_IS}(?:{_QUOTED}|{_BARE}(?:[ \t]*$|[ \t]+#))"
    rf"|(?<=[A-Z])={_BARE}\s"  # a variable set for one command
    rf"|(?<=[A-Z])[\"'], ?{_QUOTED}\))"  # a variable's default
)
_ASSIGNED_HINTS = ("secret", "token", "pass", "key", "credential")


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    issued: bool
    """It has the form that its issuer gives it; otherwise only its surroundings suggest a secret."""


def find(text: str) -> Iterator[Secret]:
    for kind, pattern in (_ISSUED | _LIKELY).items():
        for match in re.finditer(pattern, text):
            yield Secret(*match.span(1), kind, kind in _ISSUED)
    yield from _assigned(text)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """`known` holds values that are secret whatever they look like, such as the user's API keys."""
    for value in known:
        text = text.replace(value, MASK)
    pieces, done = [], 0
    for secret in sorted(find(text)):
        if secret.end > done:
            start = max(secret.start, done)
            pieces += [text[done:start], _covered(text[start : secret.end], secret.kind)]
            done = secret.end
    return "".join([*pieces, text[done:]])


def _covered(secret: str, kind: str) -> str:
    if kind != "private key":
        return re.sub(r"\S[^\n]*", MASK, secret)
    return re.sub(_KEY_PIECE, lambda piece: piece["syntax"] or MASK, secret)


def _assigned(text: str) -> Iterator[Secret]:
    offset = 0
    for line in text.split("\n"):
        lowered = line.lower()
        if any(hint in lowered for hint in _ASSIGNED_HINTS):
            for match in re.finditer(_ASSIGNED, line.removesuffix("\r")):
                group = match.lastindex or 0
                if _looks_random(match[group], quoted=group in (1, 4), password="pass" in match[0].lower()):
                    yield Secret(offset + match.start(group), offset + match.end(group), "assigned secret", False)
        offset += len(line) + 1


def _looks_random(value: str, *, quoted: bool, password: bool) -> bool:
    """Names, placeholders and addresses stay readable: masking them would hide code from the reviewer."""
    if value == MASK or re.match(r"[$<{%]|\w+://|[A-Z_]+\d?$", value):
        return False
    if not quoted and re.fullmatch(r"[a-z_]+\d?", value):
        return False
    if not quoted and "." in value:
        # It is an attribute, unless a part of it is no word.
        return any(len(re.findall(r"\d+", run)) > 2 for run in re.findall(r"[A-Za-z0-9]{12,}", value))
    digits, letters = re.search(r"\d", value), re.search(r"[A-Za-z]", value)
    mixed_case = len(re.findall(r"[a-z][A-Z]", value)) * 5 >= len(value)
    return bool(digits and letters) or (quoted and (mixed_case or (password and "pass" not in value.lower())))
