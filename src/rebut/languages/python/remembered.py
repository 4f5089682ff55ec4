"""Every job of every project asks for Python's tools, so what takes time to find is found once."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Function = TypeVar("_Function", bound=Callable[..., Any])


def remembered(function: _Function) -> _Function:
    """For as long as its first argument lives: a tree, a side or the machine, each of which serves one command."""
    known: WeakKeyDictionary[object, dict[object, object]] = WeakKeyDictionary()

    def answer(owner: object, *arguments: object) -> object:
        answers = known.setdefault(owner, {})
        if arguments not in answers:
            answers[arguments] = function(owner, *arguments)
        return answers[arguments]

    return cast(_Function, answer)
