"""A review, a ruling or a fix in a process of its own, so that cancelling ends it as Ctrl-C would."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from rebut.core.errors import explained
from rebut.core.progress import Progress
from rebut.core.verdict import Step
from rebut.messages import Message, Text
from rebut.project.jobs import Update
from rebut.project.workspace import Workspace

_TIDYING_SECONDS = 3


class Notice(NamedTuple):
    """What came of an action."""

    text: Text
    steps: Sequence[Step] = ()
    failed: bool = False


Task = Callable[[Workspace, Progress], Notice]
"""It is pickled: a function of a module, or a `partial` of one."""


class Worker:
    def __init__(self, title: Text, task: Task, folder: Path, person: bool, on_end: Callable[[Notice], None]) -> None:
        self.title, self.updates = title, list[Update]()
        self.under_way, self.ended = threading.Event(), threading.Event()
        """The first is set once it has reported any progress, or has ended."""
        self._is_cancelled = False
        # Without -P, Python would import from the project's folder.
        command, pipe = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"], subprocess.PIPE
        self._process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe)
        threading.Thread(target=self._follow, args=(pickle.dumps((task, person)), on_end), daemon=True).start()

    def cancel(self) -> None:
        """Ends its reviewers and sandbox runs too. Each reply was stored as it came."""
        self._is_cancelled, started = True, []
        with suppress(psutil.Error):
            started = psutil.Process(self._process.pid).children(recursive=True)
        self._process.terminate()
        # These go last: it must not take their end for a result, and store that.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_TIDYING_SECONDS)
        self._process.kill()
        for process in started:
            with suppress(psutil.Error):
                process.kill()
        self.ended.wait(_TIDYING_SECONDS)

    def _follow(self, order: bytes, on_end: Callable[[Notice], None]) -> None:
        notice, process = None, self._process
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            assert process.stdin and process.stdout
            with process.stdin:
                process.stdin.write(order)
            while isinstance(said := pickle.load(process.stdout), Update):
                self.updates.append(said)
                self.under_way.set()
            notice = said
        lost = Message("page.cancelled") if self._is_cancelled else Message("page.worker-lost")
        on_end(notice or Notice(lost, failed=not self._is_cancelled))
        self.ended.set()
        self.under_way.set()
        with process:
            process.wait()


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.setswitchinterval(0.0002)
    turn, out = threading.Lock(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def tell(said: Update | Notice) -> None:
        with turn:
            out.write(pickle.dumps(said))
            out.flush()

    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            task, person = pickle.load(sys.stdin.buffer)
            with Workspace(Path.cwd(), person=person) as ws:
                notice = task(ws, lambda *said: tell(Update(*said)))
        except Exception as error:
            notice = Notice(explained(error), failed=True)
        tell(notice)
