"""Reports as JSON."""

from typing import Any

from rebut.core.finding import Finding
from rebut.core.plain import plain
from rebut.core.report import GateReport, Report


def finding_data(finding: Finding) -> dict[str, Any]:
    data = plain(finding)
    del data["history"]
    return data | {"shelf": finding.shelf, "corroborated": finding.corroborated}


def report_data(report: Report | GateReport) -> dict[str, Any]:
    lists = {"findings": report.findings} | ({"changed": report.changed} if isinstance(report, GateReport) else {})
    return plain(report) | {name: [finding_data(finding) for finding in found] for name, found in lists.items()}
