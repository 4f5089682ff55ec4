"""Probes with one rule for all languages. Not in `probe.py`, which a hook loads without the languages."""

from collections.abc import Callable, Iterable, Iterator

from rebut.core import paths
from rebut.core.signal import Signal
from rebut.languages.analysis import Analysis, File
from rebut.languages.context import ProbeContext
from rebut.languages.lookup import language_named
from rebut.probes.probe import Probe


class _Analysed:
    """The names of the languages that have a fitting `Analysis`. Only one that is asked about is loaded."""

    def __init__(self, by_names: bool) -> None:
        self._by_names = by_names

    def __contains__(self, name: object) -> bool:
        analysis = self.analysis(str(name))
        return bool(analysis and any(paths.language(f"file{suffix}") == name for suffix in analysis.suffixes))

    def analysis(self, name: str) -> Analysis[File] | None:
        analysis = language_named(name).analysis
        return analysis if analysis and (analysis.follows_names or not self._by_names) else None


def for_each_language(
    name: str, check: Callable[[ProbeContext, Analysis[File]], Iterable[Signal]], *, by_names: bool = False
) -> Probe:
    """A probe whose one rule serves every language that has an `Analysis`."""
    able = _Analysed(by_names)

    def check_each(context: ProbeContext) -> Iterator[Signal]:
        for language in sorted({language_named(each).name for each in context.languages}):
            if analysis := able.analysis(language):
                yield from check(context, analysis)

    return Probe(name, able, check_each)
