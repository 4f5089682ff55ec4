from typing import Annotated, Any

import typer

from rebut.cli import common
from rebut.cli.locale import in_locale, print_error
from rebut.cli.progress import progress_display
from rebut.cli.waiting import print_waiting
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.profiles import PROFILES
from rebut.core.verdict import EXIT_CODES
from rebut.git.target import Selector
from rebut.messages import Message, Text
from rebut.project.inputs import criteria_in
from rebut.review import pipeline
from rebut.review.options import Options
from rebut.review.preview import Preview
from rebut.review.preview import preview as preview_of
from rebut.sandbox.options import RunOptions, chosen


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


_WHAT, _KNOWS, _WHO = "What to review", "What reviewers know", "Who reviews"
_PULL = "With --pr"


def review(
    files: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="FILE for --code")] = None,
    base: Annotated[str | None, _option(_WHAT, "All work since this branch or commit.", metavar="REF")] = None,
    uncommitted: Annotated[bool, _option(_WHAT, "Only what is not committed.", "--uncommitted")] = False,
    staged: Annotated[bool, _option(_WHAT, "Only what is staged.", "--staged")] = False,
    commits: Annotated[str | None, _option(_WHAT, "These commits.", "--range", metavar="A..B")] = None,
    patch: Annotated[str | None, _option(_WHAT, "A patch; `-` is standard input.", metavar="FILE")] = None,
    pr: Annotated[str | None, _option(_WHAT, "A pull request, by number or URL.", metavar="REF")] = None,
    code: Annotated[list[str] | None, _option(_WHAT, "Whole source files.", metavar="FILE...")] = None,
    plan: Annotated[str | None, _option(_WHAT, "A plan, as a design review.", metavar="FILE")] = None,
    content: Annotated[str | None, _option(_WHAT, "Any other text.", metavar="FILE")] = None,
    why: Annotated[str | None, _option(_KNOWS, "What the change is for.", metavar="TEXT")] = None,
    focus: Annotated[list[str] | None, _option(_KNOWS, "A worry, for all or for one.", metavar="[NAME=]TEXT")] = None,
    evidence: Annotated[list[str] | None, _option(_KNOWS, "A log, or a PNG or JPEG.", metavar="FILE")] = None,
    criteria: Annotated[str | None, _option(_KNOWS, "Acceptance criteria to audit.", metavar="FILE")] = None,
    imports: Annotated[
        list[str] | None, _option(_WHO, "Another tool's findings, to be verified too.", "--import", metavar="FILE")
    ] = None,
    profile: Annotated[str, _option(_WHO, f"One of {', '.join(PROFILES)}. Default: quick.", metavar="NAME")] = "quick",
    reviewer: Annotated[
        list[str] | None, _option(_WHO, "A provider or `host`; two are double-blind.", metavar="NAME")
    ] = None,
    accept_single: Annotated[bool, _option(_WHO, "If one of two fails, go on.", "--accept-single")] = False,
    role: Annotated[list[str] | None, _option(_WHO, "A further role that reviews.", metavar="ID")] = None,
    verifier: Annotated[str | None, _option(_WHO, "The provider that verifies.", metavar="NAME")] = None,
    author: Annotated[
        str | None, _option(_WHO, "The model that wrote this; its own review is labelled.", metavar="MODEL")
    ] = None,
    no_verify: Annotated[bool, _option(_WHO, "Leave findings unverified.", "--no-verify")] = False,
    allow: Annotated[list[str] | None, _option(_WHO, "Allow a provider for this run.", metavar="NAME")] = None,
    post: Annotated[bool, _option(_PULL, "Post the result, and obey maintainers' commands.", "--post")] = False,
    advisory: Annotated[bool, _option(_PULL, "Exit 0 and fail no status, whatever the verdict.", "--advisory")] = False,
    import_comments: Annotated[
        list[str] | None, _option(_PULL, "Verify this account's comments too, or those of all `bots`.", metavar="WHO")
    ] = None,
    run: Annotated[
        bool | None,
        typer.Option(
            "--run/--no-run",
            help="Run tests and scripts in the sandbox: the default, but for --pr and --patch. With --run, they must.",
        ),
    ] = None,
    test_command: Annotated[str | None, typer.Option(metavar="CMD", help="The command that runs the tests.")] = None,
    mutants: Annotated[
        bool, typer.Option("--mutants", help="See whether the tests notice faults put in, as `full` does.")
    ] = False,
    python: common.PythonOption = None,
    mount: common.MountOption = None,
    no_sandbox: common.NoSandboxOption = False,
    rounds: Annotated[int | None, typer.Option(metavar="N", help="Allow this review only 1, 2 or 3 rounds.")] = None,
    new: Annotated[bool, typer.Option("--new", help="Begin again at round 1. Open P1s stay.")] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Redo void or malformed answers, and runs that timed out.")
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Show what would be sent, and send nothing.")] = False,
    style: common.ReportFormatOption = "text",
    verbose: common.VerboseOption = False,
    lang: common.LangOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
) -> None:
    """Review all work since the base, committed or not, or what an option names."""
    if files and not code:
        raise UserError(Message("cli.bare-argument", argument=files[0]))
    if verifier and no_verify:
        raise UserError(Message("cli.verifier-contradicted"))
    selector = Selector(
        base, uncommitted, staged, commits, code=[common.document(name) for name in (code or []) + (files or [])]
    )
    selector.patch, selector.plan, selector.content = (
        None if name is None else common.document(name) for name in (patch, plan, content)
    )
    options = Options(selector=selector, why=why, focus=focus or [], evidence=common.evidence_from(evidence))
    options.profile, options.reviewers, options.verifier = profile, reviewer or [], verifier
    options.verify, options.new, options.retry, options.allow = not no_verify, new, retry, allow or []
    options.roles, options.accept_single, options.author = role or [], accept_single, author
    options.imports = common.findings_from(imports or [])
    options.criteria = "" if criteria is None else criteria_in(common.document(criteria))
    is_own, says_how = pr is None and patch is None, bool(mutants or test_command or python or mount or no_sandbox)
    if says_how and (run is False or not (run or is_own)):
        raise UserError(Message("cli.needs-run"))
    given = RunOptions(python, mount or [], no_sandbox)
    options.run = chosen(says_how or run, given, is_own=is_own and plan is None and content is None)
    options.test_command, options.mutants = test_command, mutants
    options.rounds = rounds
    options.task, options.conversation, options.lang = task, conversation, lang
    if pr is None and (post or advisory or import_comments):
        raise UserError(Message("cli.needs-pr"))
    with common.workspace() as ws:
        lang = lang or ws.settings.lang
        options.again = common.command_again(ws)
        if pr is not None:
            from rebut.pulls.pipeline import prepare, review_pull
            from rebut.pulls.posts import post as post_report

            opened = prepare(ws, options, pr, import_comments or [])
        if preview:
            _print_preview(preview_of(ws, options), style)
            return
        with progress_display(log=verbose) as progress:
            if pr is None:
                report = pipeline.review(ws, options, progress)
            else:
                report = review_pull(ws, opened, options, progress, commands=post)
        if style != "text" or not print_waiting(report.calls, lang or report.lang):
            common.print_report(report, style, lang, verbose=verbose)
        if post:
            print_error(*post_report(ws, opened, report, lang or report.lang, advisory=advisory))
    raise typer.Exit(0 if advisory else EXIT_CODES[report.verdict])


def _print_preview(preview: Preview, style: common.ReportFormat) -> None:
    if style in common.DATA_FORMATS:
        common.print_data(plain(preview), style)
        return
    for request in preview.requests:
        state: Text = (
            Message("cli.request-cached")
            if request.cached
            else "; ".join(in_locale(request.obstacles)) or Message("cli.request-ready")
        )
        common.say(
            Message(
                "cli.request-preview",
                provider=request.provider,
                destination=request.destination,
                role=request.role,
                bytes=request.bytes,
                state=state,
            )
        )
        print(request.body, end="\n\n")
    common.say(*preview.notes, Message("cli.preview-only"))
