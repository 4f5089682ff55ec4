"""Fit the project's rule files into a request, and check the rule that a finding cites."""

import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rebut.core.finding import Finding, Quote
from rebut.core.paths import is_rule_file
from rebut.core.report import RuleUse
from rebut.core.rule_text import quoted
from rebut.core.text import listed, one_line
from rebut.git.copies import DEFUSED
from rebut.git.rule_files import FOR_REVIEWERS, RuleFile, Scope
from rebut.review.work import Work
from rebut.roles.prompts import Material, fenced, frame

STAGES = ("review", "verify", "fix")
_MOST_CHARS, _SHORTEST_PIECE, _NAMES_CHARS = 40_000, 300, 500
_CAPTION = "A rule file of the project, as it was before this change:"
_CUT = 'These rule files apply too, and are cut short or left out. If you can, read them, on the side "base":'


class Sent(NamedTuple):
    materials: Sequence[Material] = ()
    remarks: Sequence[str] = ()
    uses: Sequence[RuleUse] = ()

    @property
    def is_cut(self) -> bool:
        return any(use.sent in ("part", "no_room") for use in self.uses)

    @property
    def size(self) -> int:
        return sum(len(text) + 2 for text in (*map(fenced, self.materials), *self.remarks))


def share(room: int, wanted: int) -> int:
    """Of the room for a diff of the size `wanted`: a third, or all that the diff leaves."""
    return min(_MOST_CHARS, max(room // 3, room - wanted))


def fitted(work: Work, stage: str, paths: Sequence[str], room: int, cited: Collection[str] = ()) -> Sent:
    """The rule files for these paths, nearest first, in at most `room` characters."""
    covering = [(file, scopes) for file in work.rules if (scopes := file.covering(paths))]
    first = {*cited, *(file.path for file, _ in covering if stage != "review" and _is_for_reviewers(file))}
    covering.sort(key=lambda pair: (pair[0].path not in cited, pair[0].path not in first, _rank(*pair)))
    whole = {file.path: _material(file, scopes) for file, scopes in covering if file.text is not None}
    uses = [RuleUse(file.path, "unreadable") for file, _ in covering if file.text is None]
    if not whole:
        return Sent(uses=uses)
    remark, materials = frame(f"rules-{stage}"), []
    remark += f"\n{frame('rules-cited')}" if stage == "verify" and cited else ""
    sizes = {path: len(fenced(material)) + 2 for path, material in whole.items()}
    later, room = sum(sizes.values()), room - len(remark) - 2
    room -= _NAMES_CHARS if later > room else 0
    for path, material in whole.items():
        later -= sizes[path]
        # One long file must not crowd out all that follow.
        allowed = room - min(later, room // 3) if sizes[path] > room else room
        piece = _beginning(material.text, allowed - (sizes[path] - len(material.text)))
        if piece:
            materials.append(material._replace(text=piece))
            room -= sizes[path] - len(material.text) + len(piece)
        uses.append(RuleUse(path, "whole" if piece == material.text else "part" if piece else "no_room"))
    remarks = [remark] if materials else []
    if cut := [one_line(use.file) for use in uses if use.sent in ("part", "no_room")]:
        names = (listed(cut, most) for most in range(min(len(cut), 30), -1, -1))
        materials.append(Material("rules-cut", _CUT, next(n for n in names if len(n + _CUT) + 70 <= _NAMES_CHARS)))
    return Sent(materials, remarks, uses)


def summed_up(uses: Sequence[RuleUse]) -> list[RuleUse]:
    """One for each file, which says the least that any request held of it."""
    order = ("whole", "part", "no_room", "unreadable")
    least = {use.file: use for use in sorted(uses, key=lambda use: order.index(use.sent))}
    return sorted(least.values(), key=lambda use: (use.file.count("/"), use.file))


def citation(work: Work, finding: Finding, said: Quote) -> Quote | None:
    """The rule as it stands in the shared base, if it does, is for that file, and the change wrote the place."""
    file = work.change.diff.by_path.get(finding.file or "")
    if not file or not (finding.introduced or file.status == "renamed" or (not finding.anchored and not finding.quote)):
        return None
    return _found([rules for rules in work.rules if rules.covering([file.path])], said)


def in_the_rules(work: Work, said: Quote) -> Quote | None:
    """Where a quote that names a rule file stands in the shared base."""
    name = said.file.removesuffix(DEFUSED)
    is_named = is_rule_file(name) or any(rules.path == name for rules in work.rules)
    return _found(work.rules, said) if is_named else None


def _found(files: Sequence[RuleFile], said: Quote) -> Quote | None:
    # A model may name the link, the copy or the including file instead.
    for rules in sorted(files, key=lambda rules: rules.path != said.file):
        if rules.text and (place := quoted(rules.text, said.quote, said.line)):
            return Quote(rules.path, *place)
    return None


def still_holds(work: Work, rule: Quote) -> bool:
    """A branch may since have been moved to a base that lacks the rule."""
    return any(
        quoted(text, rule.quote) for text in (work.shared.text(rule.file), *(f.text for f in work.rules)) if text
    )


def _is_for_reviewers(file: RuleFile) -> bool:
    return posixpath.basename(file.path) in FOR_REVIEWERS


def _rank(file: RuleFile, scopes: list[Scope]) -> tuple[object, ...]:
    def rank(scope: Scope) -> tuple[bool, int, int, bool]:
        depth = len(scope.folder.split("/")) if scope.folder else 0
        return bool(scope.when), -depth, scope.hops, not scope.globs

    return *min(map(rank, scopes)), not _is_for_reviewers(file), file.path


def _material(file: RuleFile, scopes: list[Scope]) -> Material:
    where = "; ".join(dict.fromkeys(map(_in_words, scopes)))
    return Material("rules", _CAPTION, f"File: {one_line(file.path)}\nApplies to: {one_line(where)}\n\n{file.body}")


def _in_words(scope: Scope) -> str:
    files = f"files under {scope.folder}/" if scope.folder else "files" if scope.globs else "all files"
    globs = f" that match {', '.join(scope.globs)}" if scope.globs else ""
    return files + globs + (f", where this is the subject: {scope.when}" if scope.when else "")


def _beginning(text: str, room: int) -> str:
    """It ends with a paragraph or else a line, where it can, since half a rule may say the opposite."""
    if len(text) <= room:
        return text
    ends = (text.rfind(mark, room // 2, max(room, 0)) for mark in ("\n\n", "\n", " "))
    return text[: next((end for end in ends if end > 0), room)] if room >= _SHORTEST_PIECE else ""
