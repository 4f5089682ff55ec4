"""Probes with one rule for all languages. Not in `probe.py`, which a hook loads without the languages."""

from collections.abc import Callable, Iterable
from itertools import chain

from rebut.core import paths
from rebut.core.signal import Signal
from rebut.languages.analysis import Analysis, File
from rebut.languages.context import ProbeContext
from rebut.languages.registry import ANALYSES
from rebut.probes.probe import Probe


def for_each_language(
    name: str, check: Callable[[ProbeContext, Analysis[File]], Iterable[Signal]], *, by_names: bool = False
) -> Probe:
    """A probe whose one rule serves every language that has an `Analysis`."""
    able = [analysis for analysis in ANALYSES if analysis.follows_names or not by_names]
    languages = {paths.language(f"file{suffix}") or "" for analysis in able for suffix in analysis.suffixes}
    return Probe(name, tuple(sorted(languages)), lambda context: chain(*(check(context, one) for one in able)))
