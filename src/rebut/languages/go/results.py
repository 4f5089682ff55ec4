"""Read what `go test` says of each test: from its plain or verbose text, its JSON, or the rows of `events.awk`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import field
from typing import Literal, NamedTuple

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.go.environment import NOT_DOWNLOADED
from rebut.languages.go.modules import Imports, pattern
from rebut.languages.suite import Case

_SIGNS = {">": "run", "<": "pause", "+": "pass", "-": "fail", "~": "skip", "^": "crash", "?": "cause"}
_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PACKAGE = re.compile(r"(ok  |FAIL|\?   |(?=\t\S+\t+coverage))\t(\S+)(?:\s|$)")
_UNBUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_TEST = re.compile(r"(?:=== (RUN|PAUSE|CONT|NAME) +| *--- (PASS|FAIL|SKIP): )(\S*)")
_CRASH = re.compile(r"(?m)^(panic|fatal error): ")
_PLACE = re.compile(r"(?m)(?:^|\s)([^\s:]+\.(?:go|[ch]|cc|cpp|s)):(\d{1,9})\b")
_NOISE = re.compile(
    r"(?m)^(#.*\n|FAIL\n|PASS\n|exit status \d+\n|\[signal .*\n|\d{4}/\d\d/\d\d [\d:]+ )| \[recovered.*"
)


class Event(NamedTuple):
    action: str
    """As in Go's JSON. Also `loose`, for a line of no package; `crash`, for the test that spoke last in a package that
    was cut short; and `cause`, for a package that was not built, with the one at fault in place of a test."""
    package: str = ""
    test: str = ""
    text: str = ""


@dataclass
class _Package:
    results: dict[str, str] = field(default_factory=dict)
    output: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    running: set[str] = field(default_factory=set)
    outcome: str = ""
    cause: str = ""
    is_unbuilt: bool = False
    crashed_in: str = ""
    """Of its last run: one that follows a crash runs the tests that are left."""
    is_broken: bool = False
    """A run of it failed, and none of its tests did."""
    is_verbose: bool = False
    _blamed: bool = False
    _crash: str = ""

    def take(self, event: Event) -> None:
        action, test = event.action, event.test
        if action == "output":
            self.output[test].append(event.text)
        elif action == "cause":
            self.cause, self.is_unbuilt = test, True
        elif action == "crash":
            self._crash = top = _top(test)
            self.output[top] += self.output.pop(test, []) if test != top else []
            if top not in self.results:
                self.take(Event("fail", test=top))
        elif action in ("run", "cont", "pause"):
            self.is_verbose = True
            (self.running.discard if action == "pause" else self.running.add)(test)
        elif action in _OUTCOMES and test:
            self.running.discard(test)
            self._blamed |= action == "fail"
            self.results[test] = "fail" if self.results.get(test) == "fail" else action
        elif action in _OUTCOMES:
            self.is_broken |= action == "fail" and not self._blamed
            self.outcome = "fail" if self.outcome == "fail" else action
            self.crashed_in, self._crash, self._blamed, self.running = self._crash, "", False, set()


def read_events(tree: Tree, folder: str, rows: str) -> list[Case]:
    return _cases(tree, folder, _from_rows(rows))


def read_output(tree: Tree, output: str) -> list[Case]:
    rows = output.replace("\r\n", "\n").split("\n")
    is_json = any(row.startswith('{"') and '"Action":"' in row for row in rows)
    return _cases(tree, "", _with_crashes(_from_json(rows) if is_json else _from_text(rows)))


def _from_rows(rows: str) -> Iterator[Event]:
    package = test = ""
    for sign, _, rest in (row.partition(" ") for row in rows.split("\n")):
        if sign == "@":
            package = rest
        elif sign == ":":
            test = rest
        elif sign == "|":
            yield Event("output", package, test, rest)
        elif sign == "!":
            yield from _loose(rest)
        elif sign in _SIGNS:
            yield Event(_SIGNS[sign], package, rest)


def _loose(row: str) -> list[Event]:
    """Before 1.24, a package that does not build is not in the JSON."""
    found = _UNBUILT.match(row)
    return [Event("cause", found[1]), Event("fail", found[1])] if found else [Event("loose", text=row)]


def _from_json(rows: list[str]) -> Iterator[Event]:
    for row in rows:
        if not row.startswith('{"'):
            yield from _loose(row)
            continue
        with suppress(ValueError, RecursionError):
            fields = json.loads(row)
            action, package, test, text = (str(fields.get(key, "")) for key in ("Action", "Package", "Test", "Output"))
            if "FailedBuild" in fields:
                yield Event("cause", package, str(fields["FailedBuild"]))
            yield Event("loose" if action == "build-output" else action, package, test, text.removesuffix("\n"))


def _from_text(rows: list[str]) -> Iterator[Event]:
    """A package is named only after its tests."""
    pending: list[Event] = []
    test = ""
    for row in rows:
        if _UNBUILT.match(row):
            yield from _loose(row)
            pending, test = [], ""
        elif ended := _PACKAGE.match(row):
            yield from (event._replace(package=ended[2]) for event in pending)
            yield Event("fail" if ended[1] == "FAIL" else "pass", ended[2])
            pending, test = [], ""
        elif found := _TEST.match(row):
            test = found[3]
            pending += [Event((found[1] or found[2]).lower(), test=test), Event("output", test=test, text=row)]
        else:
            test = "" if row in ("PASS", "FAIL") else test
            pending.append(Event("output", test=test, text=row))
            yield from [] if test else [Event("loose", text=row)]


def _with_crashes(events: Iterable[Event]) -> Iterator[Event]:
    """Tests that come to their end are followed by a line with one word."""
    latest: dict[str, str] = {}
    for event in events:
        if event.action == "output" and event.text in ("PASS", "FAIL"):
            latest.pop(event.package, None)
            continue
        if event.action == "output" and event.test:
            latest[event.package] = event.test
        elif event.action == "fail" and not event.test and event.package in latest:
            yield Event("crash", event.package, latest.pop(event.package))
        if event.action != "output" or not (_TEST.match(event.text) or _PACKAGE.match(event.text)):
            yield event


def _cases(tree: Tree, start: str, events: Iterable[Event]) -> list[Case]:
    packages: dict[str, _Package] = defaultdict(_Package)
    errors: dict[str, list[str]] = defaultdict(list)
    heading, downloads = "", list[str]()
    for event in events:
        if event.action != "loose":
            packages[event.package].take(event)
        elif event.text.startswith("go: downloading "):
            downloads.append(event.text)
        else:
            heading = found[1] if (found := re.match(r"# (\w\S*?)(?:_test)?(?: \[|$)", event.text)) else heading
            errors[heading].append(event.text)
    imports, cases = Imports(tree, start), list[Case]()
    for name, package in packages.items():
        folder = imports.folder(name)
        place = _Place(tree, imports, name if folder is None else pattern(folder), folder or "")
        cases += place.cases(package, _build_errors(errors, downloads, name, package.cause)) if name else []
    return cases


def _build_errors(errors: dict[str, list[str]], downloads: list[str], package: str, cause: str) -> list[str]:
    """Before 1.24, Go does not say which package is at fault. It names a missing module only as it asks for it."""
    cause = cause.partition(" ")[0].removesuffix(".test").removesuffix("_test")
    choices = (errors.get(cause) if cause else None, errors.get(package), *(errors[key] for key in errors if key))
    rows = next(filter(None, choices), errors.get("", []))
    if not any(re.search(NOT_DOWNLOADED, row) for row in rows):
        return rows
    return sorted(downloads, key=lambda row: not cause.startswith(row.split(" ")[2]))[:1] + rows


class _Place(NamedTuple):
    tree: Tree
    imports: Imports
    name: str
    folder: str

    def cases(self, package: _Package, build_errors: list[str]) -> Iterator[Case]:
        results = package.results
        failed = {test for test in results if results[test] == "fail" and package.outcome in ("fail", "")}
        if not package.is_verbose:
            # Plain output names no test that passes, and so the base's would name no subtest.
            for test in sorted(failed - set(map(_top, failed))):
                package.output[_top(test)] += package.output[test]
            results = dict.fromkeys(failed := set(map(_top, failed)), "fail")
        for test, result in results.items():
            if test not in failed:
                yield Case(self._test(test), "skipped" if result == "skip" else "passed")
            elif package.output[test] or not any(other.startswith(f"{test}/") for other in failed):
                yield self._failure(self._test(test), package.output[test])
        for test in sorted(package.running - results.keys()):
            yield Case(self._test(test), "unfinished")
        if package.is_broken or package.crashed_in:
            ran = package.output[""] + package.output[package.crashed_in] * bool(package.crashed_in)
            failure = self._failure(self.name, build_errors if package.is_unbuilt else ran)
            yield failure._replace(asserted=False, is_unit=True)
        elif package.outcome:
            yield Case(self.name, "passed", is_unit=True)
            # These did not fail. Whether they ran is unknown, so they are not counted as tests.
            unnamed = () if package.is_verbose else (test for test in self._declared() if test not in failed)
            yield from (Case(self._test(test), "passed", is_unit=True) for test in unnamed)

    def _test(self, test: str) -> str:
        return test if self.name == "." else f"{self.name} > {test}"

    def _declared(self) -> Iterator[str]:
        for path in self.tree.entries:
            if path.endswith("_test.go") and posixpath.dirname(path) == self.folder:
                yield from re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", self.tree.text(path) or "")

    def _failure(self, name: str, rows: list[str]) -> Case:
        text = "".join(f"{row}\n" for row in rows)
        crash = _CRASH.search(text)
        said, *stacks = re.split(r"\n(?:goroutine \d+ .*|runtime stack):\n", text[crash.start() if crash else 0 :])
        places = _PLACE.findall("".join(stacks[: 2 if "stack overflow" in said else 1]) or said)
        frames = [(self._file(path), int(line)) for path, line in places[:50]]
        message = re.sub(r"\b0x[0-9a-f]{6,}", "0x...", _NOISE.sub("", f"{said}\n"))
        message = "\n".join(dict.fromkeys(row.strip() for row in message.strip().split("\n")))[:400]
        return Case(name, "failed", message, frames[::-1], asserted=not crash)

    def _file(self, path: str) -> str:
        """A test's log gives only a file's name, and with -trimpath a stack gives import paths."""
        known = (self.imports.folder(path), posixpath.join(self.folder, path) if "/" not in path else None)
        return next((one for one in known if one and one in self.tree.entries), posixpath.normpath(path))


def _top(test: str) -> str:
    return test.partition("/")[0]
