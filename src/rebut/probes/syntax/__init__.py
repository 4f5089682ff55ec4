"""The probes for languages other than Python, which ast-grep parses."""

import importlib
from collections.abc import Callable, Iterable

from rebut.core.signal import Signal
from rebut.probes.probe import Scene

NAMES = ("JavaScript", "TypeScript", "Go")


def check_of(module: str) -> Callable[[Scene], Iterable[Signal]]:
    """It is loaded only where a file in one of these languages has changed."""
    return lambda scene: importlib.import_module(f"{__name__}.{module}").check(scene)
