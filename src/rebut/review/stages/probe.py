"""Turn what the probes notice into findings, and close those that they no longer report."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from rebut.core import lifecycle, secrets
from rebut.core.finding import IMPORT, PROBE, Finding, History, Ruling
from rebut.core.lifecycle import apply
from rebut.core.signal import CLAIM_BROKE, NEED_RUN, RUNNING_PROBES, WITHOUT_TESTS, Signal
from rebut.core.verdict import Gap, Step
from rebut.git.change import Change
from rebut.git.old_tests import with_old_tests
from rebut.messages import Message, Text
from rebut.probes.injection import steering
from rebut.probes.linters import HINTING
from rebut.probes.secret import is_by_value
from rebut.probes.static import Probed, probe_change, probe_context, signal_key
from rebut.review.context import ReviewContext, StageResult
from rebut.review.work import Work
from rebut.tracking import anchors
from rebut.tracking.fingerprints import closed
from rebut.tracking.secrets import dismissed, ruled_on, values_at

if TYPE_CHECKING:
    from rebut.probes.running.suite import Asked

_PROBES, _TESTS = Message("review.progress-probes"), Message("review.progress-tests")
_SILENT = Ruling("fixed", PROBE, Message("ruling.probe-silent"))
_UPDATE = Step("rebut update", Message("verdict.step-update"), "person")


def probe(context: ReviewContext, so_far: StageResult) -> StageResult:
    """The probes that only read."""
    context.progress(_PROBES, Message("review.progress-running"), False)
    probed = probe_change(context.change, context.policy, bool(context.plan.reviewers))
    if line := steering(context.round.purpose or ""):
        title, quote = Message("review.steering-title"), Message("review.steering-quote", text=line)
        probed.signals.append(("injection", Signal(title, quote, "P2", 8, "", 0, "purpose")))
    probed.signals = _masked(context, _as_ruled(context, probed.signals))
    own = [finding for finding in so_far.known.reported if not (context.runner and _by_running(finding))]
    earlier, not_checked = _recheck(context, own, probed)
    found = _findings(context, probed)
    findings, _ = so_far.known.updated(earlier).admit([(finding, None) for finding in found], context.round)
    if probed.languages_without:
        not_checked.append(Message("checked.no-probe", languages=probed.languages_without))
    for name, broke in _failures(context, probed).items():
        not_checked.append(broke)
        probed.gaps += [Gap(broke, [_UPDATE])] * (name not in HINTING)
    context.progress(_PROBES, Message("review.progress-found", n=len(found)), True)
    return StageResult(findings, (), probed.checked, [*not_checked, *dict.fromkeys(probed.not_checked)], probed=probed)


def probe_by_running(tests: Callable[[], Probed | None], context: ReviewContext, so_far: StageResult) -> StageResult:
    """The project's tests and checks, for which `tests` waits, and the claims of earlier rounds."""
    if (ran := tests()) is None:
        return StageResult(claims=[] if context.runner else None)
    from rebut.review.lasting_claims import lasting_claims

    claims, proofs = lasting_claims(context, so_far, ran)
    ran.signals = _masked(context, ran.signals)
    failures = list(_failures(context, ran).values())
    ran.unrun += [Gap(broke, []) for broke in failures]
    probed = _joined(so_far.probes, ran)
    own = [finding for finding in so_far.known.reported if _by_running(finding)]
    earlier, not_checked = _recheck(context, own, probed, asked_of(context, so_far))
    found = [finding for finding in _findings(context, probed) if _by_running(finding)]
    found = [apply(f, lifecycle.ProofRan(proofs[f.key])) if f.key in proofs else f for f in found]
    findings, _ = so_far.known.updated(earlier).admit([(finding, None) for finding in found], context.round)
    context.progress(_TESTS, Message("review.progress-found", n=len(found)), True)
    not_checked += [*dict.fromkeys(ran.not_checked), *failures]
    return StageResult(findings, (), ran.checked, not_checked, probed=probed, claims=claims)


