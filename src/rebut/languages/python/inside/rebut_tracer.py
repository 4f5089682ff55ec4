"""Notes which of the watched statements run. A `sitecustomize` imports it, so the programs that a test starts are
watched too."""

from __future__ import annotations

import atexit
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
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

_LOG = _HERE + "/log"
_WATCHED: dict[str, list[list[int]]] = {ROOT + path: rows for path, rows in PLAN["watch"].items()}
"""For each statement: its number, column, first line and last line."""
_logged: set[int] = set()
_marked: list[CodeType] = []
_traced: dict[str, dict[int, list[int]]] = {}
_get_code = SourceFileLoader.get_code


def log(**row: object) -> None:
    """Written at once, so that a crash or a time-out loses nothing."""
    file = open_file(_LOG, O_WRONLY | O_APPEND | O_CREAT, 0o600)
    write(file, dumps(row).encode() + b"\n")
    close(file)


def _note(number: int) -> None:
    ran.add(number)
    if number not in _logged:
        _logged.add(number)
        log(test=STARTED_BY, first=number)


def _get_marked_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """A call before each watched statement costs next to nothing, where a tracer triples a suite's time."""
    rows = _WATCHED.get(os.path.realpath(loader.path))
    if not rows:
        return _get_code(loader, name)
    import ast

    numbers = {(line, column): number for number, column, line, _ in rows}

    class Marker(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            self.generic_visit(node)
            if not isinstance(node, ast.stmt) or (node.lineno, node.col_offset) not in numbers:
                return node
            call = ast.parse(f"__rebut_ran__({numbers[node.lineno, node.col_offset]})").body[0]
            for part in ast.walk(call):
                ast.copy_location(part, node)
            return [call, node]

    tree = Marker().visit(ast.parse(loader.get_data(loader.path), loader.path))
    _marked.append(compile(tree, loader.path, "exec", dont_inherit=True))
    return _marked[-1]


def _trace_unless_marked(code: CodeType) -> None:
    """For a file that runs as a script, or comes through a loader of its own."""
    name = getattr(code, "co_filename", "<")
    if name[:1] == "<" or name in _traced or any(code is each for each in _marked):
        return
    for number, _, first, last in _WATCHED.get(os.path.realpath(name), ()):
        for line in range(first, last + 1):
            _traced.setdefault(name, {}).setdefault(line, []).append(number)
    if name in _traced:
        import threading

        threading.settrace(_on_event)
        sys.settrace(_on_event)


def _on_event(frame: FrameType, event: str, argument: object) -> Any:
    lines = _traced.get(frame.f_code.co_filename)
    for number in lines.get(frame.f_lineno, ()) if lines and event == "line" else ():
        _note(number)
    return _on_event if lines else None


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        _trace_unless_marked(arguments[0])
    elif event == "subprocess.Popen":
        program, words, _, variables = arguments
        unwatched = _HERE not in str((os.environ if variables is None else variables).get("PYTHONPATH"))
        if unwatched and ("python" in f"{program} {words}" or str(program).startswith(sys.prefix + "/bin/")):
            log(test="", unwatched=True)


class _Witness:
    """Notes who imports an absent package, since a test may fail of that without saying so."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in PLAN["absent"]:
            test, _, phase = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")
            # A fixture may serve the other tests of its file too.
            log(test=test.partition("::")[0] if phase == "(setup)" else test, missed=name)


def _note_loaded() -> None:
    """The files of the project's modules, and the sources of its extensions."""
    from pathlib import Path

    # Past any `__getattr__`, by which a lazy module would load now.
    modules = [object.__getattribute__(one, "__dict__") for one in list(sys.modules.values()) if _is_module(one)]
    files = {name for module in modules if isinstance(name := module.get("__file__"), str) and name.startswith(ROOT)}
    for built in Path(_HERE, "extensions").read_text().splitlines():
        extensions = loads(Path(ROOT, built).read_text()) if Path(ROOT, built).exists() else {}
        files.update(source for name, sources in extensions.items() if name in sys.modules for source in sources)
    with Path(_HERE, "loaded").open("a", encoding="utf-8", errors="replace") as file:
        file.write("".join(f"{os.path.relpath(name, ROOT)}\n" for name in sorted(files)))


def _is_module(value: object) -> bool:
    return issubclass(type(value), type(sys))


if os.access(_HERE + "/extensions", os.F_OK):
    atexit.register(_note_loaded)
if PLAN["absent"]:
    sys.meta_path.append(_Witness)
if _WATCHED:
    vars(builtins)["__rebut_ran__"] = _note
    SourceFileLoader.get_code = _get_marked_code  # type: ignore[method-assign,assignment]
if _WATCHED or PLAN["absent"]:
    sys.addaudithook(_on_audit)
