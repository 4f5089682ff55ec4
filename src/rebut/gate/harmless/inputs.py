"""Files that a program, a test or an agent takes as input, so that any byte of them may matter."""

import posixpath
import re
from functools import cached_property

from rebut.core import paths
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_among_tests, is_specimen

_RECORDED = r"(?i)(^|/)(_*(\w*fixtures?|snapshots?|goldens?|baselines?|cassettes|skills?)_*|tests/(ui|compile-fail))/"
_PROMPT = r"(?i)(^|/)_*(prompts?|personas?)_*/|(?<![a-z])prompts?(?![a-z])[^/]*$"
_ABOUT = r"(?i)(^|/)(readme[^/]*|(changelog|changes|history|news|authors|contributing|licen[cs]e|notice)(\.[^/]+)?)$"
_MANUAL = r"(?i)^([^/]+/)?(docs?|documentation)/"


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
        name, entries = posixpath.basename(path), self._tree.entries
        folders = [folder for folder in ancestors(path) if folder]
        if any(f"{folder}/SKILL.md" in entries for folder in folders):
            return True
        if re.search(_ABOUT, path):
            return False
        # A manual has scripts of its own that list its pages, and comments in the code point to it.
        in_manual = re.search(_MANUAL, path)
        if any(f"{each}/__init__.py" in entries if in_manual else each in self._with_source for each in folders):
            return True
        naming = self._tree.files_with([f'{name}"', f"{name}'", f"embed {path}"] if in_manual else [name])
        return any(paths.language(each) and not re.search(_MANUAL, each) for each in naming)

    @cached_property
    def _included(self) -> set[str]:
        from rebut.git.rule_files import included_files

        return included_files(self._tree)

    @cached_property
    def _with_source(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._tree.entries if paths.language(path)}