def asked_of(context: ReviewContext, so_far: StageResult) -> "Asked":
    from rebut.probes.running.suite import Asked

    def of(probe: str) -> list[Finding]:
        return [f for f in so_far.known.reported if any(key.startswith(f"{probe}|") for key in f.history.probes)]

    # An open finding closes only if its probe runs, and a waived failure must not keep the other tests from running.
    mutants = context.options.mutants or context.plan.name == "full" or any(f.is_open for f in of("mutant"))
    hurry = all(finding.is_open or finding.status == "fixed" for finding in of("test-broke"))
    return Asked(context.test_command, mutants, hurry, context.requires_run)


def run_tests(work: Work, change: Change, asked: "Asked") -> Probed | None:
    if not work.runner or work.target.kind != "change":
        return None
    from rebut.probes.running.suite import run_probes

    return run_probes(probe_context(change, work.policy), work.runner, asked, lambda s: work.progress(_TESTS, s, False))


def _as_ruled(work: Work, signals: list[tuple[str, Signal]]) -> list[tuple[str, Signal]]:
    """A stored ruling may name a secret by its place in the file, where the probe goes by its value."""
    if all(name != "secret" for name, _ in signals):
        return signals
    subjects = {
        (finding.file, frozenset(ruled_on(work.ws, finding))): subject
        for finding in dismissed(work.ws)
        for key in finding.history.probes[:1]
        if not is_by_value(subject := key.split("|")[1])
    }

    def named(signal: Signal) -> Signal:
        values = frozenset(values_at(work.change.head.tree, signal.file, signal.line))
        return replace(signal, subject=subjects.get((signal.file, values), signal.subject))

    return [(name, named(signal) if subjects and name == "secret" else signal) for name, signal in signals]


def _failures(work: Work, probed: Probed) -> dict[str, Text]:
    return {name: work.ws.mask(Message("checked.probe-broke", name=name, error=e)) for name, e in probed.failed.items()}


def _by_running(finding: Finding) -> bool:
    return any(key.partition("|")[0] in NEED_RUN for key in finding.history.probes)


def _joined(read: Probed, ran: Probed | None) -> Probed:
    if ran is None:
        return read
    names = [*read.ran, *ran.ran], read.failed | ran.failed
    return replace(
        ran,
        signals=[*read.signals, *ran.signals],
        ran=names[0],
        failed=names[1],
        idle=read.idle | ran.idle,
        gaps=read.gaps,
    )


def _run_all(work: Work, change: Change, asked: "Asked | None") -> Probed:
    return _joined(
        probe_change(change, work.policy), run_tests(work, change, replace(asked, hurry=False)) if asked else None
    )


def _findings(work: Work, probed: Probed) -> list[Finding]:
    """A fault that one probe reads and another meets by running is one finding."""
    same: dict[str, list[tuple[str, Signal]]] = {}
    blockers: dict[tuple[str, int], str] = {}
    for name, signal in probed.signals:
        key, place = signal_key(name, signal), (signal.file, signal.line)
        if signal.severity == "P1" and name in RUNNING_PROBES and place in blockers:
            same[blockers[place]].append((name, signal))
        elif signal.severity:
            same[key] = [(name, signal)]
            blockers |= {place: key} if signal.severity == "P1" and signal.file else {}
    return [_finding(work, signals) for signals in same.values()]


def _finding(work: Work, signals: list[tuple[str, Signal]]) -> Finding:
    (name, signal), change = signals[0], work.change
    assert signal.severity
    keys = list(dict.fromkeys(signal_key(*each) for each in signals))
    tests = list(dict.fromkeys(test for _, each in signals for test in each.tests))
    finding = Finding(
        *("", signal.title, signal.description, signal.severity, signal.confidence),
        file=signal.file or None,
        line=signal.line or None,
        sources=list(dict.fromkeys(f"{PROBE}/{probe}" for probe, _ in signals)),
        status="confirmed" if signal.severity == "P1" else "unverified",
        suggestion=signal.suggestion,
        kind=name,
        history=History(probes=keys, test_command=work.test_command, tests=tests),
    )
    view = change.head if signal.file in change.head.tree.entries else change.base
    return anchors.raised(anchors.placed(finding, change, view, signal.file, signal.line), change, *keys)


