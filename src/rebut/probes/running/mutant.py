"""Changed lines that tests run, and that could be wrong without any of them failing."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from rebut.core.signal import Signal
from rebut.core.text import count
from rebut.probes.running.gaps import by_function, thinned
from rebut.probes.running.mutations import Mutation, mutated, mutations
from rebut.probes.running.statements import Statement
from rebut.probes.running.trial import NotCheckedError, Trial


class Mutant(NamedTuple):
    statement: Statement
    mutation: Mutation
    tests: list[str]


def check(trial: Trial) -> Iterator[Signal]:
    budget, functions = trial.runner.policy.mutation_seconds, by_function(trial.statements)
    if not functions:
        return
    head = trial.require_tests()
    if head.pytest_root is None or head.unwatched or budget <= 0:
        why = "`mutation_seconds` is 0" if budget <= 0 else "that needs pytest, and tests that rebut can follow"
        raise NotCheckedError(f"Whether the tests notice mutations of the changed lines: {why}.")
    queues = [_mutants(trial, group) for group in functions]
    limit = min(budget, 5 + 2 * head.run.seconds)
    survivors: dict[int, Mutant] = {}
    tried = 0
    # One from each function in turn. Only stored durations are counted, so a replay stops at the same mutant.
    for turn in zip_longest(*queues):
        for index, mutant in enumerate(turn):
            if not mutant or index in survivors:
                continue
            if budget <= 0:
                trial.probed.undecided.add(("mutant", mutant.statement.path))
                continue
            tried += 1
            trial.tell(f"trying mutation {tried}")
            overlay = {mutant.statement.path: mutated(mutant.statement.source.text, mutant.mutation)}
            results = trial.test(trial.scene.diff.head.id, mutant.tests, timeout=limit, mutant=overlay)
            budget -= limit if results.run.outcome == "could_not_run" else results.run.seconds
            if results.run.ended and results.passed.issuperset(mutant.tests):
                survivors[index] = mutant
    yield from thinned([(survivors[index].statement, _signal(survivors[index])) for index in sorted(survivors)])
    if tried:
        trial.probed.checked.append(f"Mutations of changed lines: {tried} tried, {len(survivors)} unnoticed.")
    if budget <= 0 and any(probe == "mutant" for probe, _ in trial.probed.undecided):
        trial.probed.not_checked.append("Further mutations: time ran out (`mutation_seconds` in [run]).")


def _mutants(trial: Trial, group: list[Statement]) -> list[Mutant]:
    """One of each statement in turn. The fewer tests run a statement, the sooner it comes."""
    head, queues = trial.head, []
    for statement in group:
        bit = 1 << trial.statements.index(statement)
        # What also runs while modules load can be checked by any test at all.
        tests = sorted(test for test in head.passed_tests if (head.ran[test] | head.ran[""]) & bit)
        if tests:
            found = mutations(statement, trial.scene.diff.added(statement.path))
            queues += [[Mutant(statement, mutation, tests) for mutation in found]] if found else []
    queues.sort(key=lambda queue: len(queue[0].tests))
    return [mutant for mutant in chain.from_iterable(zip_longest(*queues)) if mutant]


def _signal(mutant: Mutant) -> Signal:
    statement, number = mutant.statement, len(mutant.tests)
    return Signal(
        f"No test checks a changed line of `{statement.function}`",
        f"{count(number, 'test')} {'runs it and still passes' if number == 1 else 'run it and still pass'} "
        f"when {mutant.mutation.what}.",
        "P3",
        7,
        statement.path,
        max(statement.line, mutant.mutation.node.lineno),
        statement.function,
        "Add a test for the case in which this matters. If there is none, the code can go.",
    )
