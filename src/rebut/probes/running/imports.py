"""A changed Python module that no longer imports."""

import json
import re
from collections.abc import Iterator

from rebut.core.job import SCRATCH, Component, Job
from rebut.core.run import Run
from rebut.core.signal import Signal
from rebut.git.tree import Tree
from rebut.languages.layout import owners
from rebut.languages.python.environment import PYTHON
from rebut.languages.python.loading import from_top_package
from rebut.languages.python.project import changed, stem_of
from rebut.languages.python.runners import start_of
from rebut.languages.python.statements import is_product
from rebut.languages.python.suites import with_bytecode
from rebut.messages import Message
from rebut.probes.running.blame import grouped
from rebut.probes.running.packages import missing_package
from rebut.probes.running.results import LOG, Failure, Results, read_log
from rebut.probes.running.trial import NotCheckedError, NothingToCheckError, Trial, inside

_IN_THE_CODE = re.compile(r"(Import|ModuleNotFound|Name|Attribute|Type|Syntax|Value)Error|re\.")


def check(trial: Trial) -> Iterator[Signal]:
    diff = trial.context.diff
    olds = {
        new.path: old and old.path for old, new in changed(trial.context) if new and _is_module(diff.head, new.path)
    }
    if not olds:
        raise NothingToCheckError
    trial.tell(Message("tests.importing"))
    head = _import(trial, diff.head, list(olds))
    if not head.run.ended:
        raise NotCheckedError(Message("tests.import-ended", summary=head.run.summary))
    failed = {path: head.failed[path] for path in olds.keys() & head.failed}
    lacking = {path: name for path in failed if (name := missing_package(trial.context, failed[path]))}
    failing = sorted(path for path in failed.keys() - lacking if not _is_nameless(diff.head, path, failed[path]))
    before = _import(trial, diff.base, [old for path in sorted({*failing, *lacking}) if (old := olds[path])]).passed
    trial.lacking.update(name for path, name in lacking.items() if not olds[path] or olds[path] in before)
    again = _import(trial, diff.head, failing, attempt=1).failed
    broke = [path for path in failing if path in again and olds[path] in before]
    # A new module may only want settings or a framework that its program starts first.
    new = [
        path for path in failing if path in again and not olds[path] and _IN_THE_CODE.match(str(again[path].message))
    ]
    for group in grouped(trial, head, broke):
        title = Message("tests.import-broke", path=group.tests[0])
        yield Signal(title, group.account(head), "P1", 10, *group.place[:2], f"P1 {group.place.function}")
    for group in grouped(trial, head, new):
        title = Message("tests.new-import-fails", path=group.tests[0])
        yield Signal(title, group.account(head), "P2", 7, *group.place[:2], f"P2 {group.place.function}")
    if head.passed:
        trial.probed.checked.append(Message("tests.imported", n=len(head.passed)))
    if others := sorted(olds.keys() - head.passed - {*broke, *new}):
        if others[0] in head.failed:
            example = str(head.failed[others[0]].message)[:160]
            trial.probed.not_checked.append(Message("tests.not-importable-why", modules=others, example=example))
        else:
            trial.probed.not_checked.append(Message("tests.not-importable", modules=others))
        trial.probed.undecided |= {("import-broke", path) for path in others}
    if len(others) == len(olds):
        raise NothingToCheckError


def _is_module(tree: Tree, path: str) -> bool:
    names = stem_of("/".join(from_top_package(tree, path))).split("/")
    return is_product(tree, path) and all(name.isidentifier() and name != "__main__" for name in names)


def _is_nameless(tree: Tree, path: str, failure: Failure) -> bool:
    """Whether it lies in a package that has no name here, such as the project's own folder."""
    around = path.removesuffix("/".join(from_top_package(tree, path)))
    return _has_no_parent(failure) and f"{around}__init__.py" in tree.entries


def _has_no_parent(failure: Failure) -> bool:
    return "attempted relative import" in str(failure.message)


def _import(trial: Trial, tree: Tree, paths: list[str], attempt: int = 0) -> Results:
    """No file marks a namespace package, so what fails is tried again as part of the folder above."""
    inner = {path: "/".join(from_top_package(tree, path)) for path in paths}
    bare = {path for path, name in inner.items() if "/" not in name}
    results = _import_as(trial, tree, inner, attempt)
    while inner := {
        path: wider
        for path, name in inner.items()
        if path in results.failed and (wider := _wider(path, name, results.failed[path], path in bare))
    }:
        again = _import_as(trial, tree, inner, attempt)
        results.passed |= again.passed
        for path in inner:
            first = results.failed.pop(path)
            if later := again.failed.get(path):
                got_further = _has_no_parent(first) or missing_package(trial.context, later)
                results.failed[path] = later if got_further else first
    return results


def _wider(path: str, name: str, failure: Failure, is_bare: bool) -> str | None:
    folder = path.removesuffix(name).rstrip("/").rpartition("/")[2]
    # With a namespace package's own folder on the path, its `email.py` hides the real one.
    may_help = _has_no_parent(failure) or (is_bare and folder != "src")
    return f"{folder}/{name}" if may_help and folder.isidentifier() else None


def _import_as(trial: Trial, tree: Tree, inner: dict[str, str], attempt: int) -> Results:
    """`inner` gives for each path the end of it that names the module."""
    side, results = trial.runner.side(tree.id), Results(Run("passed"))
    layout = side.layout
    groups: dict[Component, list[tuple[str, str, str]]] = {}
    for path, name in inner.items():
        component = next(iter(owners(tree, layout, path)), layout.main("Python"))
        groups.setdefault(component, []).append((path, path.removesuffix(name), stem_of(name).replace("/", ".")))
    for component, plan in groups.items():
        scratch = {"import_each.py": inside("import_each.py"), "plan.json": json.dumps(plan)}
        opening = with_bytecode(start_of(side, component.folder))
        command = [
            "/bin/sh",
            "-c",
            f'{opening}; exec "$@"',
            "sh",
            PYTHON,
            *(f"{SCRATCH}/{name}" for name in (*scratch, LOG)),
        ]
        more = read_log(
            trial.runner.run(Job(tree.id, command, scratch, [LOG], attempt=attempt, components=(component,)))
        )
        run = more.run if results.run.ended else results.run
        results = Results(run, results.passed | more.passed, results.failed | more.failed)
    return results
