"""The change, as probes and languages are given it."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, TypeVar, cast

from rebut.core import paths
from rebut.core.change import FileChange
from rebut.core.record import dataclass
from rebut.git.diff import Diff
from rebut.git.tree import Tree

T = TypeVar("T")


@dataclass
class ProbeContext:
    diff: Diff
    files: list[FileChange]
    """The changed files that are under review: none that is binary, generated or excluded."""
    excluded: Callable[[str], bool]
    """Whether policy keeps a path out of reviews. No signal may point into one."""
    hints: bool = False
    """Whether a model will read the hints. Probes that give nothing else run only then."""
    trusted: Tree | None = None
    """The shared base, if it is not the diff's."""
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def languages(self) -> set[str]:
        """Those of the files, as `core.paths.language` names them."""
        return {name for file in self.files for path in (file.path, file.old_path) if (name := paths.language(path))}

    @property
    def rule_trees(self) -> tuple[Tree, Tree]:
        """The trees whose ast-grep rules hold."""
        return self.trusted or self.diff.base, self.diff.head

    def shared(self, make: Callable[["ProbeContext"], T]) -> T:
        """`make(context)`, computed once for all probes."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])
