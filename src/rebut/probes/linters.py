"""What ruff and ty newly say of the changed files, as hints for a reviewer.

Both run in a folder that holds Python sources alone, with an empty environment: they find no configuration, plug-in
or interpreter of the repository's.
"""

import importlib.util
import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rebut.core.record import dataclass
from rebut.core.signal import Signal
from rebut.git.copies import is_safe
from rebut.git.scratch import end_work_in, temporary
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.python.closure import closure
from rebut.languages.python.project import changed
from rebut.probes.probe import Probe

_MOST = 10
# Rules about behaviour. Undefined names and syntax are for `missing-name`.
_RUFF = (
    "check --isolated --no-cache --exit-zero --output-format gitlab --target-version py314"
    " --select F,B,PLE,ASYNC,RUF006,S102,S301,S307,S506,S602,S608 --ignore F401,F403,F405,F541,F821,B008,B904,B905"
)
# Versions of ty know the rule on imports by one name or the other, and warn of the wrong one, with no path.
_TY = (
    "check --exit-zero --no-progress --output-format gitlab --python-platform all --python-version 3.14"
    " --python .env --ignore import-not-found --ignore unresolved-import --ignore unresolved-reference"
)
_OPTIONS = {"ruff": _RUFF, "ty": _TY}
HINTING = tuple(_OPTIONS)
"""The probes that give only hints, so that no verdict hangs on them."""


class Diagnostic(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


@dataclass
class _Side:
    checked: list[str]
    texts: dict[str, str]
    """Of the checked files, and for ty of all that they may import."""


def installed() -> list[str]:
    """ty comes with the extra `types`."""
    return [tool for tool in _OPTIONS if tool != "ty" or importlib.util.find_spec(tool)]


@contextmanager
def started(context: ProbeContext) -> Iterator[list[Probe]]:
    """Their probes, which only wait for the result: the programs work while the other probes do."""
    with ExitStack() as stack:
        try:
            results = stack.enter_context(_working(context))
        except Exception as error:
            results = dict.fromkeys(installed(), Future())
            results["ruff"].set_exception(error)
        yield [Probe(tool, ("Python",), partial(_hints, tool, result)) for tool, result in results.items()]


@contextmanager
def _working(context: ProbeContext) -> Iterator[dict[str, Future[list[Diagnostic]]]]:
    """By tool, what the head has and the base had not."""
    pairs = [(old.path if old else "", new.path) for old, new in changed(context) if new]
    head = _side(context, context.diff.head, [new for _, new in pairs])
    base = _side(context, context.diff.base, [old for old, _ in pairs if old])
    added = {path: context.diff.added(path) for path in head.checked}
    old_paths = {new: old for old, new in pairs}
    with temporary() as root:
        _lay_out(root, head.texts, {})
        # These two stop ty's search for settings and for an environment.
        (root / "ty.toml").touch()
        (root / ".env/lib/python3.14/site-packages").mkdir(parents=True, exist_ok=True)
        pool = ThreadPoolExecutor(1)
        now = {tool: pool.submit(_run, tool, root, head.checked) for tool in installed()}
        turned = pool.submit(_lay_out, root, base.texts, head.texts)

        def fresh(tool: str) -> list[Diagnostic]:
            turned.result()
            found = now[tool].result()
            return _fresh(found, _run(tool, root, _origins(found, old_paths, head, base)), added)

        try:
            yield {tool: pool.submit(fresh, tool) for tool in installed()}
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            end_work_in(root)
            raise
        finally:
            pool.shutdown()


def _hints(tool: str, fresh: Future[list[Diagnostic]], context: ProbeContext) -> Iterator[Signal]:
    for one in sorted(fresh.result(), key=lambda one: ("test" in one.path, one))[:_MOST]:
        yield Signal(f"{tool} {one.rule}", one.message, None, 3, one.path, one.line, f"{one.rule} {one.message}")


def _side(context: ProbeContext, tree: Tree, files: list[str]) -> _Side:
    checked = list(filter(is_safe, files))
    if "ty" not in installed():
        return _Side(checked, {path: tree.text(path) or "" for path in checked})
    return _Side(checked, closure(tree, checked, lambda path: is_safe(path) and not context.excluded(path)))


def _lay_out(root: Path, texts: dict[str, str], there: dict[str, str]) -> None:
    for path in there.keys() - texts.keys():
        (root / path).unlink()
        # An empty folder would still be a package.
        with suppress(OSError):
            os.removedirs((root / path).parent)
    for path, text in texts.items() - there.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def _origins(found: list[Diagnostic], old_paths: dict[str, str], head: _Side, base: _Side) -> list[str]:
    """The base's files that may have had these: their own, and those from which their lines may have moved."""
    own = {old_paths.get(one.path) for one in found}
    rows = {path: head.texts.get(path, "").split("\n") for path in {one.path for one in found}}
    lines = {row.strip() for one in found for row in rows[one.path][one.line - 1 : one.line]}
    return [
        path
        for path in base.checked
        if path in own or not lines.isdisjoint(map(str.strip, base.texts[path].split("\n")))
    ]


def _fresh(now: list[Diagnostic], before: list[Diagnostic], added: dict[str, set[int]]) -> list[Diagnostic]:
    known = Counter((one.rule, one.message) for one in before)
    fresh = []
    # Where the base said the same, it is taken to be of a line that did not change.
    for one in sorted(now, key=lambda one: (one.line in added.get(one.path, ()), one)):
        known[one.rule, one.message] -= 1
        fresh += [one] * (known[one.rule, one.message] < 0)
    return fresh


def _run(tool: str, root: Path, files: list[str]) -> list[Diagnostic]:
    if not files:
        return []
    program = getattr(importlib.import_module(tool), f"find_{tool}_bin")()
    command = [program, *_OPTIONS[tool].split(), *(f"./{path}" for path in files)]
    env = {"HOME": str(root), "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, timeout=60, check=False)
    if done.returncode:
        raise RuntimeError(f"{tool} ended with status {done.returncode}")
    rows = json.loads(done.stdout or "[]")
    return [
        Diagnostic(
            row["location"]["path"],
            row["location"]["positions"]["begin"]["line"],
            row["check_name"],
            # A literal type spells out a string, which may be a secret.
            re.sub(r'"(?:[^"\\]|\\.)*"', '"..."', row["description"].removeprefix(f"{row['check_name']}: ")),
        )
        for row in rows
        if row["location"]["path"] and row["check_name"] != "invalid-syntax"
    ]
