"""Notes which of the watched statements run. A `sitecustomize` imports it, so the programs that a test starts are
watched too."""

from __future__ import annotations

import os
import sys
from json import dumps, loads

# Taken by name, because tests patch `os`.
from os import O_APPEND, O_CREAT, O_WRONLY, close, write
from os import open as open_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# Not pathlib, which is slow to import: this loads in every process.
_HERE = __file__.rpartition("/")[0]
with open(_HERE + "/plan.json", "rb") as _plan, open(_HERE + "/root", "rb") as _root:  # noqa: PTH123
    PLAN, ROOT = loads(_plan.read()), os.fsdecode(_root.read())[:-1] + "/"
STARTED_BY = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
ran: set[int] = set()
"""The numbers of the statements that ran since the pytest plug-in last emptied it."""

_TOOL = 4
_LOG = _HERE + "/log"
_WATCHED = {ROOT + path: {int(line): n for line, n in lines.items()} for path, lines in PLAN["watch"].items()}
_monitoring: Any = getattr(sys, "monitoring", None)
_logged: set[int] = set()
_worth_tracing: dict[tuple[str, int, str], bool] = {}
_files: dict[str, dict[int, int]] = {}


def log(**row: object) -> None:
    """Written at once, so that a crash or a time-out loses nothing."""
    file = open_file(_LOG, O_WRONLY | O_APPEND | O_CREAT, 0o600)
    write(file, dumps(row).encode() + b"\n")
    close(file)


def _lines_of(code: CodeType) -> dict[int, int]:
    name = code.co_filename
    if name not in _files:
        _files[name] = {}
        _files[name] = _WATCHED.get(os.path.realpath(name), {})
    return _files[name]


def _note(number: int) -> None:
    ran.add(number)
    if number not in _logged:
        _logged.add(number)
        log(test=STARTED_BY, first=number)


def _on_line(code: CodeType, line: int) -> object:
    number = _lines_of(code).get(line)
    if number is None:
        return _monitoring.DISABLE
    _note(number)
    return None


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    code = frame.f_code
    lines = _lines_of(code)
    if not lines:
        return None
    place = code.co_filename, code.co_firstlineno, code.co_name
    if place not in _worth_tracing:
        _worth_tracing[place] = any(line in lines for _, line in findlinestarts(code))
    return _on_event if _worth_tracing[place] else None


def _on_event(frame: FrameType, event: str, argument: object) -> Any:
    number = _files[frame.f_code.co_filename].get(frame.f_lineno)
    if number is not None and event == "line":
        _note(number)
    return _on_event


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen":
        program, words, _, variables = arguments
        unwatched = _HERE not in str((os.environ if variables is None else variables).get("PYTHONPATH"))
        if unwatched and ("python" in f"{program} {words}" or str(program).startswith(sys.prefix + "/bin/")):
            log(test="", unwatched=True)


def watch() -> None:
    """Called again before each test, since a test may have put a tracer of its own in our place."""
    if _WATCHED and not _monitoring:
        threading.settrace(_on_call)
        sys.settrace(_on_call)


if _WATCHED:
    import threading
    from dis import findlinestarts

    if _monitoring:
        _monitoring.use_tool_id(_TOOL, "rebut")
        _monitoring.register_callback(_TOOL, _monitoring.events.LINE, _on_line)
        _monitoring.set_events(_TOOL, _monitoring.events.LINE)
    sys.addaudithook(_on_audit)
    watch()
