"""Tell a dependency that the environment lacks, which is no fault of the code, from a broken import."""

import re
import sys

from rebut.probes.probe import Scene
from rebut.probes.python.project import projects
from rebut.probes.running.results import Failure
from rebut.probes.syntax import table
from rebut.probes.syntax.javascript.modules import stem_of

_IN_PYTHON = re.compile(r"No module named '?(\w+)(?:'|$)")
# As Node, jest and Vite say it.
_IN_JAVASCRIPT = re.compile(
    r"""(?:Cannot find (?:module|package) '|Failed to resolve import "|Failed to load url )([@\w][^'"\s]*)"""
)


def missing_package(scene: Scene, failure: Failure) -> str | None:
    """The dependency that the environment lacks, if that is why it failed."""
    importer = next((path for path, _ in reversed(failure.frames) if path in scene.diff.head.entries), "")
    if match := _IN_PYTHON.search(failure.message):
        name = match[1]
        own = name in sys.stdlib_module_names or any(one.top(name, importer) for one in scene.shared(projects))
        return None if own else name
    match = _IN_JAVASCRIPT.search(failure.message)
    return match[1] if match and not _is_own_alias(scene, match[1], importer) else None


def _is_own_alias(scene: Scene, module: str, importer: str) -> bool:
    """Whether it stands for a path in the project that is neither a dependency nor left to a build."""
    base, head = scene.shared(table.projects)
    importer = importer or "package.json"
    package = "/".join(module.split("/")[: 1 + module.startswith("@")])
    if f'"{package}"' in head.text(head.nearest(importer, "package.json") or "package.json"):
        return False
    if stem := stem_of(head, importer, module) or stem_of(base, importer, module):
        return not any(head.ignores(stem + end) for end in ("", ".js", ".ts", "/index.js"))
    # No package can have such a name.
    return module.startswith("@/")
