"""A secret, or a file of secrets, that the change commits. No signal holds the value."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rebut.core import paths, secrets
from rebut.core.change import FileChange
from rebut.core.plain import digest
from rebut.core.signal import Severity, Signal
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_among_tests, is_specimen
from rebut.messages import Message, Text
from rebut.probes.probe import Probe

_MADE_UP = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|change[-_]?(me|this)|your|redacted|xxxx|\*{3}|\.{3}|secret|passw|test"
)
_WAIVED = re.compile(r"allowlist secret|gitleaks:allow|\bnosec\b|noqa: *S10[567]|trufflehog:ignore")
_LOCAL = re.compile(r"@(localhost|127\.0\.0\.1|[\w.-]*example\.\w+|[\w-]+)(?![\w.-])")
_DOCUMENTATION = re.compile(r"(?i)\.(md|rst|example|sample|template|dist)$|(^|/)(docs?|examples?)/")
# Keys of these kinds are often meant for a browser, or open nothing of value.
_OFTEN_PUBLIC = re.compile(r"AIza|[sr]k_test_")
_STORE = re.compile(r"(?i)\.(p12|pfx|jks|keystore|tfstate)$|(^|/)\.(netrc|pgpass|htpasswd|git-credentials)$")
_SETTING = re.compile(r"(?im)^[^#\n]*?(?:secret|token|passw|key|auth)\w*\"? *[=:] *[\"']?([^\s\"'$<{%]{6,})")
_ENCRYPTED = re.compile(r"ENC\[|\$ANSIBLE_VAULT|SealedSecret|encrypted:")
_LAYOUT = re.compile(r"\\+[nrt]|[\s\"'\\]")
_KINDS: dict[str, Text] = {
    "private key": Message("leaks.kind-private-key"),
    "AWS access key": Message("leaks.kind-aws-access-key"),
    "GitHub token": Message("leaks.kind-github-token"),
    "GitLab token": Message("leaks.kind-gitlab-token"),
    "API key": Message("leaks.kind-api-key"),
    "Stripe key": Message("leaks.kind-stripe-key"),
    "Google API key": Message("leaks.kind-google-api-key"),
    "Slack token": Message("leaks.kind-slack-token"),
    "Slack webhook": Message("leaks.kind-slack-webhook"),
    "npm token": Message("leaks.kind-npm-token"),
    "PyPI token": Message("leaks.kind-pypi-token"),
    "Hugging Face token": Message("leaks.kind-hugging-face-token"),
    "signed token": Message("leaks.kind-signed-token"),
    "password in a URL": Message("leaks.kind-password-in-a-url"),
    "bearer token": Message("leaks.kind-bearer-token"),
    "assigned secret": Message("leaks.kind-assigned-secret"),
}
_REMEDY = Message("leaks.secret-advice")


def check(context: ProbeContext) -> Iterator[Signal]:
    reviewed = set(context.files)
    for file in context.diff.files:
        if not paths.is_secret(file.path):
            yield from _in_text(context, file) if file in reviewed else ()
        elif file.new and file.new.is_file:
            yield from (signals := [signal for signal in _in_text(context, file) if signal.severity])
            yield from _as_file(context, file, {signal.line for signal in signals})


def mark_of(values: Iterable[str]) -> str:
    """Cut short, so as not to give a value away."""
    return digest(sorted(_LAYOUT.sub("", value) for value in values))[:6]


def is_by_value(subject: str) -> bool:
    return bool(re.fullmatch(r"[\da-f]{6} \d+", subject))


def _in_text(context: ProbeContext, file: FileChange) -> Iterator[Signal]:
    if not (added := context.diff.added(file.path)):
        return
    text = context.diff.head.text(file.path) or ""
    lines = text.split("\n")
    # Only what was added is searched, with the line above it, where a key's header may stand.
    text = "\n".join(line if n in added or n + 1 in added else "" for n, line in enumerate(lines, 1))
    by_line: dict[int, list[secrets.Secret]] = {}
    for found in secrets.find(text):
        if found.kind == secrets.GUESS:
            continue
        line = text.count("\n", 0, found.start) + 1
        if _WAIVED.search(lines[line - 1]) or not _looks_real(text[found.start : found.end], found):
            continue
        if found.kind == "password in a URL" and _LOCAL.match(text, found.end):
            continue
        if not any(found.start < other.end and other.start < found.end for other in by_line.get(line, [])):
            by_line.setdefault(line, []).append(found)
    copies = Counter[str]()
    for line, on_line in by_line.items():
        values = {text[each.start : each.end]: each for each in on_line}
        new = {value: each for value, each in values.items() if not _is_old(context, value, each)}
        if not new:
            continue
        rated = ((_severity(file.path, value, each), each.kind) for value, each in new.items())
        severity, kind = min(rated, key=lambda pair: pair[0] or "P3")
        # A waiver follows the subject, so it has to tell values apart.
        mark = mark_of(new)
        copies[mark] += 1
        yield Signal(
            Message("leaks.secret", kind=_KINDS.get(kind, kind)),
            Message("leaks.secret-why"),
            severity,
            10 if severity == "P1" else 6,
            file.path,
            line,
            f"{mark} {copies[mark]}",
            _REMEDY,
        )


def _is_old(context: ProbeContext, value: str, found: secrets.Secret) -> bool:
    """Whether the base had it, however quoted or wrapped. Keys of one format share their first line."""
    spaced = _LAYOUT.sub(" ", value)
    rows = re.findall(r"[A-Za-z0-9+/]{16,}", spaced) if found.kind == "private key" else []
    pieces = rows or [max(spaced.split(" "), key=len)]
    return any(all(piece in text for piece in pieces) for text in context.shared(_old_texts))


def _old_texts(context: ProbeContext) -> list[str]:
    return [_LAYOUT.sub("", context.diff.base.text(file.old_path) or "") for file in context.diff.files]


def _looks_real(value: str, found: secrets.Secret) -> bool:
    if found.kind == "private key":
        return len(re.findall(r"[A-Za-z0-9+/]", value)) >= 60 and len(set(value)) > 30
    steps = [ord(b) - ord(a) for a, b in pairwise(value)]
    if _MADE_UP.search(value.replace("k_test_", "")) or sum(step in (0, 1) for step in steps) * 3 > len(steps):
        return False
    if len(set(value)) < min(10, len(value) // 2) or re.search(r"(.{3,})\1\1", value[:200]):
        return False
    # Words joined by marks are a name, such as a CSS class or the key of a setting.
    return not re.fullmatch(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+|\d)\d{0,3}(?:[-_./:]+|$)){2,}", value)


def _severity(path: str, value: str, found: secrets.Secret) -> Severity | None:
    aside = is_among_tests(path) or is_specimen(path) or _DOCUMENTATION.search(path)
    if not found.issued:
        random = len(value) >= 8 and re.search(r"\d", value) and not re.search(r":.*:|\\", value)
        return "P2" if random and not aside else None
    if aside:
        return None if found.kind == "private key" else "P2"
    return "P2" if _OFTEN_PUBLIC.match(value) else "P1"


def _as_file(context: ProbeContext, file: FileChange, reported: set[int]) -> Iterator[Signal]:
    """For what it holds besides the `reported` lines."""
    text = context.diff.head.text(file.path) or ""
    if file.old or is_among_tests(file.path) or is_specimen(file.path) or _ENCRYPTED.search(text):
        return
    rest = "\n".join(line for n, line in enumerate(text.split("\n"), 1) if n not in reported)
    values = (match[1] for match in _SETTING.finditer(rest))
    if (_STORE.search(file.path) and not reported) or any(not _MADE_UP.search(value) for value in values):
        yield Signal(
            Message("leaks.file"),
            Message("leaks.file-why"),
            "P2",
            7,
            file.path,
            0,
            "file",
            Message("leaks.file-advice"),
        )


PROBE = Probe("secret", (), check)
