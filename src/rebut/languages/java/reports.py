"""Read the JUnit reports of Surefire and Gradle."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from rebut.git.tree import Tree
from rebut.languages import junit
from rebut.languages.java.sources import file_of
from rebut.languages.suite import Case

_FRAME = re.compile(r"(?m)^\s*at (?:\S*/)?(?:([\w.$]+)\.)?[\w$]+\.[^.(\n]+\(([\w$-]+\.\w+):(\d{1,9})\)")
_ASSERTED = re.compile(r"Assert|ComparisonFailure|opentest4j|mockito\.exceptions\.verification|ConditionNotSatisfied")
_FOR_THE_CLASS = ("", "initializationError", "classMethod", "executionError")
# What the default `toString` and random ids put in the name of a parameterised test.
_VARYING = re.compile(r"(?<=@)[0-9a-f]{5,8}\b|(?<=\$\$Lambda)[$\d]*/0x[0-9a-f]+|\b[0-9a-f]{8}(-[0-9a-f]{4,12}){4}\b")


def name_of(module: str, *rest: str) -> str:
    """Modules may have classes of the same name."""
    return " > ".join(filter(None, (module and f"{module}/", *rest)))


def parts_of(name: str) -> tuple[str, str]:
    """The module and the class in the name of a case."""
    first, _, rest = name.partition(" > ")
    return (first[:-1], rest.partition(" > ")[0]) if first.endswith("/") else ("", first)


def cases_in(tree: Tree, reports: list[tuple[str, str]]) -> list[Case]:
    """From each report with the folder of its module."""
    found, seen = [], Counter[str]()
    for module, report in reports:
        with suppress(ValueError):
            for case in (case for one in junit.cases(report) for case in _cases(tree, module, one)):
                seen[case.name] += 1
                is_repeat = seen[case.name] > 1 and not case.is_unit
                found.append(case._replace(name=f"{case.name}[#{seen[case.name]}]") if is_repeat else case)
    return found


def _cases(tree: Tree, module: str, case: junit.Case) -> Iterator[Case]:
    owner = case.classname or case.suite
    is_unit = case.name in (*_FOR_THE_CLASS, owner)
    method = re.sub(r"^(\w+)(\([\w.,\[\] $]*\)|\{[\w.,\[\] $]*\})\s*(?=\[|$)", r"\1", _VARYING.sub("", case.name))
    unit = name_of(module, owner)
    name = unit if is_unit else name_of(module, owner, method)
    if case.fault is None:
        yield Case(name, "skipped" if case.skipped else "passed", is_unit=is_unit)
    else:
        trace, kind = (case.fault.text or "").strip(), case.fault.get("type", "")
        message = _VARYING.sub("", case.fault.get("message") or "")
        message = message if message.startswith(kind) else f"{kind}: {message}".rstrip(": ")
        frames = _frames(tree, module, trace)
        yield Case(name, "failed", (message or trace)[:400], frames, bool(_ASSERTED.search(kind)), is_unit)
    if not (is_unit or case.skipped):
        yield Case(unit, "passed", is_unit=True)


def _frames(tree: Tree, module: str, trace: str) -> list[tuple[str, int]]:
    frames = (frame for cause in trace.split("\nCaused by: ") for frame in reversed(_FRAME.findall(cause)))
    return [(path, int(line)) for package, name, line in frames if (path := file_of(tree, package, name, module))]


_COMPLAINT = re.compile(
    r"(?m)^(?:\[ERROR\] (?:file://)?|e: (?:file://)?| *(?=.*: error: ))(?:\./)?(\S[^:\n]*\.(?:java|kt|scala|groovy))"
    r":(?:\[| \(|)(\d{1,9})\b.*(?:\n(?:\[ERROR\])? +symbol:.*)?"
)


def complaints(output: str) -> list[tuple[str, int, str]]:
    """The errors of javac and kotlinc, as Maven and Gradle print them: the path, the line and the words."""
    found = {(posixpath.normpath(one[1]), int(one[2])): one[0] for one in _COMPLAINT.finditer(output)}
    return [(*place, " ".join(words.replace("[ERROR]", "").split())) for place, words in found.items()]


def not_compiled(name: str, errors: list[tuple[str, int, str]]) -> Case:
    """The first error counts as the innermost."""
    message = "\n".join(words[:200] for _, _, words in errors[:3])
    return Case(name, "failed", message, [(path, line) for path, line, _ in reversed(errors)], is_unit=True)
