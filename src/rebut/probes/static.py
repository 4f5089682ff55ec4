"""Run the probes that only read the change."""

from dataclasses import field
from importlib import import_module

from rebut.config.policy import Policy
from rebut.core import paths
from rebut.core.record import dataclass
from rebut.core.signal import Signal
from rebut.core.verdict import Gap
from rebut.git.change import Change
from rebut.languages.context import ProbeContext
from rebut.messages import Message, Text
from rebut.probes import linters, unparsed
from rebut.probes.probe import Probe
from rebut.project.workspace import excluded_by

# The registry of probes: modules of this package, each of which sets `PROBE`.
_MODULES = (
    "missing_name",
    "unbound",
    "missing_import",
    "stale_caller",
    "only_tested",
    "stub",
    "weakened",
    "api_break",
    "undeclared_import",
    "swallowed",
    "debug_left",
    "secret",
    "check_disabled",
    "injection",
)
PROBES: list[Probe] = [import_module(f"rebut.probes.{module}").PROBE for module in _MODULES]


@dataclass
class Probed:
    signals: list[tuple[str, Signal]] = field(default_factory=list)
    """Each with its probe's name, in an order that depends on the trees alone."""
    ran: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """A probe that broke is not a silent one: it closes no finding, and the report names it."""
    languages_without: list[str] = field(default_factory=list)
    idle: set[str] = field(default_factory=set)
    """Those of `ran` that had nothing to look at. Their silence closes findings, and they checked nothing."""
    gaps: list[Gap] = field(default_factory=list)
    """What should have been checked and was not, so that the review cannot pass."""
    unrun: list[Gap] = field(default_factory=list)
    """The same for tests that did not run."""
    no_tests: bool = False
    """That is because the project has none."""
    lacking: Gap | None = None
    """The change needs packages that are not installed."""
    excused: bool = False
    """Some tests did not run, which is no gap as they cannot run on the base either."""
    tested: bool = False
    """The project's tests ran the changed code, and are green."""
    checked: list[Text] = field(default_factory=list)
    not_checked: list[Text] = field(default_factory=list)
    passed: set[str] = field(default_factory=set)
    """The tests that passed on the head."""
    green: int = 0
    """How many those are, without the files that hold them."""
    undecided: set[tuple[str, str]] = field(default_factory=set)
    """Probes that ran, each with a file or a subject about which its silence says nothing."""

    @property
    def worked(self) -> list[str]:
        return [name for name in self.ran if name not in self.idle and name not in self.failed]


def run_static(context: ProbeContext) -> Probed:
    if not any(paths.is_syntax_rule(path) for tree in context.rule_trees for path in tree.entries):
        return _with_linters(context, PROBES)
    from rebut.probes import learned

    result = _with_linters(context, [*PROBES, learned.PROBE])
    if learned.PROBE.name in result.ran:
        result.gaps += context.shared(learned.outcome).gaps
    return result


def _with_linters(context: ProbeContext, probes: list[Probe]) -> Probed:
    if not context.hints or "Python" not in context.languages:
        return _run(context, probes)
    with linters.started(context) as hinting:
        result = _run(context, [*probes, *hinting])
    result.not_checked += [Message("extras.no-types")] * ("ty" not in linters.installed())
    return result


def _run(context: ProbeContext, probes: list[Probe]) -> Probed:
    changed = context.languages
    result = Probed(languages_without=sorted(name for name in changed if not any(name in p.languages for p in probes)))
    touched = [path for file in context.files for path in (file.path, file.old_path)]
    for probe in probes:
        if probe.languages and not any(name in probe.languages for name in changed):
            continue
        try:
            signals = [signal for signal in probe.check(context) if not context.excluded(signal.file)]
        except Exception as error:
            result.failed[probe.name] = f"{type(error).__name__}: {error}"
            continue
        result.signals += [(probe.name, signal) for signal in signals]
        if probe.name not in result.ran:
            result.ran.append(probe.name)
    busy = {probe.name for probe in probes if context.files and (not probe.reads or any(map(probe.reads, touched)))}
    result.idle = set(result.ran) - busy
    try:
        result.gaps, result.not_checked = unparsed.account(context, [signal for _, signal in result.signals])
    except Exception as error:
        result.failed["missing-name"] = f"{type(error).__name__}: {error}"
    result.signals.sort(key=lambda found: (found[1].file, found[1].line, found[0], found[1].subject))
    return result


def probe_change(change: Change, policy: Policy, hints: bool = False) -> Probed:
    return run_static(probe_context(change, policy, hints))


def probe_context(change: Change, policy: Policy, hints: bool = False) -> ProbeContext:
    return ProbeContext(change.diff, change.in_full, excluded_by(policy), hints, change.trusted)


def signal_key(probe: str, signal: Signal) -> str:
    return f"{probe}|{signal.subject}|{signal.file}"
