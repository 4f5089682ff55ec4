"""Changed lines that tests run, and that could be wrong without any of them failing."""

import ast
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from rebut.core.plain import digest
from rebut.core.signal import Signal
from rebut.languages.python.mutations import Mutation, edit, mutated, mutations
from rebut.languages.python.runners import USUAL_NAME
from rebut.languages.python.statements import Statement
from rebut.languages.python.syntax import Def
from rebut.messages import Message
from rebut.probes.running.ranking import MOST_FINDINGS, by_function, thinned
from rebut.probes.running.results import Results, unparametrised
from rebut.probes.running.trial import NotCheckedError, NothingToCheckError, Trial

_MOST_MUTANTS = 2000
_MOST_REPORTS = 2


class Mutant(NamedTuple):
    statement: Statement
    mutation: Mutation
    tests: tuple[str, ...]
    function: int


class Outcome(NamedTuple):
    """Of one function."""

    noticed: int
    survivor: int | None
    """Its place among the function's mutants."""
    is_final: bool


def check(trial: Trial) -> Iterator[Signal]:
    budget, functions = trial.runner.policy.mutation_seconds, by_function(trial.statements)
    if not functions:
        raise NothingToCheckError
    head = trial.require_tests()
    if head.pytest_root is None or head.unwatched or budget <= 0:
        why = Message("mutants.no-time") if budget <= 0 else Message("mutants.needs-pytest")
        raise NotCheckedError(Message("mutants.not-tried", why=why))
    queues = [mutants for number, group in enumerate(functions) if (mutants := _mutants(trial, group, number))]
    if not queues:
        raise NothingToCheckError
    outcomes = _outcomes(trial, queues)
    survivors = [queue[one.survivor] for queue, one in zip(queues, outcomes, strict=True) if one.survivor is not None]
    yield from thinned([(mutant.statement, _signal(mutant)) for mutant in survivors])
    noticed = sum(outcome.noticed for outcome in outcomes)
    trial.probed.checked.append(Message("mutants.tally", noticed=noticed, unnoticed=len(survivors)))
    if undecided := {queue[0].statement.path for queue, one in zip(queues, outcomes, strict=True) if not one.is_final}:
        trial.probed.undecided |= {("mutant", path) for path in undecided}
        why = Message("mutants.enough") if len(survivors) >= MOST_FINDINGS else Message("mutants.out-of-time")
        trial.probed.not_checked.append(Message("mutants.further", why=why))


def _outcomes(trial: Trial, queues: list[list[Mutant]]) -> list[Outcome]:
    """A function is mutated again only if it or its tests have changed."""
    notes, diff, keys = trial.runner.notes, trial.context.diff, [_key(trial, queue) for queue in queues]
    # Without this, a second review of the same tree would have time for more.
    whole = "mutants of a tree", diff.head.id, keys, trial.runner.policy.mutation_seconds
    if stored := notes.get(*whole):
        return [Outcome(*row) for row in stored]
    known = {n: Outcome(*row) for n, key in enumerate(keys) if (row := notes.get("mutants of a function", key))}
    due = {n: _still_asked(trial, queue) for n, queue in enumerate(queues) if n not in known}
    room = MOST_FINDINGS - sum(outcome.survivor is not None for outcome in known.values())
    noticed, survivors, is_sure = _try(trial, _in_turn(list(due.values())), room)
    for number, asked in due.items():
        queue, count = queues[number], len(noticed.intersection(asked))
        survivor = survivors.get(queue[0].function)
        is_final = bool(survivor) or count == len(asked)
        known[number] = Outcome(count, queue.index(survivor) if survivor else None, is_final)
        if is_final and is_sure:
            notes.set(known[number], "mutants of a function", keys[number])
        if survivor:
            _note_reported(trial, survivor)
    outcomes = [known[number] for number in range(len(queues))]
    if is_sure:
        notes.set(outcomes, *whole)
    return outcomes


def _key(trial: Trial, queue: list[Mutant]) -> str:
    """Fixtures and data that the change edits may serve any test."""
    tree, statement = trial.context.diff.head, queue[0].statement
    files = {trial.head.file_of(test) for mutant in queue for test in mutant.tests}
    files |= {file.path for file in trial.changed_tests if not USUAL_NAME.search(file.path)}
    mutants = [(_name(mutant), mutant.tests) for mutant in queue]
    return digest(_function(trial, statement), _text(statement), mutants, {path: tree.oid(path) for path in files})


def _function(trial: Trial, statement: Statement) -> tuple[str, str, str]:
    return trial.context.diff.base.id, statement.path, statement.function


def _text(statement: Statement) -> str:
    source = statement.source
    own = (node for node in ast.walk(source.tree or statement.node) if isinstance(node, Def))
    around = [node for node in own if node.lineno <= statement.node.lineno <= (node.end_lineno or 0)]
    return digest(source.text_of(around[0]) if around else source.text)


def _name(mutant: Mutant) -> str:
    """It holds no line number."""
    return digest(ast.dump(mutant.mutation.node), mutant.mutation.text)


