import shlex
from pathlib import Path
from typing import Annotated

import typer

from rebut.cli import common
from rebut.core.errors import UserError
from rebut.core.plain import digest, plain
from rebut.core.verdict import Step
from rebut.messages import Locale, Message, labelled
from rebut.project.workspace import Workspace
from rebut.report.outline import VERDICTS
from rebut.report.text import Printer
from rebut.review.archive import archive
from rebut.review.claim_tests import claim_tests
from rebut.store.bundle import write_bundle
from rebut.store.files import write_whole


def export(
    review: Annotated[str | None, typer.Argument(metavar="[REVIEW]", help="Its id. Default: the last one.")] = None,
    tests: Annotated[
        bool, typer.Option("--tests", help="Write a patch that adds the claims that hold to the project's tests.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A new folder or NAME.zip, or a file for the patch. Default: with rebut's state.",
        ),
    ] = None,
    style: common.FormatOption = "text",
    lang: common.LangOption = None,
) -> None:
    """Write a review's archive: each round's requests, replies, rulings, runs and fixes, with their hashes."""
    with common.workspace() as ws:
        lang = lang or ws.settings.lang
        if tests:
            _export_tests(ws, review, output, style, lang or "en")
            return
        manifest, files = archive(ws, review, lang)
        # Outside the work tree, where a new file would cost the pass. Named by content, so a repeat finds it there.
        path = output or ws.repo.folder / "exports" / f"rebut-{manifest['review']}-{digest(manifest)[:8]}.zip"
        if output or not path.exists():
            write_bundle(files, path)
    if style == "json":
        common.print_json({"path": str(path.absolute()), "manifest": manifest})
    else:
        rounds, verdict = {each["round"] for each in manifest["rounds"]}, VERDICTS[manifest["verdict"]]
        written = Message("cli.exported", id=manifest["review"], verdict=verdict, rounds=len(rounds), files=len(files))
        common.say(written, str(path))


def _export_tests(ws: Workspace, review: str | None, output: Path | None, style: common.Format, lang: Locale) -> None:
    if output and (output.exists() or output.is_symlink()):
        raise UserError(Message("store.output-exists", path=output))
    result, patch = claim_tests(ws, review)
    name = f"rebut-{result.review}-tests-{digest(patch.decode(errors='replace'))[:8]}.patch"
    path = (output or ws.repo.folder / "exports" / name).absolute()
    steps = []
    if patch:
        write_whole(path, patch)
        # From a folder below the top, git would pass over files outside it.
        top = [] if ws.repo.root.samefile(Path.cwd()) else ["-C", str(ws.repo.root)]
        steps.append(Step(shlex.join(["git", *top, "apply", str(path)]), Message("export.step-apply")))
    if style == "json":
        common.print_json(plain(result) | {"path": str(path) if patch else None, "next": list(map(plain, steps))})
        return
    printer = Printer(lang)
    printer.sentence(Message("export.written", n=len(result.tests)) if patch else Message("export.nothing-new"))
    for title, standalone in ((Message("export.as-tests"), False), (Message("export.as-scripts"), True)):
        printer.items(
            title, [labelled(each.claim, each.path) for each in result.tests if each.standalone == standalone]
        )
    printer.items(Message("export.left-out"), [labelled(each.claim, each.why) for each in result.left_out])
    printer.steps(steps)
