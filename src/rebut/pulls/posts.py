"""Put a report on its pull request: a status, a thread for each finding on the diff, and one summary."""

from rebut.core.report import Report
from rebut.core.text import one_line
from rebut.forges.api import understood
from rebut.forges.markers import fields_of, marker
from rebut.messages import Locale, Message, Text, labelled, say, sentences
from rebut.project.workspace import Workspace
from rebut.pulls import pictures
from rebut.pulls.inline import Inline
from rebut.pulls.opened import Opened
from rebut.pulls.pipeline import ADVISORY_STATUS, STATUS
from rebut.report import comments, level, outline

_STATUS_TEXT = 140


def post(ws: Workspace, opened: Opened, report: Report, lang: Locale, *, advisory: bool) -> list[Text]:
    """Returns what it did, in sentences. Posting the same again changes no comment."""
    forge, url = opened.forge, opened.pull.url
    if report.platform and report.platform.moved:
        return [Message("pull.moved", url=url)]
    with understood(opened.address.site), ws.lock(f"post:{opened.target.thread}"):
        _set_status(opened, report, lang, advisory)
        if opened.queued:
            return [Message("pull.status-set", commit=opened.queued[:8])]
        me, folder = forge.me(), pictures.write_pictures(ws, report)
        inline = Inline(ws, opened, report, lang, me)
        # Behind a breaker the report is that of an earlier head, and so are its lines.
        if report.target.head == opened.target.head:
            inline.update()
        text = comments.summary(
            report, inline.with_thread, lang, advisory=advisory, pictures_at=pictures.address() if folder else None
        )
        body = f"{marker('summary', review=report.review)}\n{text}".strip()
        own = next((each for each in forge.comments() if fields_of(each, "summary", me) is not None), None)
        if own is None:
            forge.comment(body)
        elif own.body.strip() != body:
            forge.edit(own, body)
    written = [Message("pull.pictures-written", folder=folder)] if folder else []
    return [
        Message("pull.posted", url=url, begun=inline.begun, closed=inline.closed),
        *written,
        *dict.fromkeys(inline.trouble),
    ]


def _set_status(opened: Opened, report: Report, lang: Locale, advisory: bool) -> None:
    # Under another name, so that a rule which requires rebut is never met by an advisory run.
    name = ADVISORY_STATUS if advisory else STATUS
    tally = level.tally(report)
    why = [Message("report.sentence", text=tally)] if tally else report.reasons
    said = labelled(outline.verdict(report), sentences([*why, *level.shortfall(report)]))
    # GitHub refuses characters of four bytes.
    text = "".join(char for char in one_line(say(said, lang)) if ord(char) < 0x10000)
    opened.forge.set_status(
        opened.queued or opened.pull.head, name, "pass" if advisory else report.verdict, text[:_STATUS_TEXT]
    )
