"""clang-format, where the project has settings for it and the user has it."""

import re
import shlex
from collections.abc import Iterator, Sequence

from rebut.core.job import Component
from rebut.languages.c.tools import locate
from rebut.languages.files import ancestors
from rebut.languages.language import Check
from rebut.languages.side import Side


def checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    """One for all components, as pre-commit's is."""
    files = [
        path
        for path in changed
        if re.search(r"\.(c|cc|cpp|cxx|h|hh|hpp)$", path) and not re.search(r"(^|/)(vendor|third[_-]?party)/", path)
        if any(side.has(folder, name) for folder in ancestors(path) for name in (".clang-format", "_clang-format"))
    ]
    if files and locate(side.machine, "clang-format"):
        present = [f"./{path}" if path[0] in "-@" else path for path in files if path in side.tree.entries]
        command = f"clang-format --dry-run --Werror {shlex.join(present)}"
        yield Check("clang-format", "format", "", command if present else "")
