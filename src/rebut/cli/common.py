"""What the verbs share: options, input files and output."""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from rebut.cli.locale import in_locale, print_error
from rebut.core.errors import UserError
from rebut.core.report import Report
from rebut.core.run import Picture
from rebut.core.text import inert, text_of, to_json
from rebut.dedupe.foreign import Foreign
from rebut.git.target import Document
from rebut.messages import Locale, Message, Text
from rebut.project import inputs
from rebut.project.evidence import evidence_in
from rebut.project.invocation import CONVERSATION_VARIABLES, GOES_ON_VARIABLE, Invocation
from rebut.project.rerun import rerun_command
from rebut.project.workspace import Workspace
from rebut.report.data import report_data

DATA_FORMATS = ("json", "yaml")
Format = Literal["text", "json"]
ReportFormat = Literal["text", "json", "markdown", "sarif", "yaml", "html"]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
ReportFormatOption = Annotated[ReportFormat, typer.Option("--format", help="How to print the report.")]
VerboseOption = Annotated[bool, typer.Option("--verbose", help="Every finding in full, and all that was checked.")]
LangOption = Annotated[Locale | None, typer.Option("--lang", help="The language of reports, findings and errors.")]
TaskOption = Annotated[str, typer.Option(envvar="REBUT_TASK", help="The task that consent is bound to.")]
ConversationOption = Annotated[
    str, typer.Option(envvar=CONVERSATION_VARIABLES, help="The conversation that consent is bound to.")
]
ReviewerOption = Annotated[list[str] | None, typer.Option("--reviewer", metavar="NAME", help="A provider, or `host`.")]
AllowOption = Annotated[
    list[str] | None, typer.Option("--allow", metavar="NAME", help="Allow a provider for this run.")
]
PythonOption = Annotated[
    str | None,
    typer.Option("--python", metavar="PATH", help="The project's interpreter, or its virtual environment."),
]
MountOption = Annotated[
    list[str] | None, typer.Option("--mount", metavar="PATH", help="A further path that runs may read.")
]
NoSandboxOption = Annotated[bool, typer.Option("--no-sandbox", help="Run code with all your rights and your network.")]

documents_read: list[Document] = []


def at_terminal() -> bool:
    # To Windows, NUL is a terminal too.
    return bool(sys.stdin and sys.stdin.isatty() and (sys.platform != "win32" or sys.stderr.isatty()))


def workspace() -> Workspace:
    return Workspace(Path.cwd(), person=at_terminal())


def document(name: str) -> Document:
    if not name:
        raise UserError(Message("cli.empty-file-name"))
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        found = inputs.bounded(None if name == "-" else Path(name), file.read)
    documents_read.append(found)
    return found


def text_from(name: str) -> str:
    return inputs.text_in(document(name))


def evidence_from(names: list[str] | None) -> dict[str, str]:
    if not names:
        return {}
    with workspace() as ws:
        return evidence_in(ws, names, document)


def command_again(ws: Workspace) -> str:
    """Also lets `rebut answer` go on with this command, should it wait for the host."""
    waited = os.environ.pop(GOES_ON_VARIABLE, "")
    words, subject = json.loads(waited) if waited else (sys.argv[1:], "")
    ws.invocation = Invocation(words, documents_read, subject)
    return rerun_command(ws, words)


def findings_from(names: list[str]) -> list[Foreign]:
    from rebut.dedupe.interchange import parse_findings

    found = []
    for each in map(document, names):
        if not (text := text_of(each.data, each.name)).strip():
            # JSON Lines with no findings look just like the output of a tool that crashed.
            print_error(Message("cli.empty-findings", name=each.name))
        found += parse_findings(text, each.name)
    return found


def say(*lines: Text) -> None:
    """Prints each on a line, in the user's language."""
    print(inert("\n".join(in_locale(lines))))


def print_json(data: object) -> None:
    print(to_json(data, indent=2))


def print_data(data: object, style: ReportFormat) -> None:
    if style == "yaml":
        from rebut.report.handoff import to_yaml

        sys.stdout.write(to_yaml(data))
    else:
        print_json(data)


def print_report(report: Report, style: ReportFormat, lang: Locale | None, *, verbose: bool = False) -> None:
    if style == "json":
        print_json(report_data(report))
    elif style == "sarif":
        from rebut.report.sarif import sarif

        print_json(sarif(report))
    elif style == "yaml":
        from rebut.report.handoff import handoff

        print_data(handoff(report), style)
    elif style == "html":
        with workspace() as ws:
            print_html(ws, report, lang)
    elif style == "markdown":
        from rebut.report.markdown import markdown

        sys.stdout.write(markdown(report, lang or report.lang, locate=picture_path))
    else:
        from rebut.report.text import Printer

        Printer(lang or report.lang, locate=picture_path).report(report, verbose=verbose)


def picture_path(picture: Picture) -> Path | None:
    with workspace() as ws:
        return ws.pictures.path(picture.id)


def print_html(ws: Workspace, report: Report, lang: Locale | None) -> None:
    from rebut.web.single import single_file

    print(single_file(ws, report, lang or report.lang))


def print_standing(report: Report, style: ReportFormat, lang: Locale | None) -> None:
    """After a change to a report that was read before: as text, only where it now stands."""
    if style != "text":
        print_report(report, style, lang)
        return
    from rebut.report.text import Printer

    Printer(lang or report.lang, locate=picture_path).standing(report, report.next)
