from rebut.cli import common
from rebut.cli.locale import usual_lang
from rebut.cli.waiting import print_waiting
from rebut.core.plain import plain
from rebut.messages import Message, labelled
from rebut.report import outline
from rebut.report.text import Printer
from rebut.review.status import status as status_of


def status(style: common.FormatOption = "text", lang: common.LangOption = None) -> None:
    """Say what is missing, and who acts next."""
    with common.workspace() as ws:
        lang = lang or usual_lang()
        state, report = status_of(ws)
    if style == "json":
        common.print_json(plain(state))
        return
    if report and state.verdict == "waiting" and print_waiting(state.missing, lang or report.lang):
        return
    printer = Printer(lang or (report.lang if report else "en"), locate=lambda picture: ws.pictures.path(picture.id))
    if report is None:
        common.say(*map(printer.say, state.reasons))
        printer.steps(state.next)
    else:
        missing = [labelled(f"{c.provider}/{c.role}", c.detail or c.outcome) for c in state.missing]
        printer.standing(report, state.next, missing)
        printer.items(Message("heading.stand-ins"), outline.stood_in(state.fallbacks))
    if any(usage.attempts for usage in state.spent.values()):
        periods = {"run": Message("report.last-run"), "today": Message("report.today")}
        spent = [labelled(periods[name], outline.spent(usage)) for name, usage in state.spent.items()]
        printer.items(Message("heading.spent"), spent)
