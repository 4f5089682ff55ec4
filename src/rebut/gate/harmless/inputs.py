"""Files that a program, a test or an agent takes as input, so that any byte of them may matter."""

import posixpath
import re
from functools import cached_property

from rebut.core import paths
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_among_tests, is_specimen

_RECORDED = r"(?i)(^|/)(_*(\w*fixtures?|snapshots?|goldens?|baselines?|cassettes|skills?)_*|tests/(ui|compile-fail))/"
_PROMPT = r"(?i)(^|/)_*(prompts?|personas?)_*/|(?<![a-z])prompts?(?![a-z])[^/]*$"
_FOR_PEOPLE = (
    r"(?i)(^|/)(readme|changelog|changes|history|news|authors|contributing|licen[cs]e|notice)([._-][^/]*)?$"
    r"|^(?!(src|lib)/)([^/]+/)?(docs?|documentation)/"
)


def is_taken_as_it_is(path: str) -> bool:
    """As far as its name tells."""
    if paths.is_rule_file(path) or is_specimen(path) or re.search(_RECORDED, path):
        return True
    if any(map(paths.steers_agents, path.split("/"))):
        return True
    return not paths.language(path) and (is_among_tests(path) or bool(re.search(_PROMPT, path)))


class Inputs:
    """Those that only the rest of the tree shows to be input."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def include(self, path: str) -> bool:
        if not paths.is_docs(path):
            return False
        if path in self._included:
            return True
        if re.search(_FOR_PEOPLE, path):
            return False
        if any(folder in self._with_source for folder in ancestors(path) if folder):
            return True
        return any(map(paths.language, self._tree.files_with([posixpath.basename(path)])))

    @cached_property
    def _included(self) -> set[str]:
        from rebut.git.rule_files import included_files

        return included_files(self._tree)

    @cached_property
    def _with_source(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._tree.entries if paths.language(path)}
