import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.locale import chosen_locale
from rebut.cli.progress import progress_display
from rebut.core.progress import Progress, silent
from rebut.core.report import Report
from rebut.messages import Message
from rebut.report.markdown import markdown
from rebut.report.text import Printer
from rebut.setup.demo import PURPOSE, Demo, make_shop, opened
from rebut.setup.demo_replies import BROKEN, MENDED, PAGE
from rebut.web.single import single_file

KeepOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Also make the broken shop here, to practise on.")
]


def demo(keep: KeepOption = None, style: common.ReportFormatOption = "text") -> None:
    """Review a web shop whose tests are green and whose new button does nothing, then its fix. Needs no model.

    Formats other than text give the first review alone.
    """
    if keep:
        make_shop(keep.resolve())
    with opened() as shop:
        if style == "text":
            raise typer.Exit(0 if _tell(shop) else 1)
        report = shop.review_change(silent)
        report.next = []
        if style == "html":
            common.print_html(shop.ws, report, chosen_locale())
        elif style == "markdown":
            sys.stdout.write(markdown(report, chosen_locale(), locate=shop.copy_of))
        else:
            common.print_report(report, style, chosen_locale())
        raise typer.Exit(0 if shop.went_as_told(report, None) else 1)


def _tell(shop: Demo) -> bool:
    common.say(Message("demo.scripted"), "", Message("demo.opening", purpose=PURPOSE), "")
    common.say("  $ python -m unittest", f"  {shop.run_tests()}", "", "  $ rebut review", "")
    change = _show(shop, shop.review_change, "block.html")
    common.say("", Message("demo.fix", file=PAGE), "", f"  - {BROKEN}", f"  + {MENDED}", "", "  $ rebut review", "")
    fix = _show(shop, shop.review_fix, "pass.html")
    if not shop.went_as_told(change, fix):
        common.say("", Message("demo.missed"))
        return False
    if shop.no_sandbox:
        common.say("", Message("demo.no-sandbox", why=shop.no_sandbox))
    elif shop.no_browser:
        common.say("", Message("demo.no-browser", why=shop.no_browser))
    else:
        common.say("", Message("demo.caught"))
    common.say(Message("demo.next"))
    return True


def _show(shop: Demo, review: Callable[[Progress], Report], name: str) -> Report:
    with progress_display() if sys.stderr.isatty() else nullcontext(silent) as progress:
        report = review(progress)
    # Those commands would be for the demo's own store.
    report.next = []
    (file := shop.folder / name).write_text(single_file(shop.ws, report, chosen_locale()), encoding="utf-8")
    Printer(chosen_locale(), locate=shop.copy_of).report(report)
    common.say("", Message("demo.report", address=file.as_uri()))
    return report
