"""Run the probes that run the project's code, and say for each changed component whether its tests ran."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module

from rebut.core.job import Component
from rebut.core.record import dataclass
from rebut.core.signal import RUNNING_PROBES, WITHOUT_TESTS, Signal
from rebut.core.verdict import Gap
from rebut.languages.context import ProbeContext
from rebut.languages.layout import owners
from rebut.languages.registry import is_test
from rebut.languages.suite import Suite
from rebut.messages import Message, Text, sentences
from rebut.probes.running import early, reach
from rebut.probes.running.packages import gap_for, with_unmet
from rebut.probes.running.results import START, WHOLE
from rebut.probes.running.scope import Scope, needs_run, scope_of, suites_of
from rebut.probes.running.trial import NO_TESTS, NotCheckedError, NothingToCheckError, NotRunError, Trial
from rebut.probes.static import Probed
from rebut.sandbox.runner import Runner

_CHECKS: dict[str, Callable[[Trial], Iterable[Signal]]] = {
    name: import_module(f"rebut.probes.running.{module}").check for name, module in RUNNING_PROBES.items()
}
_NEED_TESTS = [name for name in RUNNING_PROBES if name not in WITHOUT_TESTS]


@dataclass(frozen=True)
class Asked:
    command: str | None = None
    """The test command that the user named."""
    mutants: bool = False
    hurry: bool = False
    """Whether a slow suite may be left out once the tests nearest to the change have shown it broken."""
    required: bool = True
    """Otherwise what cannot run on the base either is only listed as not checked."""


def run_probes(context: ProbeContext, runner: Runner, asked: Asked, tell: Callable[[Text], None]) -> Probed:
    """A probe that could not do all of its work is not in `ran`, though what it found until then counts."""
    if not needs_run(context):
        return Probed(ran=list(RUNNING_PROBES), idle=set(RUNNING_PROBES))
    if obstacle := runner.unavailable or runner.misloaded(context.diff.head.id, [file.path for file in context.files]):
        reason = Message("tests.cannot-run", obstacle=obstacle)
        unrun = [Gap(reason, [])] * (asked.required and not runner.unmet)
        return with_unmet(Probed(not_checked=[reason], unrun=unrun, excused=True), runner)
    whole = Trial(context, runner, None, tell, Probed(idle=set(RUNNING_PROBES)))
    probing, probed = _Probing(whole, asked), whole.probed
    probing.attempt("import-broke", whole)
    try:
        probing.run_tests(scope_of(context, whole.side, asked.command or runner.policy.test))
    except Exception as error:
        probed.failed["test-broke"] = f"{type(error).__name__}: {error}"
        probing.unfinished.update(_NEED_TESTS)
    probing.attempt("check-broke", whole)
    left_out = {*probing.unfinished, *probed.failed}
    if unfinished := [name for name in probing.wanted(RUNNING_PROBES) if name in probing.unfinished - {*probed.failed}]:
        probed.not_checked.append(Message("tests.unfinished-probes", probes=unfinished))
    probed.ran = [name for name in probing.wanted(RUNNING_PROBES) if name not in left_out]
    return with_unmet(probed, runner)


class _Probing:
    def __init__(self, whole: Trial, asked: Asked) -> None:
        self._whole, self._probed, self._asked, self._side = whole, whole.probed, asked, whole.side
        self._trials: dict[Suite, Trial] = {}
        self._has_none = False
        self.unfinished: set[str] = set()

    def wanted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name != "mutant" or self._asked.mutants]

    def attempt(self, name: str, trial: Trial, components: Sequence[Component | None] = (None,)) -> None:
        """If it cannot run, the review lacks the tests of these components."""
        probed = self._probed
        try:
            for signal in _CHECKS[name](trial):
                probed.signals += [(name, signal)] * ((name, signal) not in probed.signals)
            probed.idle.discard(name)
        except NothingToCheckError:
            return
        except NotCheckedError as reason:
            self.unfinished.add(name)
            probed.not_checked += [reason.text] if reason.text else []
            if isinstance(reason, NotRunError) and not (components and self._is_excused(trial)):
                probed.unrun += [_not_tested(one, reason.text) for one in components]
        except Exception as error:
            probed.failed[name] = f"{type(error).__name__}: {error}"

    def _is_excused(self, trial: Trial) -> bool:
        if self._asked.required:
            return False
        before = trial.test(trial.context.diff.base.id)
        excused = not before.run.ended or before.found_none or not before.passed & {START, WHOLE}
        self._probed.excused |= excused
        return excused

    def run_tests(self, scope: Scope) -> None:
        whole, probed = self._whole, self._probed
        if self._asked.hurry and not scope.named and self._fails_early(scope):
            return
        chosen = {one: self._choose(scope, one) for one in scope.touched}
        if not chosen:
            self._run_loose(scope)
        own = []
        for suite in dict.fromkeys(filter(None, chosen.values())):
            components = [one for one in chosen if chosen[one] == suite]
            own.append(self._narrowed(self._trial(suite), components, scope))
            for name in self.wanted(_NEED_TESTS):
                self.attempt(name, own[-1], components)
        is_green = all([self._run_other(suite) for suite in self._others(scope, chosen)] if chosen else ())
        if without := [one for one in chosen if chosen[one] is None and self._side.layout.code[one]]:
            self._have_no_tests(without)
        elif chosen and not own and not any(trial.head.passed_tests for trial in self._trials.values()):
            self._have_no_tests([None])
        if lacking := whole.absent | whole.lacking:
            probed.lacking = gap_for(whole.context, whole.side, lacking)
        clean = is_green and not (probed.unrun or probed.lacking or probed.failed or probed.excused or self._has_none)
        probed.tested = clean and bool(self._trials) and all(map(reach.is_tested, own or self._trials.values()))

    def _trial(self, suite: Suite) -> Trial:
        return self._trials.setdefault(suite, replace(self._whole, suite=suite))

    def _fails_early(self, scope: Scope) -> bool:
        for suite in (suite for suite in scope.suites if not set(suite.covers).isdisjoint(scope.touched)):
            if signals := early.failures(self._trial(suite)):
                self._probed.signals += [("test-broke", signal) for signal in signals]
                self._probed.unrun.append(Gap(Message("tests.stopped-early"), []))
                self.unfinished.update(_NEED_TESTS)
                return True
        return False

    def _run_loose(self, scope: Scope) -> None:
        """For a change outside all components, any tests will do."""
        suites = [scope.named] if scope.named else scope.suites
        for name in self.wanted(_NEED_TESTS):
            for suite in suites:
                self.attempt(name, self._trial(suite))
        if not suites:
            self._have_no_tests([None])

    def _choose(self, scope: Scope, component: Component) -> Suite | None:
        """The first suite that runs its tests or, if it has none, its code."""
        layout = self._side.layout
        if not layout.code[component]:
            return None
        for suite, is_own in self._candidates(scope, component):
            trial = self._trial(suite)
            head = trial.head
            # Why its own command did not get far is for `test-broke` to say.
            evident = is_own and (head.passed_tests or head.failed or not head.passed or head.found_none)
            if evident or (suite == scope.named and len(layout.code) == 1) or reach.runs(trial, component):
                return suite
        return None

    def _candidates(self, scope: Scope, component: Component) -> Iterator[tuple[Suite, bool]]:
        """Each with whether it is the component's own."""
        layout = self._side.layout
        if scope.named:
            yield scope.named, False
        if own := [suite for suite in scope.suites if component in suite.covers]:
            yield own[0], True
            return
        users = set(layout.dependents([component]))
        yield from ((suite, False) for suite in scope.suites if not users.isdisjoint(suite.covers))
        top = [one for one in layout.code if not one.folder and one != component and one not in users]
        yield from ((suite, False) for suite in suites_of(self._side, top) if not scope.named)

    def _others(self, scope: Scope, chosen: dict[Component, Suite | None]) -> list[Suite]:
        """They run no touched component's own tests, and the change can still break what they do run."""
        tried = [suite for suite, trial in self._trials.items() if suite == scope.named or trial.head.passed_tests]
        if scope.named:
            users = [scope.named]
        else:
            users = [suite for suite in scope.suites if not set(suite.covers).isdisjoint(scope.dependents)]
        return [suite for suite in dict.fromkeys([*users, *tried]) if suite not in chosen.values()]

    def _run_other(self, suite: Suite) -> bool:
        """Whether it is green. A user of the change whose tests run on neither side is only listed as not checked."""
        trial = self._trial(suite)
        head = trial.head
        if head.run.ended and not head.passed_tests and suite.covers[0] not in self._whole.runner.touched:
            # It may not be installed at all, and what it lacks is then not the change's want.
            apart = _Probing(replace(trial, probed=Probed(), lacking=set()), self._asked)
            apart.attempt("test-broke", apart._whole, [])
            self._probed.signals += apart._probed.signals
            self._probed.failed |= apart._probed.failed
            if head.failed and not apart._probed.signals:
                self._probed.not_checked.append(Message("tests.user-not-run", part=suite.covers[0].label))
        else:
            self.attempt("test-broke", trial, suite.covers[:1])
        return head.run.outcome == "passed" and not head.failed

    def _narrowed(self, trial: Trial, components: list[Component], scope: Scope) -> Trial:
        if not (others := set(scope.touched) - set(components)):
            return trial
        context, side = trial.context, self._side
        holders = {path: set(owners(side.tree, side.layout, path)) for path in needs_run(context)}
        left_out = {path for path, held in holders.items() if held and held <= others}
        files = [file for file in context.files if file.path not in left_out]
        return replace(trial, context=replace(context, files=files, _shared={}), others=frozenset(left_out))

    def _have_no_tests(self, components: Iterable[Component | None]) -> None:
        probed, diff = self._probed, self._whole.context.diff
        probed.not_checked += [NO_TESTS] * (not self._trials)
        reason = Message("tests.no-command")
        for one in components:
            gap = _not_tested(one, reason if self._trials else NO_TESTS)
            if self._asked.required or (one and suites_of(self._whole.runner.side(diff.base.id), [one])):
                probed.unrun.append(gap)
            else:
                probed.not_checked += [gap.reason] * bool(self._trials)
                self._has_none = True
        had_tests = any(map(is_test, diff.base.entries))
        probed.no_tests = not (self._trials or had_tests or any(map(is_test, diff.head.entries)))
        # Where there never were tests none can have broken, and so an earlier finding may close.
        self.unfinished.update(() if probed.no_tests else _NEED_TESTS)


def _not_tested(component: Component | None, reason: Text) -> Gap:
    return Gap(sentences([Message("tests.not-tested", part=component.label), reason]) if component else reason, [])
