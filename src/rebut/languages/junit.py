"""Read a JUnit XML report."""

from typing import NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    suite: str
    classname: str
    name: str
    skipped: bool
    fault: ElementTree.Element | None
    """Its first `<failure>` or `<error>`."""


def cases(report: str) -> list[Case]:
    """Raises ValueError unless the report is whole XML."""
    try:
        root = ElementTree.fromstring(report.lstrip("\ufeff \t\r\n"))
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    suites = {case: suite.get("name", "") for suite in root.iter("testsuite") for case in suite}
    return [
        Case(
            suites.get(case, ""),
            case.get("classname", ""),
            case.get("name", ""),
            case.find("skipped") is not None,
            next((child for child in case if child.tag in ("failure", "error")), None),
        )
        for case in root.iter("testcase")
    ]
