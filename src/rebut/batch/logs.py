"""Read the failures in JUnit XML, or in the log of pytest, unittest, a linter or a type checker."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field

from rebut.core.errors import UserError
from rebut.languages import junit
from rebut.messages import Message, Text

_NOISE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|^\d{4}-\d\d-\d\dT[\d:.]+Z(?: |$)", re.MULTILINE)
_FRAME = re.compile(
    r'^(?:E\s+)?\s*File "(.+?)", line (\d+)|^([^\s>][^:\n]*\.\w+):(\d+):(?: in \S+| [\w.]+)?$'
    r"|^\s+(?:at|❯) (?:.* \(?)?(?:file://)?([^\s():]+\.\w+):(\d+)",
    re.MULTILINE,
)
_AFTER_FRAMES = re.compile(r'^  File ".*\n(?:(?:    |  \[).*\n)*([\w.<>]+(?::.*)?)$', re.MULTILINE)
_SUMMARY = re.compile(r"^(?:FAILED|ERROR) ([^\s:][^:\n]*?\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*))?$", re.MULTILINE)
_SECTION = re.compile(r"^_+ (?!_ )(?:ERROR (?:collecting|at \w+ of) )?(.+?) _+$", re.MULTILINE)
_SECTION_END = re.compile(r"^(?:-+ Captured .*|=+ .* =+|-{70}\nRan \d+.*)$", re.MULTILINE)
_UNITTEST = re.compile(r"^={70}\n(?:FAIL|ERROR): (.+)\n(?:.*\n)?-{70}$", re.MULTILINE)
_PATH = r"(?P<file>(?:[A-Z]:)?[^\s:(][^:\n]*?\.\w+)"
_DIAGNOSTICS = (
    rf"^(?P<text>\S.*)\n *--> {_PATH}:(?P<line>\d+):\d+$",
    rf"^ *(?!-->){_PATH}:(?P<line>\d+)(?::\d+)?(?::| -) *(?P<text>\S.*)$",
    rf"^{_PATH}\((?P<line>\d+),\d+\): (?P<text>\S.*)$",
)
_ESLINT = re.compile(r"^(\S.*\.\w+)\n((?: +\d+:\d+ +(?:error|warning) .*\n?)+)", re.MULTILINE)
_TALLY = re.compile(r"^=* ?(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s\b|^Ran (\d+) tests? in ", re.MULTILINE)
_ASIDE = re.compile(r"(note|info|help|hint)\b")


@dataclass
class Failure:
    name: str
    """A test's id; empty for a diagnostic."""
    message: str
    frames: list[tuple[str, int]] = field(default_factory=list)
    """Innermost last."""
    text: str = ""
    withheld: bool = False
    """It passes through a secret or excluded file, whose lines the log may quote."""


def failures_in(text: str, name: Text = "") -> list[Failure]:
    text = _cleaned(text)
    if re.match(r"\s*<(\?xml|testsuites?\b)", text):
        return _junit(text.lstrip(), name or Message("tests.the-log"))
    return _pytest(text) or _unittest(text) or _diagnostics(text)


def tests_run(text: str) -> int | None:
    """As pytest or unittest counts them at its end."""
    tallies = _TALLY.findall(_cleaned(text))
    counts = [n for tally, ran in tallies for n in ([ran] if ran else re.findall(r"(\d+) (?:passed|failed)", tally))]
    return sum(int(n[:9]) for n in counts) if tallies else None


def _cleaned(text: str) -> str:
    """A copy from a terminal has padded lines."""
    return _NOISE.sub("", "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text)))


def _junit(text: str, name: Text) -> list[Failure]:
    try:
        cases = junit.cases(text)
    except ValueError as error:
        raise UserError(Message("tests.broken-xml", name=name, error=error)) from None
    return [
        _traced(".".join(filter(None, (case.classname, case.name))), case.fault.text or "", case.fault.get("message"))
        for case in cases
        if case.fault is not None
    ]


def _pytest(text: str) -> list[Failure]:
    sections: defaultdict[str, deque[str]] = defaultdict(deque)
    for title, body in _sections(_SECTION, text):
        sections[title].append(body)
    summary = _SUMMARY.findall(text)
    if not summary and re.search(r"^=+ (FAILURES|ERRORS) =+$", text, re.MULTILINE):
        return [_traced(title, body) for title, bodies in sections.items() for body in bodies]
    found = []
    for test, message in summary:
        inner, bracket, parameters = (test.partition("::")[2] or test).partition("[")
        bodies = sections[inner.replace("::", ".") + bracket + parameters]
        found.append(_traced(test, bodies.popleft() if bodies else "", message))
    return found


def _unittest(text: str) -> list[Failure]:
    return [_traced(title, body) for title, body in _sections(_UNITTEST, text)]


def _sections(heading: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    parts = heading.split(text)
    return [(title, _SECTION_END.split(body)[0]) for title, body in zip(parts[1::2], parts[2::2], strict=True)]


def _traced(name: str, text: str, stated: str | None = None) -> Failure:
    pairs = ([group for group in found if group] for found in _FRAME.findall(text))
    frames = [(path, int(line[:9])) for path, line in pairs]
    blocks = re.findall(r"(?m)(?:^E(?: .*)?(?:\n|\Z))+", text)
    marked = re.sub(r"(?m)^E *", "", blocks[-1]) if blocks else ""
    raised = _AFTER_FRAMES.findall(marked or text) or re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b.*", marked or text)
    message = marked if marked and not marked.startswith("File ") else raised[-1] if raised else stated or text
    # Python prints the innermost frame last, and the others first.
    frames = frames if any(path.endswith(".py") for path, _ in frames) else frames[::-1]
    return Failure(name, message.strip()[:1_000], frames, text.strip())


def _diagnostics(text: str) -> list[Failure]:
    found = [
        (match["file"], match["line"], match["text"])
        for pattern in _DIAGNOSTICS
        for match in re.finditer(pattern, text, re.MULTILINE)
    ]
    for path, rows in _ESLINT.findall(text):
        for line, message, rule in re.findall(r"(?m)^ +(\d+):\d+ +\w+ +(.*?)(?:  +(\S+))?$", rows):
            found.append((path, line, f"{message} [{rule}]" if rule else message))
    return [Failure("", said.strip(), [(path, int(line[:9]))]) for path, line, said in found if not _ASIDE.match(said)]
