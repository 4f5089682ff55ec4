"""A script, a proof's or a claim's, as a file to keep among a project's tests."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Container
from itertools import count

from rebut.core.text import one_line
from rebut.git.view import View
from rebut.languages.files import is_specimen
from rebut.languages.language import test_name
from rebut.languages.registry import SCRIPTS
from rebut.messages import Text

_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def standalone(title: Text, language: str, script: str) -> str:
    """It exits 0 where the script does."""
    return SCRIPTS[language].standalone(one_line(str(title)), _cleaned(script))


def as_test(
    view: View, title: Text, language: str, script: str, near: str, taken: Container[str]
) -> tuple[str, str] | None:
    """The path and the text of a new test. None unless the project has a test whose form the script can take."""
    form = SCRIPTS[language].as_test
    if not form or not (model := _neighbour(view, near, form.is_test)):
        return None
    folder, own = posixpath.split(model)
    path = free_path(view, title, lambda stem: posixpath.join(folder, form.file_name(stem, own)), taken)
    return path, form.write(one_line(str(title)), _cleaned(script), view.text(model) or "")


def free_path(view: View, title: Text, path_of: Callable[[str], str], taken: Container[str]) -> str:
    name = test_name(str(title))
    paths = (path_of(name if number == 1 else f"{name}_{number}") for number in count(1))
    return next(path for path in paths if path not in taken and path not in view.tree.entries)


def _neighbour(view: View, near: str, is_test: Callable[[str], bool]) -> str | None:
    """A test whose folder and manner the new one takes: near that file, and where most tests are."""
    tests = [path for path in view.paths if is_test(path) and not is_specimen(path)]
    crowd = Counter(map(posixpath.dirname, tests))
    # Where no quote placed it, a finding's path is whatever the model wrote.
    folder = posixpath.dirname(near).lstrip("/")

    def fit(path: str) -> tuple[int, int, int]:
        shared = posixpath.commonpath([posixpath.dirname(path), folder])
        return len(shared), crowd[posixpath.dirname(path)], ".test." in path or ".spec." in path

    return max(tests, key=fit, default=None)


def _cleaned(script: str) -> str:
    return re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], script.replace("\r\n", "\n")).strip("\n")
