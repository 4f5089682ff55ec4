"""Carry a pass to a tree that no review has seen: over a rebase, over harmless edits, or over both."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rebut.config.policy import Policy
from rebut.core import paths
from rebut.core.anchor import squeeze
from rebut.core.approval import Approval, assurance_of, chains
from rebut.core.change import Entry, FileChange
from rebut.core.errors import UserError
from rebut.core.signal import Signal
from rebut.git.command import GitError
from rebut.git.diff import Diff
from rebut.git.tree import Tree, split_lines
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace, excluded_by

if TYPE_CHECKING:
    from rebut.gate.harmless import Edits

_MOST_COMPARED = 4
# Without one of these, no comment admits to a stub, and the probes that parse the whole change need not run.
_MAY_ADMIT = r"(?i)todo|fixme|xxx|implement|in a real|placeholder|stub|实现"


class Carrier:
    """For the work from `base` to `head`. What it carries is stored, so that the next look is quick."""

    def __init__(self, ws: Workspace, policy: Policy, base: str, head: str) -> None:
        self._ws, self._policy, self._base, self._head = ws, policy, base, head
        self._diffs: dict[tuple[FileChange, ...], Diff] = {}
        self.objections: list[Text] = []
        """What the probes found, where only that kept a pass from being carried."""

    def over_edits(self, usable: Sequence[Approval]) -> list[Approval] | None:
        """The chain of passes that leads to the tree, the last of which is carried over harmless edits."""
        if self._policy.gate.exact:
            return None
        for way, last in list(self._starts(usable))[:_MOST_COMPARED]:
            reviewed = last.reviewed or last.head
            files = self.edits_since(reviewed)
            signals = [signal for each in (*way, last) for signal in each.signals]
            if files and self._are_small(files) and self._add_nothing(files, signals):
                link = replace(last, base=last.head, head=self._head, between=[], tested_on=self._head, signals=signals)
                link.reviewed, link.over = reviewed, [file.path for file in files]
                link.assurance = assurance_of(way or [last])
                self._save(link)
                return [*way, link]
        return None

    def over_rebase(self, approval: Approval, passed: dict[str, str]) -> Approval | None:
        """`passed` has the contents of the files in the pass. Each changed file has to have the same here, or to differ
        from that by a harmless edit."""
        files = self.edits_after_rebase(passed)
        if files is None or (files and not (self._are_small(files) and self._add_nothing(files, approval.signals))):
            return None
        if not self._probes_agree(approval.signals):
            return None
        carried = replace(approval, base=self._base, head=self._head, between=[], carried=True, reviewed="")
        carried.over = [file.path for file in files]
        self._save(carried)
        return carried

    def edits_since(self, tree: str) -> list[FileChange] | None:
        """The files that differ from that tree, if all their edits are harmless, however large."""
        # `git gc` may have deleted that tree, or a file of it.
        with suppress(GitError, UserError):
            files = self._ws.repo.diff(tree, self._head).files
            return files if self._edits.are_harmless(files) else None
        return None

    def edits_after_rebase(self, passed: dict[str, str]) -> list[FileChange] | None:
        files, has_its_work, now = [], False, self._ws.repo.diff(self._base, self._head).contents()
        if any(self._is_taken_back(path, contents) for path, contents in passed.items() if path not in now):
            return None
        for path, contents in now.items():
            old, new = contents.split(" ")
            old_then, new_then = passed.get(path, f"{old} {old}").split(" ")
            if old not in (old_then, new_then):
                return None
            has_its_work |= old != new_then
            files += [FileChange(path, path, _entry(new_then), _entry(new))] * (new != new_then)
        if not files:
            return files
        # `git gc` may have deleted what was reviewed.
        with suppress(UserError):
            return files if has_its_work and self._edits.are_harmless(files) else None
        return None

    def _is_taken_back(self, path: str, contents: str) -> bool:
        """The rest of the work may need that edit. A new file that is left out counts as a stray one."""
        old = _entry(contents.partition(" ")[0])
        return bool(old) and not paths.is_docs(path) and self._ws.repo.tree(self._head).entries.get(path) == old

    @cached_property
    def _edits(self) -> "Edits":
        from rebut.gate.harmless import Edits

        return Edits(self._ws.repo.tree(self._head))

    def _starts(self, usable: Sequence[Approval]) -> Iterator[tuple[list[Approval], Approval]]:
        """The passes to carry, newest first, each with the way to it. That is empty where it has become the base."""
        reached, seen = chains(self._base, usable), set()
        for approval in usable:
            if (way := reached.get(approval.head)) is None or approval.head in seen:
                continue
            seen.add(approval.head)
            last = way[-1] if way else approval
            # Edits are measured from a tree that was reviewed, so that small ones cannot add up.
            if not last.over or (not way and last.reviewed):
                yield way, last

    def _are_small(self, files: list[FileChange]) -> bool:
        from rebut.gate.harmless import prose

        documents = [file.path for file in files if paths.is_docs(file.path)]
        return not documents or prose.is_small(self._diff_of(files), documents)

    def _add_nothing(self, files: list[FileChange], known: list[str]) -> bool:
        """Comments and prose can still hold a secret, text that steers reviewers, or the admission of a stub."""
        from rebut.languages.context import ProbeContext
        from rebut.probes import injection, secret

        diff, excluded = self._diff_of(files), excluded_by(self._policy)
        context = ProbeContext(diff, [file for file in files if not excluded(file.path)], excluded)
        found = [signal for probe in (secret, injection) for signal in probe.check(context) if signal.severity]
        if found := [signal for signal in found if not excluded(signal.file)]:
            self._object(found)
            return False
        code = [file.path for file in context.files if paths.language(file.path)]
        return not any(_may_admit_a_stub(diff, path) for path in code) or self._probes_agree(known)

    def _probes_agree(self, known: list[str]) -> bool:
        from rebut.probes.static import probe_change, signal_key
        from rebut.project.changes import load_change

        change = load_change(self._ws, self._policy, self._base, self._base, self._head)[0]
        probed = probe_change(change, self._policy)
        new = [signal for probe, signal in probed.signals if signal.severity and signal_key(probe, signal) not in known]
        self._object(new)
        return not (new or probed.failed or probed.gaps)

    def _object(self, signals: list[Signal]) -> None:
        said = (Message("gate.new-signal", title=self._ws.mask(s.title), file=s.file, line=s.line) for s in signals[:3])
        self.objections = [*said] or self.objections

    def _diff_of(self, files: list[FileChange]) -> Diff:
        """Between two trees that hold these files alone, which spares listing all others."""
        key = tuple(files)
        if key not in self._diffs:
            repo = self._ws.repo
            before, after = Tree(repo.git, repo.objects, ""), Tree(repo.git, repo.objects, self._head)
            before.entries = {file.path: file.old for file in files if file.old}
            after.entries = {file.path: file.new for file in files if file.new}
            self._diffs[key] = Diff(before, after)
            self._diffs[key].files = files
        return self._diffs[key]

    def _save(self, approval: Approval) -> None:
        contents = self._ws.repo.diff(approval.base, approval.head).contents()
        self._ws.reviews.save_approval(self._policy.id, approval, contents)


def _entry(content: str) -> Entry | None:
    return Entry(*content.split(":")) if content else None


def _may_admit_a_stub(diff: Diff, path: str) -> bool:
    old, new = (split_lines(tree.text(path) or "") for tree in (diff.base, diff.head))
    known = {squeeze(line) for line in old}
    return any(re.search(_MAY_ADMIT, new[n - 1]) and squeeze(new[n - 1]) not in known for n in diff.added(path))
