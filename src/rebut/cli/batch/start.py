"""The three sources."""

from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.batch import options
from rebut.cli.batch.invocation import begin
from rebut.core.errors import UserError
from rebut.messages import Message


def failures(
    log: Annotated[
        str | None,
        typer.Argument(metavar="LOG", help="A log or JUnit XML; `-` is standard input. Default: run --oracle."),
    ] = None,
    oracle: options.Oracle = "",
    *,
    given: options.StartOptions,
) -> None:
    """Group the failures of tests, a linter or a type checker by cause, and mend each cause."""
    from rebut.batch.sources import from_failures, tree_for

    document = None if log is None else common.document(log)
    invocation = given.invocation()
    with common.workspace() as ws:
        source = from_failures(ws, tree_for(ws, shared=bool(given.database)), document, oracle, invocation.run)
        begin(ws, source, given.plan(), invocation)


def comments(
    pull: Annotated[str, typer.Argument(metavar="REF", help="A pull request's number or address.")],
    oracle: options.Oracle = "",
    *,
    given: options.StartOptions,
) -> None:
    """Work through a pull request's open threads, and draft a reply to each. Nothing is posted."""
    from rebut.batch.comments import from_comments

    invocation = given.invocation()
    with common.workspace() as ws:
        source = from_comments(ws, pull, oracle)
        begin(ws, source, given.plan(), invocation)


def files(
    patterns: Annotated[
        list[str] | None, typer.Argument(metavar="PATTERN...", help="As in `.gitignore`. Default: all source files.")
    ] = None,
    containing: Annotated[str | None, typer.Option(metavar="TEXT", help="Only files that hold this text.")] = None,
    migrate: Annotated[str | None, typer.Option(metavar="TEXT", help="Make this change in each file.")] = None,
    oracle: options.Oracle = "",
    focus: Annotated[str, typer.Option(metavar="TEXT", help="What an audit looks at closely.")] = "",
    role: Annotated[str | None, typer.Option(metavar="ID", help="Who reads in an audit. Default: general.")] = None,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Leave an audit's findings unverified.")] = False,
    *,
    given: options.StartOptions,
) -> None:
    """Audit files, or with --migrate change each. In a migration's oracle, `{file}` stands for the item's path."""
    from rebut.batch.sources import from_files, spec_for_files, tree_for

    if migrate is None and given.apply:
        raise UserError(Message("batch-output.audit-options"))
    invocation = given.invocation()
    with common.workspace() as ws:
        tree = tree_for(ws, shared=bool(given.database))
        spec = spec_for_files(ws, tree, migrate, oracle, focus, role, verify=not no_verify)
        source = from_files(ws, spec, patterns or [], containing)
        begin(ws, source, given.plan(), invocation)
