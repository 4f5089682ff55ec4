"""One language at a time, loaded when it is asked for: a review that runs nothing needs only those that changed."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from rebut.core import paths
from rebut.languages.language import Language

_KEYS = {name: key for key, row in paths.LANGUAGES.items() for name in row}


def language_named(name: str) -> Language:
    """By any name in its row of `core.paths.LANGUAGES`."""
    return _load(_KEYS[name])


def language_of(path: str) -> Language | None:
    return language_named(name) if (name := paths.language(path)) else None


@cache
def _load(key: str) -> Language:
    module = f"rebut.languages.{key}"
    return import_module(module).LANGUAGE if find_spec(module) else Language(next(iter(paths.LANGUAGES[key])))
