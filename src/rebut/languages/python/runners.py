"""Which runner a component's tests are for, and in which folder the project starts it."""

import glob
import posixpath
import re
from fnmatch import fnmatch
from typing import Any, Literal

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_specimen
from rebut.languages.python.installed import installed
from rebut.languages.python.manifests import listed, parse_ini, table, text_of, toml, upward
from rebut.languages.python.remembered import remembered
from rebut.languages.side import Layout, Side

USUAL_NAME = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_OTHER_NAME = re.compile(r"(^|/)(test[^/]*|[^/]*_tests)\.py$")
_DEFINES_TEST = re.compile(r"(?m)^(?:async )?def test|^class .*Test|^ {2,4}(?:async )?def test|^\tdef test")
_INI_SECTIONS = {"pytest.ini": "pytest", ".pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}


@remembered
def pytest_settings(tree: Tree, folder: str) -> dict[str, Any] | None:
    """None if the folder has none."""
    tables = [toml(tree, folder, name).get("pytest") for name in ("pytest.toml", ".pytest.toml")]
    tables += [parse_ini(text_of(tree, folder, name)).get(section) for name, section in _INI_SECTIONS.items()]
    tables += [table(toml(tree, folder), "tool").get("pytest")]
    found = next((table(one, "ini_options") or one for one in tables if isinstance(one, dict)), None)
    return {} if found is None and posixpath.join(folder, "pytest.ini") in tree.entries else found


def _setting(settings: dict[str, Any] | None, key: str) -> list[str]:
    return [word for value in listed((settings or {}).get(key)) for word in str(value).split()]


def names_its_tests(tree: Tree, folder: str) -> list[str]:
    """The patterns of `python_files`."""
    found = (settings for one in upward(folder) if (settings := pytest_settings(tree, one)) is not None)
    return _setting(next(found, None), "python_files")


def test_files(tree: Tree, layout: Layout, folder: str) -> list[str]:
    code = layout.code.get(Component(folder, "Python"), [])
    files, patterns = [path for path in code if not is_specimen(path)], names_its_tests(tree, folder)
    named = [path for path in files if any(fnmatch(f"/{path}", f"*/{one}") for one in patterns)]
    usual = [path for path in files if USUAL_NAME.search(path)]
    # A package's `tests.py` may only hold helpers for its users' tests.
    others = (path for path in files if _OTHER_NAME.search(path) and paths.is_test(path))
    return named or usual or [path for path in others if _DEFINES_TEST.search(tree.text(path) or "")]


@remembered
def runner_of(side: Side, folder: str) -> Literal["pytest", "unittest", "django"]:
    has, files = installed(side, folder), f"{glob.escape(posixpath.join(folder, ''))}*.py"
    is_django = "DJANGO_SETTINGS_MODULE" in side.text(folder, "manage.py")
    if (has.has("pytest") and not is_django) or not test_files(side.tree, side.layout, folder):
        return "pytest"
    is_set_up = pytest_settings(side.tree, folder) is not None
    if side.tree.files_with(["import pytest", "from pytest"], files) or (is_set_up and has.has("pytest")):
        return "pytest"
    return "django" if is_django else "unittest" if side.tree.files_with(["unittest"], files) else "pytest"


@remembered
def start_of(side: Side, folder: str) -> str:
    """A project around it runs its tests if they share the environment, and the outer one's settings take them in."""
    tree, tests = side.tree, test_files(side.tree, side.layout, folder)
    for above in ancestors(folder) if runner_of(side, folder) == "pytest" else ():
        settings = pytest_settings(tree, above)
        if settings is None and not side.has(above, "conftest.py"):
            continue
        if installed(side, above).python != installed(side, folder).python:
            break
        if not (places := _setting(settings, "testpaths")):
            return above if pytest_settings(tree, folder) is None else folder
        patterns = [posixpath.normpath(posixpath.join(above, place)) for place in places]
        ways = {way or "." for test in tests for way in (test, *ancestors(test))}
        is_named = any(fnmatch(way, one) and way.count("/") >= one.count("/") for way in ways for one in patterns)
        return above if is_named else folder
    return folder
