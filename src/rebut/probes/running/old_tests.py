"""The base's tests on the head's code: behaviour that changed while its test was edited to match."""

import re
from collections.abc import Iterator

from rebut.core.signal import Signal
from rebut.languages.files import is_test_module
from rebut.languages.registry import is_test
from rebut.messages import Message
from rebut.probes.running.blame import grouped, lines
from rebut.probes.running.compare import compare
from rebut.probes.running.packages import missing_package
from rebut.probes.running.results import START, WHOLE, Failure
from rebut.probes.running.trial import NotCheckedError, NothingToCheckError, Trial

_NAME_IS_GONE = re.compile(
    r"ImportError|ModuleNotFoundError|AttributeError: [<']?module\b|error\[E0(412|425|432|433|599)\]"
    r"|(e: )?\S+\.(java|kt):.*(cannot find symbol|does not exist|[Uu]nresolved reference)"
)


def check(trial: Trial) -> Iterator[Signal]:
    edited = [file.old_path for file in trial.changed_tests if file.old]
    if not edited or len(trial.changed_tests) == len(trial.context.diff.files):
        raise NothingToCheckError
    if trial.absent:
        raise NotCheckedError
    head, tree = trial.require_tests(), trial.old_tests_on_new_code
    trial.tell(Message("tests.running-old"))
    may_narrow = head.pytest_root is None or all(_held_tests(trial, path) for path in edited)
    only = map(head.name_of, edited) if may_narrow else ()
    results = trial.test(tree, only, watch=True)
    suspects = [test for test, failure in results.failed.items() if not missing_package(trial.context, failure)]
    found = compare(trial, results, set(suspects) - head.failed.keys(), tree, trial.context.diff.base.id)
    # That a test cannot find a name which was removed on purpose says nothing about behaviour.
    renamed = {test for test in found.broke if _lacks_a_name(results.failed[test])}
    for tests, is_finding in ((found.broke - renamed, True), (renamed, False)):
        for group in grouped(trial, results, tests):
            title = (
                Message("tests.behaviour-changed-all")
                if group.tests[0] in (START, WHOLE)
                else Message("tests.behaviour-changed", n=len(group.tests))
            )
            yield Signal(
                title,
                lines([Message("tests.old-fail"), group.account(results)]),
                "P2" if is_finding else None,
                7,
                *group.place[:2],
                group.place.function + ("" if is_finding else " renamed"),
                Message("tests.behaviour-advice"),
            )
    if not results.run.ended:
        raise NotCheckedError(Message("tests.old-ended", summary=results.run.summary))
    if not suspects and not results.passed & {START, WHOLE}:
        raise NotCheckedError(Message("tests.old-not-run"))
    trial.probed.checked.append(Message("tests.old-ran"))


def _held_tests(trial: Trial, path: str) -> bool:
    """Otherwise it holds fixtures or helpers, which any test may use."""
    text = trial.context.diff.base.text(path) or ""
    return is_test_module(path) and not path.endswith("conftest.py") and "def test" in text


def _lacks_a_name(failure: Failure) -> bool:
    in_the_test = not failure.frames or is_test(failure.frames[-1][0])
    return in_the_test and bool(_NAME_IS_GONE.match(str(failure.message)))
