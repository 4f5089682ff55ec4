"""Batches as JSON."""

from typing import TYPE_CHECKING, Any

from rebut.batch.state import BatchState
from rebut.core.plain import plain
from rebut.report.data import finding_data

if TYPE_CHECKING:
    from rebut.batch.pipeline import Outcome


def outcome_data(outcome: "Outcome") -> dict[str, Any]:
    names = ("verdict", "patch", "passes", "applied", "checked", "not_checked", "trouble")
    findings = [finding_data(finding) for finding in outcome.findings]
    return dict(plain(outcome.state)) | {name: getattr(outcome, name) for name in names} | {"findings": findings}


def listing(states: list[BatchState]) -> list[dict[str, Any]]:
    return [{key: value for key, value in plain(state).items() if key != "items"} for state in states]
