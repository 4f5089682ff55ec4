"""A pytest plug-in that logs each test's outcome and what it ran, and that runs only the tests that the plan names."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

_watcher: Any = import_module("rebut_tracer")
_ONLY = set(_watcher.PLAN["only"])
_SIEVE = _watcher.PLAN["sieve"]


def _log(**row: object) -> None:
    if not _SIEVE:
        _watcher.log(**row)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    # pytest-cov would take the place of our tracer, and slow every run.
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    option = config.option
    option.maxfail, option.continue_on_collection_errors = _watcher.PLAN["most_failures"], True
    option.tbstyle, option.no_cov = "line", True
    if _ONLY:
        option.numprocesses, option.dist = 0, "no"
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: Any) -> None:
    # A pytest that a test starts is not ours to report on.
    os.environ.pop("PYTEST_ADDOPTS", None)
    root = Path(str(session.config.rootdir))
    _log(test="", pytest=os.path.relpath(root, _watcher.ROOT))
    # A whole file may also be named from the top of the project.
    others = [Path(_watcher.ROOT, test) for test in _ONLY if "::" not in test and not (root / test).exists()]
    _ONLY.update(os.path.relpath(path, root) for path in others if path.exists())
    if _ONLY:
        files = sorted({root / test.partition("::")[0] for test in _ONLY})
        session.config.args = [str(file) for file in files if file.exists()] or session.config.args


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    if _ONLY:
        items[:] = [item for item in items if _is_wanted(item.nodeid)]


def _is_wanted(test: str) -> bool:
    return not _ONLY.isdisjoint((test, test.partition("[")[0], test.partition("::")[0]))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool | None:
    if not _SIEVE:
        return None
    if not session.testsfailed:
        import_module("rebut_sieve").sieve(session, _SIEVE, _watcher.ROOT, _watcher.log)
    return True


def pytest_collectreport(report: Any) -> None:
    if report.failed or Path(report.nodeid).suffix == ".py":
        _log(test=report.nodeid, outcome=report.outcome, collected=True)


def pytest_runtest_logstart(nodeid: str) -> None:
    _log_what_ran("")
    _log(test=nodeid, started=True)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "teardown":
        _log_what_ran(report.nodeid)
    if report.when == "call" or not report.passed:
        _log(test=report.nodeid, outcome=report.outcome, seconds=round(report.duration, 3))


def _log_what_ran(test: str) -> None:
    if test or _watcher.ran:
        _log(test=test, ran=format(sum(1 << number for number in set(_watcher.ran)), "x"))
        _watcher.ran.clear()


def pytest_exception_interact(call: Any, report: Any) -> None:
    error = call.excinfo.value
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        error = error.__cause__ or error.__context__ or error
    places = ((os.path.realpath(frame.f_code.co_filename), n) for frame, n in traceback.walk_tb(error.__traceback__))
    frames = [(path[len(_watcher.ROOT) :], line) for path, line in places if path.startswith(_watcher.ROOT)]
    message = traceback.format_exception_only(type(error), error)[-1].strip()
    _log(test=report.nodeid, message=message[:400], frames=frames[-20:])
