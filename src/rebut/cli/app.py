"""The verbs. Each is the function of its name in the module of its name."""

import importlib
import keyword
from typing import Annotated

import typer

from rebut.cli.common import documents_read
from rebut.cli.option_groups import with_groups_expanded
from rebut.cli.verb import Verb

VERBS = {
    "Review": ("review", "gate", "show", "serve", "status", "try"),
    "Other views": ("discuss", "advise", "judge"),
    "Many items": ("batch", "fanout"),
    "Exchange": ("merge", "export"),
    "Answer a review": ("fix", "rule", "waive", "decide", "learn"),
    "Answer for host": ("pending", "tool", "answer"),
    "Set up": ("init", "doctor", "allow", "revoke", "roles", "mcp", "demo"),
    "Install": ("install", "uninstall", "prune", "update", "hook"),
}


def build_app(arguments: list[str]) -> typer.Typer:
    """Only the verb that is called is loaded, or all of them for help."""
    documents_read.clear()
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
    )
    app.callback()(_root)
    verbs = {verb: group for group, names in VERBS.items() for verb in names}
    for verb in [verb for verb in arguments[:1] if verb in verbs] or verbs:
        name = f"{verb}_" if keyword.iskeyword(verb) else verb
        function = getattr(importlib.import_module(f"rebut.cli.{name}"), name)
        if isinstance(function, typer.Typer):
            app.add_typer(function, name=verb, rich_help_panel=verbs[verb])
        else:
            # What follows a tool's name is the tool's own.
            settings = {"allow_interspersed_args": verb != "tool"}
            app.command(verb, cls=Verb, rich_help_panel=verbs[verb], context_settings=settings)(
                with_groups_expanded(function)
            )
    return app


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rebut {version('rebut')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Independent, adversarial review of changes, plans and documents.

    Exit codes: 0 pass, 1 block, 2 wrong usage or set-up, 3 inconclusive, 4 waiting for an answer.
    """
