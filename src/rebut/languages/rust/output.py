"""Read what `cargo test` prints."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.rust.manifests import joined
from rebut.languages.suite import Case, places

COMPILATION = "(compilation)"
DOC = " (doc test"
_HEADING = re.compile(r"(?m)^(?: {5}Running (?:unittests )?(.+) \(.*?([^/\n]+)\)| {3}Doc-tests (\S+))$")
_STARTED = re.compile(r"(?m)^running \d+ tests?$")
_ENDED = re.compile(r"(?m)^test result: (ok|FAILED)\.")
_TEST = re.compile(r"test (.{1,500}?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ignored|ok|FAILED)?")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\).*")
_GAVE_UP = re.compile(r"(?m)^error: (?:doc)?test failed, to rerun")
_PANIC = re.compile(r"(?m)^thread '.*' (?:\(\d+\) )?panicked at (?:\S+:\d+:\d+:\n)?")
_ERROR = re.compile(r"(?m)^(error(?:\[\w+\])?: .*)\n *--> (.+?):(\d+):\d+$")


class Section(NamedTuple):
    """What one test program printed."""

    source: str
    """From its package's folder. Empty for doc tests."""
    program: str
    """The name of its file or, for doc tests, of the library."""
    text: str


def sections(output: str) -> list[Section]:
    parts = _HEADING.split(output)[1:]
    rows = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    return [Section(source or "", program or library, text) for source, program, library, text in rows]


def read_output(tree: Tree, output: str) -> list[Case]:
    found: list[Case] = []
    for section in sections(output):
        target = f"{section.source} ({section.program.rpartition('-')[0]})" if section.source else section.program
        found += cases(section, target, "", ended=False)
    return found


def cases(section: Section, target: str, root: str, *, ended: bool) -> list[Case]:
    """`ended` is whether the program is known to have exited."""
    runs = _STARTED.split(section.text)[1:]
    found = [case for run in runs for case in _of_run(run)]
    tests = _doc_tests(found, root) if not section.source else [c._replace(name=f"{target} > {c.name}") for c in found]
    whole, gave_up = target if section.source else f"{target}{DOC}s)", _GAVE_UP.search(section.text)
    is_whole = bool(runs) and bool(_ENDED.search(runs[-1]))
    if is_whole and (not gave_up or any(case.outcome == "failed" for case in tests)):
        return [*tests, Case(whole, "passed", is_unit=True)]
    # A test that exits, even with success, takes all others with it.
    if gave_up or (runs and ended):
        return [*tests, Case(whole, "failed", _last_words(section.text), places(section.text)[::-1])]
    # A program with a harness of its own is one test.
    return [*tests, Case(whole, "passed")] if ended and section.source else tests


def _of_run(text: str) -> Iterator[Case]:
    """A program that a test starts may print between a test's name and its outcome."""
    roll, _, rest = text.partition("\nfailures:\n")
    listed = re.findall(r"(?m)^failures:\n((?: {4}.+\n)+)\ntest result: FAILED", text)
    failed = {name.strip() for name in listed[-1].splitlines()} if listed else set()
    parts = re.split(r"(?m)^---- (.+) stdout ----$", rest.rpartition("\nfailures:\n")[0])
    printed, is_over = dict(zip(parts[1::2], parts[2::2], strict=True)), bool(_ENDED.search(text))
    outcomes = dict(_TEST.findall(roll)) | dict.fromkeys(sorted(failed), "FAILED")
    for name, outcome in outcomes.items():
        if outcome == "FAILED":
            yield _failure(name, printed.get(name, ""))
        elif outcome or is_over:
            yield Case(name, "skipped" if outcome == "ignored" else "passed")


def _failure(name: str, printed: str) -> Case:
    panics = list(_PANIC.finditer(printed))
    said = printed[panics[-1].end() :] if panics else printed
    said = re.sub(r"(?ms)^note: run with `RUST_BACKTRACE.*?$|^stack backtrace:.*", "", said).strip()
    frames = places(printed[panics[0].start() :] if panics else printed)[::-1]
    return Case(name, "failed", said[:400], frames, said.startswith(("assertion", "note: test did not panic")))


def _doc_tests(found: list[Case], root: str) -> list[Case]:
    """Their names hold line numbers, so those of one item are counted instead."""
    matched = [(match, case) for case in found if (match := _DOC_TEST.fullmatch(case.name))]
    seen, named = Counter[str](), []
    for match, case in sorted(matched, key=lambda pair: int(pair[0][3][:9])):
        item = " > ".join(filter(None, (joined(root, match[1]), match[2])))
        seen[item] += 1
        name = f"{item}{DOC} {seen[item]})" if seen[item] > 1 else f"{item}{DOC})"
        frames = [(posixpath.normpath(match[1]), int(match[3][:9])), *case.frames] if case.outcome == "failed" else []
        named.append(case._replace(name=name, frames=frames))
    return named


def _last_words(text: str) -> str:
    text = re.sub(
        r"(?m)^(running \d+ tests?|test .* \.\.\. \w+|error: .*(to rerun|targets? failed).*|Caused by:| +`--.*`)$",
        "",
        text,
    )
    text = re.sub(r"(?<=successfully: )`.*` |(?<=' )\(\d+\) ", "", text)
    return "\n".join(line.strip() for line in text.split("\n") if line.strip())[-400:]


def compile_failure(output: str) -> Case | None:
    """One case for all targets: Cargo stops at an error, and which others it had reached is chance."""
    errors = list(dict.fromkeys(_ERROR.findall(output)))
    if not errors or "error: could not compile" not in output:
        return None
    message = "\n".join(f"{said} ({path}:{line})" for said, path, line in errors)[:400]
    frames = [(posixpath.normpath(path), int(line[:9])) for _, path, line in reversed(errors)]
    return Case(COMPILATION, "failed", message, frames, is_unit=True)