def _still_asked(trial: Trial, queue: list[Mutant]) -> list[Mutant]:
    """Tests seldom notice everything. So once a function was reported, it is only seen whether that is mended, and it
    is searched again just once, after it was rewritten."""
    statement = queue[0].statement
    reported = trial.runner.notes.get("mutants reported", _function(trial, statement)) or {}
    if len(reported) < _MOST_REPORTS and _text(statement) not in reported.values():
        return sorted(queue, key=lambda mutant: _name(mutant) not in reported)
    return [mutant for mutant in queue if _name(mutant) in reported]


def _note_reported(trial: Trial, mutant: Mutant) -> None:
    notes, key = trial.runner.notes, ("mutants reported", _function(trial, mutant.statement))
    notes.set((notes.get(*key) or {}) | {_name(mutant): _text(mutant.statement)}, *key)


def _try(trial: Trial, mutants: list[Mutant], room: int) -> tuple[set[Mutant], dict[int, Mutant], bool]:
    """Those that were noticed, one of each function that was not, and whether all runs took place."""
    if not mutants or room <= 0:
        return set(), {}, True
    head, budget = trial.head, trial.runner.policy.mutation_seconds
    trial.tell(Message("mutants.mutating"))
    sieved = _sieve(trial, mutants[:_MOST_MUTANTS], budget / 2)
    budget -= min(sieved.run.seconds, budget / 2) if sieved.run.ended else budget / 2
    noticed = {n for n in range(len(mutants)) if str(n) in sieved.failed}
    likely = {n for n in range(len(mutants)) if str(n) in sieved.passed}
    survivors: dict[int, Mutant] = {}
    is_sure = True
    # The sieve leaves what ran at import time as it was, so only a run on the edited file counts as unnoticed.
    for number in sorted(
        set(range(len(mutants))) - noticed, key=lambda n: (n not in likely, mutants[n].function if n in likely else n)
    ):
        mutant = mutants[number]
        if mutant.function in survivors or budget <= 0 or len(survivors) >= room:
            continue
        limit = min(trial.runner.policy.mutation_seconds, 5 + 2 * head.run.seconds)
        overlay = {mutant.statement.path: mutated(mutant.statement.source.text, mutant.mutation)}
        # What also runs while modules load can be checked by any test at all.
        on_load = head.ran[""] >> trial.statements.index(mutant.statement) & 1
        tests = head.passed_tests if on_load else set(mutant.tests)
        results = trial.test(trial.context.diff.head.id, tests, timeout=limit, mutant=overlay)
        is_sure &= results.run.outcome != "could_not_run"
        budget -= limit if results.run.outcome == "could_not_run" else results.run.seconds
        if results.run.ended and not results.failed and unparametrised(results.passed) >= unparametrised(tests):
            survivors[mutant.function] = mutant
        else:
            noticed.add(number)
    return {mutants[number] for number in noticed}, survivors, is_sure


def _sieve(trial: Trial, mutants: list[Mutant], seconds: float) -> Results:
    """Its results name each mutant by its number."""
    groups = {tests: number for number, tests in enumerate(dict.fromkeys(mutant.tests for mutant in mutants))}
    numbers = {test: number for number, test in enumerate(sorted(set(chain(*groups))))}
    took = {tests: sum(trial.head.seconds.get(test, 0) + 0.01 for test in tests) for tests in groups}
    rows = [
        {
            "path": mutant.statement.path,
            "edit": edit(mutant.statement.source.text, mutant.mutation),
            "function": mutant.function,
            "runners": groups[mutant.tests],
            "seconds": round(2 + 2 * took[mutant.tests]),
        }
        for mutant in mutants
    ]
    runners = [[numbers[test] for test in tests] for tests in groups]
    plan = {"seconds": seconds, "tests": list(numbers), "runners": runners, "mutants": rows}
    return trial.test(trial.context.diff.head.id, numbers, sieve=plan, timeout=2 * seconds + trial.head.run.seconds + 5)


def _in_turn(queues: list[list[Mutant]]) -> list[Mutant]:
    return [mutant for mutant in chain.from_iterable(zip_longest(*queues)) if mutant]


def _mutants(trial: Trial, group: list[Statement], function: int) -> list[Mutant]:
    """One of each statement in turn. The fewer tests run a statement, the sooner it comes."""
    head, queues = trial.head, []
    for statement in group:
        bit = 1 << trial.statements.index(statement)
        if tests := sorted(test for test in head.passed_tests if head.ran[test] & bit):
            found = mutations(statement, trial.context.diff.added(statement.path))
            queues += [[Mutant(statement, mutation, tuple(tests), function) for mutation in found]] if found else []
    queues.sort(key=lambda queue: len(queue[0].tests))
    return _in_turn(queues)


def _signal(mutant: Mutant) -> Signal:
    statement, number, what = mutant.statement, len(mutant.tests), mutant.mutation.what
    return Signal(
        Message("mutants.title", name=statement.function),
        Message("mutants.survives-several", n=number, mutation=what)
        if number != 1
        else Message("mutants.survives", n=number, mutation=what),
        "P3",
        7,
        statement.path,
        max(statement.line, mutant.mutation.node.lineno),
        statement.function,
        Message("mutants.advice"),
    )
