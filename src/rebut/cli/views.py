"""What `discuss`, `advise` and `judge` share."""

import sys
from dataclasses import dataclass
from typing import Annotated

import typer

from rebut.advice.opinions import consult
from rebut.advice.views import Speech, Views
from rebut.cli import common
from rebut.cli.progress import progress_display
from rebut.cli.waiting import print_waiting
from rebut.core.plain import plain
from rebut.core.verdict import EXIT_CODES
from rebut.messages import Locale, Message, Text
from rebut.project.workspace import Workspace
from rebut.report.outline import LESS_INDEPENDENT
from rebut.report.speeches import SpeechPrinter
from rebut.report.text import Printer
from rebut.review.options import Options


@dataclass
class ViewOptions:
    """An option group."""

    evidence: Annotated[
        list[str] | None, typer.Option("--evidence", metavar="FILE", help="A log, a plan or a screenshot to consider.")
    ] = None
    reviewer: common.ReviewerOption = None
    allow: common.AllowOption = None
    style: common.FormatOption = "text"
    lang: common.LangOption = None
    task: common.TaskOption = ""
    conversation: common.ConversationOption = ""

    def options(self, ws: Workspace) -> Options:
        return Options(
            evidence=common.evidence_from(self.evidence),
            reviewers=self.reviewer or [],
            allow=self.allow or [],
            lang=self.lang,
            task=self.task,
            conversation=self.conversation,
            again=common.command_again(ws),
        )


def consult_and_print(given: ViewOptions, role: str, finding: str | None, text: str) -> None:
    with common.workspace() as ws:
        options, lang = given.options(ws), given.lang or ws.settings.lang or "en"
        with progress_display() as progress:
            views = consult(ws, options, role, finding, text, progress)
    for speech in views.speeches if given.style == "text" else []:
        print_prose(f"{speech.provider}/{speech.role}", speech.text, lang)
    finish(views, given.style, lang)


class Terminal(SpeechPrinter):
    """The audience of a discussion."""

    def begin(self, speech: Speech) -> None:
        self.printer.heading(Message("cli.speech", round=speech.round, provider=speech.provider, role=speech.role))


def print_prose(title: Text, text: str, lang: Locale) -> None:
    printer = Printer(lang)
    printer.heading(title)
    printer.prose(text)
    sys.stdout.flush()


def finish(views: Views, style: common.Format, lang: Locale) -> None:
    if style == "json":
        common.print_json(plain(views))
    elif not print_waiting(views.calls, lang):
        printer = Printer(lang)
        printer.items(Message("heading.not-finished"), views.reasons)
        printer.steps(views.next)
        if views.less_independent and views.speeches:
            common.say("", printer.say(LESS_INDEPENDENT))
    raise typer.Exit(EXIT_CODES["pass" if views.status == "done" else views.status])
