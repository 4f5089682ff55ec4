"""What a path says about the part that a file plays in its project."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from rebut.core import paths
from rebut.git.tree import Tree

FOR_TESTS = re.compile(r"(?i)(^|[/_])(test(s|ing)?|fakes?|mocks?|examples?|migrations|bench\w*|scripts)([/_.]|$)")
_SPECIMEN = re.compile(
    r"(^|/)(\w*fixtures?|test_?data|test-data|\w*templates?|snippets|__snapshots__|corpus)/|\{[{%]"
    r"|(^|/)(tests?|testing)/(.*/)?(data|\w*cases|samples?|examples?|resources|inputs?|expected|golden)/"
)
_RUN_BY_TESTS = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?|conftest)\.py$")


def is_specimen(path: str) -> bool:
    """A template, or input for a test: it may be broken on purpose."""
    return bool(_SPECIMEN.search(paths.without_package(path)))


def is_test_module(path: str) -> bool:
    return bool(_RUN_BY_TESTS.search(path)) and not is_specimen(path)


def is_among_tests(path: str) -> bool:
    return paths.is_test(path) or bool(re.search(r"(^|/)(test_?suites?|(unit|integration)_?tests)/", path))


def may_never_run(path: str) -> bool:
    aside = is_among_tests(path) or re.search(r"(^|/)(docs?|docs_src|testing)/", path)
    return bool(aside) and not is_test_module(path)


def is_aside(path: str) -> bool:
    """Among the tests or the documentation, and so no part of the program."""
    return is_among_tests(path) or may_never_run(path)


def is_ignored(tree: Tree, path: str, endings: Sequence[str] = ("",)) -> bool:
    """Whether a `.gitignore` above the path names it, with any of the endings."""
    for folder in ancestors(path):
        ignores = paths.matcher((tree.text(posixpath.join(folder, ".gitignore")) or "").splitlines())
        if any(ignores(path.removeprefix(f"{folder}/") + ending) for ending in endings):
            return True
    return False


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, down to the root: `""`."""
    while path:
        path = posixpath.dirname(path).rstrip("/")
        yield path
