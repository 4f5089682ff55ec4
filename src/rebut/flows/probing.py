"""Turn what the probes notice into findings, and close those about which they have gone silent."""

import sys

from rebut.core.finding import PROBE, Finding, Ruling
from rebut.core.signal import Signal
from rebut.core.text import listed
from rebut.flows import tracking
from rebut.flows.changes import probe_change, signal_key
from rebut.flows.recall import admit, stamp
from rebut.flows.sitting import Sitting
from rebut.probes.injection import steering
from rebut.probes.static import Probed
from rebut.target import places

_STEERED = "The change's description tries to steer the reviewer"


def probe(sitting: Sitting, hints: bool) -> None:
    sitting.progress("probes", "running", False)
    probed = probe_change(sitting.change, sitting.policy, hints)
    if line := steering(sitting.round.purpose or ""):
        probed.signals.append(("injection", Signal(_STEERED, f"It says: {line}", "P2", 8, "", 0, "purpose")))
    sitting.signals = probed.signals
    found = {signal_key(name, signal): (name, signal) for name, signal in probed.signals if signal.severity}
    _close_silent(sitting, probed)
    admit(sitting, [(_finding(sitting, key, *found[key]), None) for key in found])
    if probed.ran:
        sitting.checked.append(f"Probes: {', '.join(probed.ran)}.")
    if probed.languages_without:
        sitting.not_checked.append(f"No probe covers {listed(probed.languages_without)}.")
    if probed.unparsed:
        sitting.not_checked.append(
            f"Python 3.{sys.version_info.minor} cannot parse {listed(probed.unparsed)}, so most probes skipped "
            f"{'them' if probed.unparsed[1:] else 'it'}. If the syntax is newer, run rebut on a newer Python."
        )
    sitting.not_checked += [f"The probe {name} broke ({error})." for name, error in probed.failed.items()]
    sitting.progress("probes", f"{len(found)} found", True)


def _finding(sitting: Sitting, key: str, name: str, signal: Signal) -> Finding:
    mask, change = sitting.ws.mask, sitting.change
    assert signal.severity
    finding = Finding("", mask(signal.title), mask(signal.description), signal.severity, signal.confidence)
    finding.file, finding.line = signal.file or None, signal.line or None
    finding.sources, finding.kind, finding.suggestion = [f"{PROBE}/{name}"], name, mask(signal.suggestion)
    finding.status = "confirmed" if signal.severity == "P1" else "unverified"
    finding.trail.probes = [key]
    view = change.head if signal.file in change.head.tree.entries else change.base
    places.settle(finding, change, view, signal.file, signal.line)
    return stamp(sitting, finding, key)


def _close_silent(sitting: Sitting, probed: Probed) -> None:
    # Probes report only what a change introduced, so silence counts only from the base where the finding arose.
    by_base = {sitting.target.base: probed}
    for finding in sitting.findings:
        trail = finding.trail
        if not trail.probes or not finding.is_open:
            continue
        if trail.base not in by_base:
            usable = sitting.ws.repo.has(trail.base)
            by_base[trail.base] = probe_change(sitting.change_from(trail.base), sitting.policy) if usable else probed
        trail.probes = [key for key in trail.probes if _speaks(by_base[trail.base], key) or _speaks(probed, key)]
        if not trail.probes and finding.askers == {PROBE}:
            ruling = Ruling("fixed", PROBE, "The probe no longer reports it.")
            tracking.close(sitting.ws.repo, sitting.change.head, finding, ruling)


def _speaks(probed: Probed, key: str) -> bool:
    broke = key.partition("|")[0] in probed.failed
    return broke or any(signal.severity and signal_key(name, signal) == key for name, signal in probed.signals)
