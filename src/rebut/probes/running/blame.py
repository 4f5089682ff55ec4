"""Place failures at the changed line that is most likely at fault, and group those that share one."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from rebut.core import paths
from rebut.git.tree import Tree
from rebut.languages.registry import is_test
from rebut.messages import Message, Text, sentences
from rebut.probes.running.results import START, WHOLE, Results, displayed
from rebut.probes.running.trial import Trial

_MOST_GROUPS = 3


class Place(NamedTuple):
    path: str
    line: int
    function: str = ""
    why: Text = ""


class Group(NamedTuple):
    place: Place
    tests: list[str]

    def account(self, results: Results) -> Text:
        first, *others = self.tests
        message = results.failed[first].message
        if first not in (START, WHOLE):
            message = Message("tests.failure", test=first, message=message) if message else first
        also = Message("tests.also", tests=displayed(others)) if others else ""
        return lines([message.lstrip() if isinstance(message, str) else message, also, self.place.why])


def lines(parts: list[Text]) -> Text:
    filled = [part for part in parts if part] or [""]
    return reduce(lambda above, below: Message("tests.lines", above=above, below=below), filled)


def grouped(trial: Trial, results: Results, tests: Iterable[str]) -> list[Group]:
    failing = sorted(tests)
    suspicion = _suspicion(len(trial.statements), results, failing) if failing else []
    groups: dict[tuple[str, str], Group] = {}
    for test in failing:
        place = _place(trial, results, test, suspicion)
        groups.setdefault((place.path, place.function), Group(place, [])).tests.append(test)
    ranked = sorted(groups.values(), key=lambda group: (-len(group.tests), group.place))
    for rest in ranked[_MOST_GROUPS:]:
        ranked[_MOST_GROUPS - 1].tests.extend(rest.tests)
    return ranked[:_MOST_GROUPS]


def _suspicion(statements: int, results: Results, failing: list[str]) -> list[float]:
    """Ochiai's measure, squared and scaled: high for what the failing tests run and the passing ones do not."""
    bad, good = ([results.ran.get(test, 0) for test in tests] for tests in (failing, results.passed_tests))
    counts = ((sum(ran >> n & 1 for ran in bad), sum(ran >> n & 1 for ran in good)) for n in range(statements))
    return [failed**2 / (failed + passed or 1) for failed, passed in counts]


def _place(trial: Trial, results: Results, test: str, suspicion: list[float]) -> Place:
    context, frames = trial.context, results.failed[test].frames
    sources = [f.path for f in context.files if f.new and paths.language(f.path) and not is_test(f.path)]
    on_the_way = [(path, line) for path, line in frames if path in sources and line in context.diff.added(path)]
    # An import only leads to the module in which the error arose.
    on_the_way = [frame for frame in on_the_way if frame == frames[-1] or not _imports(context.diff.head, *frame)]
    bits = results.ran.get(test, 0) if results.pytest_root is not None else results.reached
    ran = [(n, s) for n, s in enumerate(trial.statements) if bits >> n & 1]
    if on_the_way and (on_the_way[-1] == frames[-1] or not ran):
        path, line = on_the_way[-1]
        function = next((s.function for s in trial.statements if s.path == path and line in s.lines), "")
        return Place(path, line, function, Message("tests.in-traceback"))
    if ran:
        # Among equals, a statement that does something is a likelier cause than the branch that leads to it.
        ranks = {
            s: (suspicion[n], s.fresh, (s.path, s.line) in on_the_way, not hasattr(s.node, "body")) for n, s in ran
        }
        best = max(ranks, key=ranks.__getitem__)
        passing = reduce(or_, (results.ran.get(each, 0) for each in results.passed_tests), 0)
        own = [s for n, s in ran if not passing >> n & 1]
        # Where it does not stand out from the others, the line is only a place for the finding.
        stands_out = results.pytest_root is not None and len(ran) > 1 and own == [best]
        why = (
            sentences([Message("tests.likeliest-line"), Message("tests.no-passing-test")])
            if stands_out
            else Message("tests.runs-line")
        )
        return Place(best.path, best.line, best.function, why)
    if len(sources) == 1 and (hunks := context.diff.hunks(sources[0])):
        line = hunks[0].new.start if hunks[0].new else max(1, hunks[0].new.start - 1)
        return Place(sources[0], line, why=Message("tests.only-source"))
    frames = [(results.file_of(test), 1), *frames]
    known = [(path, line) for path, line in frames if path in context.diff.head.entries and not context.excluded(path)]
    tests = [(file.path, 1) for file in trial.changed_tests if file.new and not context.excluded(file.path)]
    known = known or (tests if len(tests) == 1 and not sources else [])
    return Place(*known[-1]) if known else Place("", 0)


def _imports(tree: Tree, path: str, line: int) -> bool:
    return (tree.text(path) or "").split("\n")[line - 1].lstrip().startswith(("import ", "from "))
