"""Read what compilers, CMake, ctest and the usual test libraries print."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal
from xml.etree import ElementTree

from rebut.languages.suite import Case, places

Outcome = Literal["passed", "failed", "skipped"]
INNER = " > "
_ERROR = (
    r"(?m)^.*\.\w+:\d+:\d+: (?:fatal )?error: .*"
    r"|^.*(?:undefined reference to|multiple definition of|Undefined symbols) .*"
    r"|^.*\bld(?:\.\w+)?: (?:cannot find|library not found|error:) .*"
    r"|^\S*(?:cc1\w*|gcc|g\+\+|cc|c\+\+): fatal error: .*"
    r"|^CMake Error.*(?:\n(?:  .*|(?=\n  )))*|^\S*(?:make\S*|ninja): (?:\*\*\* No rule to make|error:) .*"
)
_NO_MODULE = r"(?m)^-- +((?:No package|Package) '.* found)$"
_CTEST = r"(?m)^ *\d+/\d+ Test +#\d+: (.+?) \.* *(Passed|\*\*\*.*?) +[\d.]+ sec$"
_GOOGLE = r"\[ +(OK|FAILED|SKIPPED) +\] "
_UNITY = r"(?m)^\.*([^\s:]+):(\d+):(\w+|TEST\(.*?\)):(PASS|FAIL|IGNORE)\b:? *(.*)"
_AUTOMAKE = r"(?m)^(X?PASS|X?FAIL|SKIP|ERROR): (.+?)(?: \(.*|: .*| # .*)?$"
_TAP = r"(?m)^(not )?ok (\d+)(?: +-)? *([^#\n]*)(?:# *(\w*).*)?((?:\n[# ].*)*)"
# Where Catch2, doctest, GoogleTest, `assert` and the sanitizers begin to say what went wrong.
_COMPLAINT = r"(?m)^(?:-{40,}\n\S|TEST CASE: |.*(?:: Failure|: FAILED|ERROR: |[Aa]ssert.*failed|:FAIL))"
_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "PASS": "passed", "Passed": "passed"}
_OUTCOMES |= dict.fromkeys(("SKIPPED", "SKIP", "IGNORE", "XFAIL"), "skipped")


def build_errors(output: str) -> list[str]:
    errors = re.findall(_ERROR, output)
    # CMake's own error does not name what pkg-config lacks.
    modules = re.findall(_NO_MODULE, output)[-1:] if any("FindPkgConfig" in error for error in errors) else []
    return list(dict.fromkeys([*(f"CMake Error: {module}" for module in modules), *errors]))


def printed_cases(output: str, is_whole: bool = True) -> list[Case]:
    """`is_whole` is false if time ran out. ctest and automake repeat the output of only those tests that fail."""
    return list(_ctest(output)) or list(_automake(output, "\n# TOTAL: " in output)) or _inner(output, is_whole)


def ctest_cases(report: str) -> list[Case]:
    """From its JUnit report, which calls a test skipped also where its program is missing."""
    found: list[Case] = []
    with suppress(ElementTree.ParseError):
        for test in ElementTree.fromstring(report).iter("testcase"):
            name, status, output = test.get("name", ""), test.get("status"), test.findtext("system-out") or ""
            why = " ".join(child.get("message", "") for child in test).strip()
            if status == "disabled" or why.startswith("SKIP_") or (status == "run" and "] Running 0 tests" in output):
                found.append(Case(name, "skipped"))
            else:
                found += _with_inner(Case(name, "passed") if status == "run" else _failed(name, output or why), output)
    return found


def _with_inner(entry: Case, output: str) -> list[Case]:
    inner = _inner(output, True)
    failed = [case for case in inner if case.outcome == "failed"]
    if len(inner) == 1 and entry.name.endswith(inner[0].name):
        entry = failed[0]._replace(name=entry.name) if failed and entry.outcome == "failed" else entry
        return [
            entry._replace(outcome="skipped") if (entry.outcome, inner[0].outcome) == ("passed", "skipped") else entry
        ]
    if not inner or (failed and entry.outcome == "passed"):
        return [entry]
    named = [case._replace(name=f"{entry.name}{INNER}{case.name}") for case in inner]
    return named if failed else [*named, entry._replace(is_unit=entry.outcome == "passed")]


def _inner(output: str, is_whole: bool) -> list[Case]:
    return [*_google(output, is_whole), *_unity(output), *_tap(output)]


def _ctest(output: str) -> Iterator[Case]:
    _, *parts = re.split(_CTEST, output)
    for name, result, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if result == "Passed" or re.search("Skipped|Disabled", result):
            yield Case(name, _OUTCOMES.get(result, "skipped"))
        else:
            own = re.split(r"(?m)^ +Start +\d+: |^\d+% tests passed", text)[0]
            yield _failed(name, own.strip() or result.strip("*"))
    if under_way := re.search(r"(?m)^ +Start +\d+: (.+)\s*\Z", output):
        yield Case(under_way[1], "unfinished")


def _google(output: str, is_whole: bool) -> Iterator[Case]:
    """cmocka prints the same."""
    _, *parts = re.split(r"\[ RUN +\] (\S+)", output)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        end = re.search(rf"{_GOOGLE}{re.escape(name)}(?![\w/])", text)
        if end and end[1] in _OUTCOMES:
            yield Case(name, _OUTCOMES[end[1]])
        elif end or is_whole:
            yield _failed(name, text[: end.start()] if end else text)
        else:
            yield Case(name, "unfinished")


def _unity(output: str) -> Iterator[Case]:
    for path, line, test, result, message in re.findall(_UNITY, output):
        name = f"{path.rpartition('/')[2]}:{test}"
        yield Case(name, _OUTCOMES[result]) if result != "FAIL" else _failed(name, f"{path}:{line}: {message}", True)


def _tap(output: str) -> Iterator[Case]:
    for is_not, number, title, directive, notes in re.findall(_TAP, output):
        name = title.strip() or number
        if directive.upper().startswith(("SKIP", "TODO")):
            yield Case(name, "skipped")
        else:
            yield _failed(name, notes, True) if is_not else Case(name, "passed")


def _automake(output: str, is_certain: bool) -> Iterator[Case]:
    """Without automake's summary, such a line may be from any log."""
    rows = list(re.finditer(_AUTOMAKE, output))
    if not is_certain and (_inner(output, False) or not any(row[1] == "PASS" for row in rows)):
        return
    logs = dict(re.findall(r"(?ms)^\w+: (\S+)\n=+\n(.*?)(?=^\w+: \S+\n=+$|^={40}|\Z)", output))
    for row in rows:
        name = re.sub(r" \d+ -? *(?=\S)", " ", row[2])
        is_heading = output.startswith(f"\n{'=' * len(row[0])}\n", row.end())
        if is_heading or (row[1] == "ERROR" and not is_certain):
            continue
        log = logs.get(name) or logs.get(name.rpartition(".")[0]) or row[0]
        yield Case(name, _OUTCOMES[row[1]]) if row[1] in _OUTCOMES else _failed(name, log)


def _failed(name: str, output: str, asserted: bool = False) -> Case:
    complaint = re.search(_COMPLAINT, output)
    text = output[complaint.start() :][:4000] if complaint else output[-400:]
    lines = (line for line in text.split("\n") if re.search(r"[^\s.=-]", line))
    return Case(name, "failed", "\n".join(lines)[:400].strip(), places(text)[::-1], asserted or bool(complaint))
