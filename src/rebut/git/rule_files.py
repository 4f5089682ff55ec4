"""Find a tree's rule files, and the files that each is for. Links are followed inside the tree, never on disk."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from rebut.core import paths, rule_text
from rebut.core.change import LINK
from rebut.core.record import dataclass
from rebut.git.partial import NotFetchedError
from rebut.git.tree import Tree, decode
from rebut.git.view import View

_MOST_HOPS, _MOST_LINKS = 5, 20
_TOOLS_FOLDER = re.compile(r"(^|/)\.(claude|cursor|github)(/(rules|instructions)(/.+)?)?$")
_DOCUMENT = re.compile(r"(?i)\.(md|mdc|markdown|rst|txt)$")
FOR_REVIEWERS = ("REVIEW.md", "TECH.md")


class Scope(NamedTuple):
    folder: str
    globs: tuple[str, ...] = ()
    when: str = ""
    """Of a rule that has only a description, by which its reader decides whether it applies."""
    hops: int = 0
    """How many includes away it is from a rule file."""

    def holds(self, path: str) -> bool:
        return not self.folder or path.startswith(f"{self.folder}/")

    def covers(self, candidates: Sequence[str]) -> bool:
        inside = [path for path in candidates if self.holds(path)]
        if not (inside and self.globs):
            return bool(inside)
        matches = paths.matcher([re.sub(r"^\./", "/", each) for g in self.globs for each in rule_text.expanded(g)])
        # In a nested rule, people write patterns from its folder or from the top.
        return any(matches(path) or matches(path.removeprefix(f"{self.folder}/")) for path in inside)


@dataclass
class RuleFile:
    path: str
    text: str | None
    """Masked. None if it cannot be read or may not be sent."""
    scopes: list[Scope] = field(default_factory=list)

    @cached_property
    def body(self) -> str:
        return rule_text.parsed(self.text or "").body

    def covering(self, candidates: Sequence[str]) -> list[Scope]:
        return [scope for scope in self.scopes if scope.covers(candidates)]


def rule_files(view: View, changed: Sequence[str]) -> list[RuleFile]:
    """Those that are for any of these paths. Links and copies of one text are one file with several scopes."""
    files: dict[str, RuleFile] = {}
    for path, text, scope in _reached(view, changed):
        file = RuleFile(path, text)
        if text is None or not rule_text.only_includes(file.body):
            file = files.setdefault(path if text is None else "\n" + " ".join(file.body.split()), file)
            file.scopes += [scope] * (scope not in file.scopes)
    return list(files.values())


def included_files(tree: Tree) -> set[str]:
    """The files that hold rules although their names do not say so: those that rule files include or link to."""
    reached = _reached(View(tree, lambda path: False), None)
    return {path for path, _, _ in reached if path in tree.entries and not paths.is_rule_file(path)}


def _reached(view: View, changed: Sequence[str] | None) -> Iterator[tuple[str, str | None, Scope]]:
    """Path, text and scope. With no paths given, of every rule file, whenever it applies."""
    named = ((name, Scope(folder)) for name in _names(view.tree) if (folder := paths.rule_folder(name)) is not None)
    queue = [(name, scope) for name, scope in named if changed is None or scope.covers(changed)]
    seen, texts = set(), dict[str, str | None]()
    # It grows while it is read, so each file is first met at its fewest hops.
    for name, outer in queue:
        path = _resolved(view.tree, name) or name
        if path not in texts:
            texts[path] = view.text(path) if view.shows(name) else None
        rule = rule_text.parsed(texts[path] or "")
        scope = _scope(name, rule, outer) or (outer if changed is None else None)
        if not scope or (key := (path, scope._replace(hops=0))) in seen:
            continue
        seen.add(key)
        if changed is None or scope.covers(changed):
            too_deep = scope.hops > _MOST_HOPS
            yield path, None if too_deep else texts[path], scope
            inner = scope._replace(hops=scope.hops + 1)
            queue += [] if too_deep else [(each, inner) for each in _included(view.tree, name, path, rule.body, scope)]


def _scope(name: str, rule: rule_text.RuleText, outer: Scope) -> Scope | None:
    """None for a rule that its own tool would not apply in a review."""
    if "code-review" in rule.said("excludeagent"):
        return None
    if rule.said("alwaysapply").lower() == "true":
        return outer
    if rule.globs:
        return outer._replace(globs=tuple(rule.globs))
    if outer.hops or not rule.settings or not re.search(r"\.cursor/rules/|\.github/instructions/", name):
        return outer
    return outer._replace(when=rule.said("description")) if rule.said("description") else None


def _included(tree: Tree, name: str, path: str, body: str, scope: Scope) -> Iterator[str]:
    for written in rule_text.includes(body):
        folders = (posixpath.dirname(path), posixpath.dirname(name), scope.folder, "")
        places = (posixpath.normpath(posixpath.join(folder, written)) for folder in folders)
        if found := next((place for place in places if _resolved(tree, place) in tree.entries), None):
            own = paths.rule_folder(found)
            # The rule file of a folder further down stays that folder's, whoever points to it.
            if not (own and own != scope.folder and scope.holds(own)):
                yield found
        elif _DOCUMENT.search(written):
            yield written


def _names(tree: Tree) -> Iterator[str]:
    """With the names that files have through a linked folder, such as `.cursor/rules`. Links come last."""
    links = [path for path, entry in tree.entries.items() if entry.mode == LINK]
    yield from (path for path, entry in tree.entries.items() if entry.is_file)
    for link in links:
        yield link
        if _TOOLS_FOLDER.search(link) and (folder := _resolved(tree, link)):
            yield from (link + path.removeprefix(folder) for path in tree.entries if path.startswith(f"{folder}/"))


def _resolved(tree: Tree, path: str) -> str | None:
    """None if it leads out of the tree or in a circle."""
    for _ in range(_MOST_LINKS):
        parts = path.split("/")
        if parts[0] in ("", ".."):
            return None
        starts = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
        link = next((each for each in starts if each in tree.entries and tree.entries[each].mode == LINK), None)
        if link is None:
            return path
        try:
            target = decode(tree.objects.read(tree.entries[link].oid))
        except NotFetchedError:
            return None
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target) + path.removeprefix(link))
    return None
