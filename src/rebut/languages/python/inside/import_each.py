"""import_each.py PLAN LOG: import each module in a process of its own, since an import can depend on an earlier one."""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path

_SECONDS = 30


def _import(log: str, path: str, folder: str, module: str) -> None:
    root = f"{Path.cwd().resolve()}/"
    # A folder that stands behind the standard library stays there.
    if (root + folder).rstrip("/") not in sys.path[sys.path.index(str(Path(os.__file__).parent)) :]:
        sys.path.insert(0, root + folder)
    sys.argv[:] = [path]
    row: dict[str, object] = {"test": path, "outcome": "passed"}
    try:
        import_module(module)
    except Exception as error:
        places = [(os.path.realpath(f.f_code.co_filename), n) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((os.path.realpath(error.filename or ""), error.lineno or 1))
        frames = [(name[len(root) :], line) for name, line in places if name.startswith(root)]
        message = traceback.format_exception_only(type(error), error)[-1].strip()
        row.update(outcome="failed", message=message[:400], frames=frames[-20:])
    with Path(log).open("a", encoding="utf-8") as file:
        print(json.dumps(row), file=file)
    os._exit(0)


if __name__ == "__main__":
    for wanted in json.loads(Path(sys.argv[1]).read_bytes()):
        if not (child := os.fork()):
            signal.alarm(_SECONDS)
            _import(sys.argv[2], *wanted)
        os.waitpid(child, 0)
