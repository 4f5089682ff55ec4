"""Secrets in what a push sends. A review sees only the last tree, and the remote gets every commit on the way."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rebut.core import secrets
from rebut.core.signal import Signal
from rebut.git import history
from rebut.git.diff import Diff
from rebut.languages.context import ProbeContext
from rebut.messages import Message, Text
from rebut.probes import secret
from rebut.project.workspace import Workspace
from rebut.tracking.secrets import dismissed, ruled_on, values_at


class Leak(NamedTuple):
    title: Text
    place: Text
    """Names the commit or the tag, and never holds the value."""
    range: str | None = None
    """A review of these commits raises it as a finding, which a person can waive."""


def leaks(ws: Workspace, pushed: str, known: Sequence[str], excluded: Callable[[str], bool]) -> Iterator[Leak]:
    """In the object `pushed` and all that it leads to, but not in the commits that `known` names to `git rev-list`."""
    repo = ws.repo
    while (kind := repo.git.line("cat-file", "-t", pushed)) == "tag":
        header, _, message = repo.objects.read(pushed).partition(b"\n\n")
        yield from _in_text(ws, message, Message("hook.tag-message", id=pushed[:12]))
        pushed = header.split()[1].decode()
    if kind == "blob":
        yield from _in_text(ws, repo.objects.read(pushed), Message("hook.blob", id=pushed[:12]))
        return
    if kind == "tree":
        found = _signals(history.all_new(repo, repo.tree(pushed).entries))
        yield from (Leak(signal.title, Message("hook.tree", id=pushed[:12], line=_line(signal))) for signal in found)
        return
    false_alarms = _FalseAlarms(ws, pushed)
    for commit, parents, diff in history.commits(repo, pushed, known):
        message = repo.objects.read(commit).partition(b"\n\n")[2]
        yield from _in_text(ws, message, Message("hook.commit-message", id=commit[:12]))
        for signal in _signals(diff):
            if not excluded(signal.file) and not false_alarms.include(diff, signal):
                commits = f"{parents[0][:12]}..{commit[:12]}" if parents else None
                yield Leak(signal.title, Message("hook.commit", id=commit[:12], line=_line(signal)), commits)


class _FalseAlarms:
    """Each holds for one value in one file, so that another key in its place is still caught."""

    def __init__(self, ws: Workspace, tip: str) -> None:
        self._ws, self._tip = ws, ws.repo.tree(tip)

    def include(self, diff: Diff, signal: Signal) -> bool:
        values = values_at(diff.head, signal.file, signal.line)
        return all((signal.file, value) in self._dismissed for value in values) or self._marked(diff, signal, values)

    def _marked(self, diff: Diff, signal: Signal, values: set[str]) -> bool:
        """The last commit still has the line, with a comment such as `gitleaks:allow` that silences the probe."""
        path, text = signal.file, self._tip.text(signal.file) or ""
        line = (diff.head.text(path) or "").split("\n")[signal.line - 1].strip()
        if not signal.line or not all(part in text for part in (line, *values)):
            return False
        last = history.all_new(self._ws.repo, {path: self._tip.entries[path]})
        # A signal with no line is about the whole file.
        return not any(not s.line or values & values_at(last.head, path, s.line) for s in _signals(last))

    @cached_property
    def _dismissed(self) -> set[tuple[str, str]]:
        return {(each.file or "", value) for each in dismissed(self._ws) for value in ruled_on(self._ws, each)}


def _signals(diff: Diff) -> list[Signal]:
    """Lock files and generated files are searched too: they are pushed like any other."""
    return [signal for signal in secret.check(ProbeContext(diff, diff.files, lambda _: False)) if signal.severity]


def _in_text(ws: Workspace, data: bytes, place: Message) -> list[Leak]:
    return [Leak(signal.title, place) for signal in _signals(history.as_file(ws.repo, "text", data))]


def _line(signal: Signal) -> str:
    return secrets.mask(signal.file) + (f":{signal.line}" if signal.line else "")
