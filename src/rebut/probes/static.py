"""Run the probes that only read."""

from dataclasses import dataclass, field

from rebut.core import paths
from rebut.core.signal import Signal
from rebut.probes import injection, missing_import, missing_name, only_tested, stale_caller, stub, syntax, weakened
from rebut.probes.probe import Probe, Scene

PROBES: tuple[Probe, ...] = (
    Probe("missing-name", ("Python",), missing_name.check),
    Probe("missing-import", ("Python",), missing_import.check),
    Probe("stale-caller", ("Python",), stale_caller.check),
    Probe("test-only", ("Python",), only_tested.check),
    Probe("stub", ("Python",), stub.check),
    Probe("weakened-test", ("Python",), weakened.check),
    Probe("stale-caller", syntax.NAMES, syntax.stale_caller.check),
    Probe("test-only", syntax.NAMES, syntax.only_tested.check),
    Probe("stub", syntax.NAMES, syntax.stub.check),
    Probe("weakened-test", syntax.NAMES, syntax.weakened.check),
    Probe("injection", (), injection.check),
)


@dataclass
class Probed:
    signals: list[tuple[str, Signal]] = field(default_factory=list)
    """Each with its probe's name, in an order that depends on the trees alone."""
    ran: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """A probe that broke is not a silent one: it closes no finding, and the report names it."""
    languages_without: list[str] = field(default_factory=list)


def run_static(scene: Scene) -> Probed:
    changed = {name for file in scene.files for path in (file.path, file.old_path) if (name := paths.language(path))}
    result = Probed(languages_without=sorted(changed - {name for probe in PROBES for name in probe.languages}))
    for probe in PROBES:
        if probe.languages and changed.isdisjoint(probe.languages):
            continue
        try:
            signals = [signal for signal in probe.check(scene) if not scene.excluded(signal.file)]
        except Exception as error:
            result.failed[probe.name] = f"{type(error).__name__}: {error}"
            continue
        result.signals += [(probe.name, signal) for signal in signals]
        if probe.name not in result.ran:
            result.ran.append(probe.name)
    result.signals.sort(key=lambda found: (found[1].file, found[1].line, found[0], found[1].subject))
    return result