def _recheck(
    work: Work, findings: Sequence[Finding], probed: Probed, asked: "Asked | None" = None
) -> tuple[list[Finding], list[Text]]:
    """The probes' earlier findings, closed where the probe is now silent; and what could not be told."""
    # Probes report only what a change introduced, so silence counts only from the base where the finding arose.
    by_base = {work.target.base: probed}
    checked, unknown, need_run = [], list[Text](), []
    for finding in (finding for finding in findings if finding.history.probes and finding.is_open):
        history = finding.history
        if asked and _other_tests_ran(work, finding, probed):
            if command := history.test_command:
                shown = shlex.quote(work.ws.mask(command))
                unknown.append(Message("checked.found-with-command", id=finding.id, command=shown))
            else:
                unknown.append(Message("checked.found-without-command", id=finding.id))
            continue
        if history.base not in by_base:
            usable = work.ws.repo.has(history.base)
            by_base[history.base] = _run_all(work, work.change_from(history.base), asked) if usable else probed
        # A claim holds or not whatever the base.
        older = [
            key for key in history.probes if not key.startswith(CLAIM_BROKE) and _reports(by_base[history.base], key)
        ]
        left = [key for key in history.probes if key in older or _reports(probed, key)]
        finding = apply(finding, lifecycle.ProbesReport(left))
        if not left and _fails_its_old_tests(work, finding, history.probes, asked):
            finding = apply(finding, lifecycle.Noted(Message("ruling.tests-edited")))
        elif not left and finding.askers <= {PROBE, IMPORT}:
            finding = closed(work.ws.repo, work.change.head, finding, _SILENT)
        elif not work.runner and work.target.head not in history.open_in and finding.needs_run:
            need_run.append(finding.id)
        checked.append(finding)
    if need_run:
        unknown.append(Message("checked.needs-run", ids=need_run))
    return checked, unknown


def _fails_its_old_tests(work: Work, finding: Finding, keys: list[str], asked: "Asked | None") -> bool:
    """For tests inside source files. Those in files of their own are the `old-tests` probe's."""
    repo, history = work.ws.repo, finding.history
    if not any(key.startswith("test-broke|") for key in keys) or not repo.has(history.base):
        return False
    tree = with_old_tests(repo, history.open_in[-1], work.target.head, inline_only=True)
    probed = tree and _run_all(work, work.change_between(history.base, tree), asked)
    return bool(probed and ("test-broke" not in probed.ran or any(name == "test-broke" for name, _ in probed.signals)))


def _other_tests_ran(work: Work, finding: Finding, probed: Probed) -> bool:
    """A narrower command is silent about the tests that it leaves out."""
    history = finding.history
    by_tests = any(key.partition("|")[0] in set(RUNNING_PROBES) - set(WITHOUT_TESTS) for key in history.probes)
    mended = bool(history.tests) and probed.passed.issuperset(history.tests)
    return by_tests and history.test_command != work.test_command and not mended


def _reports(probed: Probed, key: str) -> bool:
    probe, _, rest = key.partition("|")
    is_undecided = any((probe, part) in probed.undecided for part in rest.rpartition("|"))
    runs = probe in NEED_RUN
    if probe in probed.failed or (runs and (probe not in probed.ran or is_undecided)):
        return True
    # A running probe turns a finding into a hint only for want of room or certainty.
    return any((signal.severity or runs) and signal_key(name, signal) == key for name, signal in probed.signals)


def _masked(work: Work, signals: list[tuple[str, Signal]]) -> list[tuple[str, Signal]]:
    """Probes read the unmasked trees, and may quote a secret without its name, or only the start of one."""
    diff = work.change.diff

    @cache
    def values(path: str) -> secrets.Values:
        old_path = diff.by_path[path].old_path if path in diff.by_path else path
        texts = diff.base.text(old_path), diff.head.text(path)
        return secrets.Values(value for text in texts for value in secrets.values_in(text or ""))

    def hidden(text: Text, path: str) -> Text:
        return text.altered(values(path).mask) if isinstance(text, Message) else values(path).mask(text)

    def masked(signal: Signal) -> Signal:
        texts = signal.title, signal.description, signal.suggestion
        title, description, suggestion = (hidden(work.ws.mask(text), signal.file) for text in texts)
        return replace(signal, title=title, description=description, suggestion=suggestion)

    return [(name, masked(signal)) for name, signal in signals]
