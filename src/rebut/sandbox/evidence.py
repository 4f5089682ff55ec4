"""Run a script on both sides, and find out whether it shows the changed code at work."""

import posixpath
import re
from functools import cached_property

from rebut.core import hollow, paths
from rebut.core.claim import Evidence
from rebut.git.diff import Diff
from rebut.git.freeze import with_files
from rebut.languages.files import is_aside
from rebut.languages.lookup import language_of
from rebut.languages.registry import LANGUAGES, is_test
from rebut.languages.syntax.disabling import Disabled
from rebut.messages import Message, Text
from rebut.sandbox.runner import Runner
from rebut.sandbox.trial import run_trial


class Examiner:
    """Its runs are on the masked copy alone, as a reviewer's own are, so those are replayed."""

    def __init__(self, runner: Runner, diff: Diff) -> None:
        self._runner, self._diff = runner, diff

    def examine(self, language: str, script: str) -> Evidence:
        sides = run_trial(self._runner, self._diff.base.id, self._diff.head.id, language, script)
        names = {name for disabled in self._disabled.values() for name in disabled.names}
        why = hollow.why_hollow(script, names, [path for path in self._diff.head.entries if is_test(path)])
        only_with_change = sides.head.outcome == "passed" and sides.base.outcome in ("failed", "timeout")
        return Evidence(
            sides.base, sides.head, why, self._idle(language, script) if only_with_change and not why else None
        )

    def _idle(self, language: str, script: str) -> Text | None:
        def fails_on(tree: str) -> bool:
            return self._runner.script(tree, language, script, confirmed=False).outcome in ("failed", "timeout")

        if not self._product:
            return Message("claim.no-product")
        if self._disabled and fails_on(self._disabled_tree):
            return None
        if path := hollow.reads(script, self._product):
            return Message("claim.reads-source", path=path)
        # What changed in a template, a style sheet or a constant cannot be disabled, only taken back.
        if not self._disabled or (self._other_files and fails_on(self._tree_without_others)):
            return None
        return Message("claim.passes-disabled")

    @cached_property
    def _product(self) -> list[str]:
        changed = (file.path for file in self._diff.files)
        return [path for path in changed if not (is_test(path) or is_aside(path) or paths.is_docs(path))]

    @cached_property
    def _disabled(self) -> dict[str, Disabled]:
        found = {}
        for path in self._product:
            text = self._diff.head.text(path) or ""
            # Where lines were only removed, the one before them is still in their function.
            lines = [n for hunk in self._diff.hunks(path) for n in hunk.new or [hunk.new.start - 1]] if text else []
            # A page's scripts are in another language than the page.
            results = (each.disabling.applied(path, text, lines) for each in LANGUAGES.values() if each.disabling)
            if disabled := next(filter(None, results), None):
                found[path] = disabled
        return found

    @cached_property
    def _disabled_tree(self) -> str:
        files = {path: disabled.text.encode() for path, disabled in self._disabled.items()}
        return with_files(self._runner.repo, self._diff.head.id, files)

    @cached_property
    def _other_files(self) -> list[str]:
        """Those in which no function can be disabled, apart from manifests and code that only lists or imports."""
        manifests = "|".join(filter(None, (language.manifest for language in LANGUAGES.values())))

        def counts(path: str) -> bool:
            language = language_of(path)
            is_parsed = language and language.disabling and posixpath.splitext(path)[1] in language.disabling.grammars
            return not (is_parsed or paths.is_lock(path) or re.fullmatch(manifests, posixpath.basename(path)))

        return list(filter(counts, self._product))

    @cached_property
    def _tree_without_others(self) -> str:
        files = {path: self._diff.base.raw(path) for path in self._other_files}
        return with_files(self._runner.repo, self._diff.head.id, files)
