"""A fix may change a test in one way: by undoing an edit that the reviewed work made to match new behaviour."""

from collections.abc import Iterable

from rebut.core.finding import Finding
from rebut.git.diff import Diff
from rebut.git.tree import split_lines
from rebut.languages.files import is_among_tests
from rebut.messages import Message, Text
from rebut.probes.running.trial import Trial
from rebut.review.work import Work

Swap = tuple[tuple[str, ...], tuple[str, ...]]


def about_old_tests(findings: Iterable[Finding]) -> list[str]:
    """Ids of the open `old-tests` findings. Asking to fix one means that the new behaviour is not intended."""
    return [f.id for f in findings if f.is_open and any(key.startswith("old-tests|") for key in f.history.probes)]


def restored(work: Work, tree: str) -> list[str]:
    """The test files that lose lines in `tree`, each only to what the base had in its place."""
    reviewed, edit = work.change.diff, work.ws.repo.diff(work.target.head, tree)
    return [
        file.path
        for file in edit.files
        if file.new and file.path == file.old_path and is_among_tests(file.path)
        if (undone := {(new, old) for old, new in _swaps(edit, file.path)}) and undone <= _swaps(reviewed, file.path)
    ]


def weakening(trial: Trial) -> Text | None:
    """A test that the work only made stricter passes in its old form too, and must stay as strict."""
    if not trial.suite:
        return Message("refusal.restores-without-command")
    as_reviewed, put_back = trial.test(trial.old_tests_on_new_code), trial.test(trial.new_tests_on_old_code)
    if not (as_reviewed.run.ended and put_back.run.ended):
        return Message("refusal.restores-unchecked")
    if weakened := sorted(as_reviewed.failed.keys() - put_back.failed.keys()):
        return Message("refusal.weakens", tests=weakened)
    return None


def _swaps(diff: Diff, path: str) -> set[Swap]:
    """The lines before and after, of each hunk that removes some."""
    if not (file := diff.by_path.get(path)):
        return set()
    old, new = split_lines(diff.base.text(file.old_path) or ""), split_lines(diff.head.text(path) or "")
    return {
        (tuple(old[n - 1] for n in hunk.old), tuple(new[n - 1] for n in hunk.new))
        for hunk in diff.hunks(path)
        if hunk.old
    }
