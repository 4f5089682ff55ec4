"""The outcome of `rebut fix`, for a terminal and as data."""

from typing import Any

from rich.text import Text

from rebut.core.plain import plain
from rebut.core.repair import Repair
from rebut.core.text import inert, one_line
from rebut.messages import Message
from rebut.report import outline, short
from rebut.report.data import report_data
from rebut.report.text import Printer

_DIFF = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}
_HEADERS = ("diff --git ", "index ", "new file mode ")


def repair_data(repair: Repair) -> dict[str, Any]:
    return {**plain(repair), "review": repair.review and report_data(repair.review)}


def print_repair(printer: Printer, repair: Repair, *, verbose: bool = False) -> None:
    printer.banner(repair.status, ", ".join(repair.findings))
    for reason in repair.reasons:
        printer.line(Text(inert(printer.say(reason))))
    if repair.summary:
        printer.heading(Message("heading.fixer-says"))
        printer.prose(repair.summary)
    if repair.patch and repair.patch_file and repair.status != "waiting":
        printer.heading(Message("heading.patch"))
        _patch(printer, repair.patch, repair.tests)
        printer.sentence(Message("report.patch-file"), "dim", 2)
        printer.console.print(Text(f"  {one_line(repair.patch_file)}", "dim"), soft_wrap=True)
    if (fresh := repair.review) and repair.status != "waiting":
        printer.heading(Message("heading.fresh-review"))
        printer.headline(fresh, verbose=verbose)
        for finding in fresh.findings:
            if finding.is_open and finding.shelf == "shown":
                printer.console.print()
                (printer.finding if verbose or finding.reaches(fresh.fail_on) else printer.brief)(finding, fresh.claims)
    if repair.status != "waiting":
        printer.items(Message("heading.checked"), repair.checked)
        lacking = [*repair.not_checked, *((outline if verbose else short).not_checked(fresh) if fresh else [])]
        printer.items(Message("heading.not-checked"), list(dict.fromkeys(lacking)))
    printer.steps(repair.next)


def _patch(printer: Printer, patch: str, tests: list[str]) -> None:
    """The kept proofs were shown with their findings, and would bury the fix."""
    for piece in f"\n{patch}".split("\ndiff --git ")[1:]:
        if any(f"\n+++ b/{path}\n" in piece for path in tests):
            continue
        for line in f"diff --git {piece}".rstrip("\n").split("\n"):
            if not line.startswith(_HEADERS):
                style = next((style for start, style in _DIFF.items() if line.startswith(start)), "")
                printer.console.print(Text(f"  {one_line(line).expandtabs(4)}", style), soft_wrap=True)
    for path in tests:
        printer.sentence(Message("report.adds-proof", path=path), "green", 2)
