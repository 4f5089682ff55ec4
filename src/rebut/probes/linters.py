"""What ruff and ty newly say of the changed files, as hints for a reviewer.

Both run in a folder that holds Python sources alone, with an empty environment: they find no configuration, plug-in
or interpreter of the repository's.
"""

import importlib
import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rebut.core.signal import Signal
from rebut.probes.probe import Scene
from rebut.probes.python.project import changed
from rebut.target.copies import is_safe
from rebut.target.scratch import temporary
from rebut.target.tree import Tree

_MOST = 10
# Rules about behaviour. Undefined names and syntax are for `missing-name`.
_RUFF = (
    "check --isolated --no-cache --exit-zero --output-format gitlab --target-version py314"
    " --select F,B,PLE,ASYNC,RUF006,S102,S301,S307,S506,S602,S608 --ignore F401,F403,F405,F541,F821,B008,B904,B905"
)
_TY = (
    "check --exit-zero --no-progress --output-format gitlab --python-platform all --python-version 3.14"
    " --python .env --ignore unresolved-import --ignore unresolved-reference"
)


class Diagnostic(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


def ruff(scene: Scene) -> Iterator[Signal]:
    return _new(scene, "ruff", _RUFF, lambda path: False)


def ty(scene: Scene) -> Iterator[Signal]:
    return _new(scene, "ty", _TY, lambda path: path.endswith((".py", ".pyi")) and not scene.excluded(path))


def _new(scene: Scene, tool: str, options: str, needs: Callable[[str], bool]) -> Iterator[Signal]:
    pairs = [(old.path if old else "", new.path) for old, new in changed(scene) if new]
    now = _run(tool, options, scene.diff.head, [new for _, new in pairs], needs)
    olds = [old for old, _ in pairs if old and now]
    known = Counter((one.rule, one.message) for one in _run(tool, options, scene.diff.base, olds, needs))
    fresh = []
    # Where the base said the same, it is taken to be of a line that did not change.
    for one in sorted(now, key=lambda one: (one.line in scene.diff.added(one.path), one)):
        known[one.rule, one.message] -= 1
        fresh += [one] * (known[one.rule, one.message] < 0)
    for one in sorted(fresh, key=lambda one: ("test" in one.path, one))[:_MOST]:
        yield Signal(f"{tool} {one.rule}", one.message, None, 3, one.path, one.line, f"{one.rule} {one.message}")


def _run(tool: str, options: str, tree: Tree, files: list[str], needs: Callable[[str], bool]) -> list[Diagnostic]:
    if not (files := list(filter(is_safe, files))):
        return []
    program = getattr(importlib.import_module(tool), f"find_{tool}_bin")()
    with temporary() as root:
        for path in {*files, *filter(is_safe, filter(needs, tree.entries))}:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes((tree.text(path) or "").encode())
        # These two stop ty's search for settings and for an environment.
        (root / "ty.toml").touch()
        (root / ".env/lib/python3.14/site-packages").mkdir(parents=True, exist_ok=True)
        command = [program, *options.split(), *(f"./{path}" for path in files)]
        done = subprocess.run(command, cwd=root, env={"HOME": str(root)}, capture_output=True, timeout=60, check=False)
    if done.returncode:
        raise RuntimeError(f"{tool} ended with status {done.returncode}")
    rows = (row for row in json.loads(done.stdout or "[]") if row["check_name"] != "invalid-syntax")
    return [
        Diagnostic(
            row["location"]["path"],
            row["location"]["positions"]["begin"]["line"],
            row["check_name"],
            # A literal type spells out a string, which may be a secret.
            re.sub(r'"(?:[^"\\]|\\.)*"', '"..."', row["description"].removeprefix(f"{row['check_name']}: ")),
        )
        for row in rows
    ]
