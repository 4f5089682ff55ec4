"""In a slow suite, run the tests nearest to the change first, so that a broken one is reported without the wait."""

from contextlib import suppress
from dataclasses import replace

from rebut.core.signal import Signal
from rebut.probes.running import broke
from rebut.probes.running.scope import needs_run
from rebut.probes.running.trial import NotCheckedError, Trial
from rebut.probes.static import Probed

_SLOW_SECONDS = 15


def failures(trial: Trial) -> list[Signal]:
    assert trial.suite
    if (took := trial.usual_seconds) is not None and took < _SLOW_SECONDS:
        return []
    first = trial.suite.affected(trial.side, needs_run(trial.context))
    if not first or trial.has_run:
        return []
    short = replace(trial, probed=Probed(), lacking=set(), first=tuple(first))
    signals: list[Signal] = []
    with suppress(NotCheckedError):
        signals += broke.check(short) if short.head.failed else ()
    return signals
