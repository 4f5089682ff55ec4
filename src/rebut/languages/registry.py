"""All the languages that `core.paths.LANGUAGES` lists. They are slow to load: `lookup.py` gives one at a time."""

import re
from typing import TYPE_CHECKING, Literal

from rebut.core import paths
from rebut.languages.files import is_among_tests
from rebut.languages.lookup import language_named

LANGUAGES = {one.name: one for row in paths.LANGUAGES.values() for one in map(language_named, row)}
SCRIPTS = {script.name: script for language in LANGUAGES.values() for script in language.scripts}
ANALYSES = [language.analysis for language in LANGUAGES.values() if language.analysis]

if TYPE_CHECKING:
    ScriptName = str
else:
    ScriptName = Literal[tuple(SCRIPTS)]


def script_language(path: str) -> str:
    """By the file's ending. It is no key of `SCRIPTS` if such a script cannot be run."""
    if path.endswith(SCRIPTS["drive"].suffix):
        return "drive"
    return (paths.language(path) or "").lower().replace("c++", "cpp")


def is_test(path: str) -> bool:
    """Whether it is a test, or serves tests, by a common convention or by that of some language."""
    return is_among_tests(path) or any(re.search(one.test_files, path) for one in LANGUAGES.values() if one.test_files)
