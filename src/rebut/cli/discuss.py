from typing import Annotated

import typer

from rebut.advice import discussion
from rebut.cli import common, views
from rebut.cli.progress import log_notices, log_progress
from rebut.messages import Message
from rebut.report.text import Printer

_SUMMARIES = {
    True: Message("heading.summary-agreed"),
    False: Message("heading.summary-not-agreed"),
    None: Message("advice.summary"),
}


def discuss(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="`-` is standard input.")],
    rounds: Annotated[int, typer.Option(metavar="N", help="At most this many, up to 3.")] = discussion.MOST_ROUNDS,
    focus: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]TEXT", help="What to look at, for all speakers or for one.")
    ] = None,
    *,
    given: views.ViewOptions,
) -> None:
    """Have models talk a question through, and sum up where they agree."""
    topic = common.text_from("-") if question == "-" else question
    with common.workspace() as ws:
        options, lang = given.options(ws), given.lang or ws.settings.lang or "en"
        options.focus = focus or []
        # A line of progress would land in the middle of a speech.
        shown = (log_notices, views.Terminal(Printer(lang))) if given.style == "text" else (log_progress, None)
        result = discussion.discuss(ws, options, topic, rounds, *shown)
    if result.summary and given.style == "text":
        views.print_prose(_SUMMARIES[result.agreed], result.summary, lang)
    views.finish(result, given.style, lang)
