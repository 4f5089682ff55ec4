from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.locale import usual_lang
from rebut.core.claim import Claim
from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.plain import plain
from rebut.core.run import Picture
from rebut.core.text import visible
from rebut.messages import Locale, Message
from rebut.report.data import finding_data
from rebut.report.markdown import claim_markdown, fence, finding_markdown
from rebut.report.pictures import Locate
from rebut.report.regression import standalone
from rebut.report.replies import readable
from rebut.report.text import Printer
from rebut.review.records import RawReply, claim_named, is_claim_id, last_round, raw_replies, shown_round
from rebut.review.status import carried_report


def show(
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A finding (F-001), a claim (C1) or a review.")
    ] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="The models' replies, unverified. JSON has the exact text.")
    ] = False,
    proof: Annotated[bool, typer.Option("--proof", help="Its script, ready to keep as a test.")] = False,
    style: common.ReportFormatOption = "text",
    verbose: common.VerboseOption = False,
    lang: common.LangOption = None,
) -> None:
    """Print the last report, or one finding or claim."""
    is_finding, is_claim = (name or "").upper().startswith("F-"), is_claim_id(name or "")
    if style in ("sarif", "html") and (is_finding or is_claim or raw):
        raise UserError(Message("cli.format-needs-report", format=style))
    with common.workspace() as ws:
        lang = lang or usual_lang()

        def locate(picture: Picture) -> Path | None:
            return ws.pictures.path(picture.id)

        if name and is_finding:
            finding = ws.reviews.finding(name)[0]
            if proof:
                _print_proof(finding, style)
            else:
                _print_finding(finding, style, lang or last_round(ws, finding.history.reviews[-1]).lang, locate)
        elif name and is_claim:
            current = shown_round(ws)
            claim = claim_named(current, name)
            if proof:
                _print_script(claim, style)
            else:
                _print_claim(claim, style, lang or current.lang, locate)
        elif proof:
            raise UserError(Message("cli.proof-needs-finding"))
        elif raw:
            _print_replies(raw_replies(ws, shown_round(ws, name)), style)
        else:
            common.print_report(carried_report(ws, shown_round(ws, name)), style, lang, verbose=verbose)


def _print_finding(finding: Finding, style: common.ReportFormat, lang: Locale, locate: Locate) -> None:
    if style in common.DATA_FORMATS:
        common.print_data(finding_data(finding), style)
    elif style == "markdown":
        print(finding_markdown(finding, lang, locate=locate))
    else:
        Printer(lang, locate=locate).finding(finding, whole=True)


def _print_claim(claim: Claim, style: common.ReportFormat, lang: Locale, locate: Locate) -> None:
    if style in common.DATA_FORMATS:
        common.print_data(plain(claim), style)
    elif style == "markdown":
        print(claim_markdown(claim, lang, locate))
    else:
        Printer(lang, locate=locate).claim(claim)


def _print_script(claim: Claim, style: common.ReportFormat) -> None:
    if not claim.holds:
        raise UserError(Message("claims.does-not-hold", id=claim.id, why=claim.reason))
    if style in common.DATA_FORMATS:
        common.print_data(plain(claim), style)
    else:
        test = standalone(claim.text, claim.language, claim.script)
        print(fence(test, claim.language) if style == "markdown" else test)


def _print_proof(finding: Finding, style: common.ReportFormat) -> None:
    proof = finding.proof
    if proof is None or proof.outcome != "reproduced":
        why = proof.reason if proof else Message("cli.how-to-get-proof")
        raise UserError(Message("cli.no-proof", id=finding.id, why=why))
    if style in common.DATA_FORMATS:
        common.print_data(plain(proof), style)
    else:
        test = standalone(finding.title, proof.language, proof.script)
        print(fence(test, proof.language) if style == "markdown" else test)


def _print_replies(replies: list[RawReply], style: common.ReportFormat) -> None:
    if style in common.DATA_FORMATS:
        common.print_data([plain(reply) for reply in replies], style)
        return
    for reply in replies:
        text = readable(reply.text)
        text = fence(text) if style == "markdown" else indent(visible(text), "  ")
        common.say(f"{reply.provider}/{reply.role}, {reply.stage}, {reply.outcome} ({reply.id}):", text, "")
    if not replies:
        common.say(Message("report.no-replies"))
