from rebut.cli import common
from rebut.cli.common import Format, FormatOption
from rebut.core.plain import plain
from rebut.flows.status import status as status_of
from rebut.report.text import Printer


def status(style: FormatOption = Format.text) -> None:
    """Say what is missing, and who acts next."""
    with common.workspace() as ws:
        state, report = status_of(ws)
    if style is Format.json:
        common.print_json(plain(state))
        return
    printer = Printer()
    if report is None:
        common.say(*state.reasons)
        printer.steps(state.next)
    else:
        printer.standing(report, state.next, [f"{c.provider}/{c.role}: {c.detail or c.outcome}" for c in state.missing])
