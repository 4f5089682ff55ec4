import typer

from rebut.cli.batch import control, start
from rebut.cli.option_groups import with_groups_expanded
from rebut.cli.verb import Verb

batch = typer.Typer(
    no_args_is_help=True,
    help="""Work through many items under a budget: failures, review threads or files.

Exit codes: 0 all is done, 1 something failed or must be fixed, 3 items are left out, 4 it waits for an answer.""",
)
for _verb in (start.failures, start.comments, start.files, *control.VERBS):
    batch.command(_verb.__name__.rstrip("_"), cls=Verb)(with_groups_expanded(_verb))
