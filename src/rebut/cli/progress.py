"""Progress on standard error: a live line for each reviewer in a terminal, else only notices."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rebut.cli.locale import chosen_locale, print_error
from rebut.core.text import one_line
from rebut.messages import Text, labelled, say


@contextmanager
def progress_display(*, log: bool = False) -> Iterator[Callable[[Text, Text, bool], None]]:
    """With `log`, where there is no terminal, a line says when each has ended."""
    if not sys.stderr.isatty():
        yield log_progress if log else log_notices
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(finished_text="·"),
        TextColumn("{task.description}", markup=False, style="bold"),
        TextColumn("{task.fields[state]}", markup=False),
        TimeElapsedColumn(),
    )
    tasks: dict[Text, TaskID] = {}
    lock, locale = threading.Lock(), chosen_locale()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:

        def update(who: Text, state: Text, done: bool) -> None:
            if done and who == "rebut":
                # A row of the display would be cut at the terminal's edge, overwritten by the next notice, and erased.
                display.console.print(
                    one_line(say(labelled(who, state), locale)), markup=False, highlight=False, emoji=False
                )
                return
            with lock:
                if who not in tasks:
                    tasks[who] = display.add_task(one_line(say(who, locale)), total=1, state="")
                display.update(tasks[who], state=one_line(say(state, locale)), completed=int(done))

        yield update


def log_progress(who: Text, state: Text, done: bool) -> None:
    if done:
        print_error(labelled(who, state))


def log_notices(who: Text, state: Text, done: bool) -> None:
    """What rebut says in its own name, such as why it waits, is in no report."""
    log_progress(who, state, done and who == "rebut")
