"""Code that still uses a name, a module or a signature as it was before the change."""

from collections.abc import Iterator

from rebut.core.signal import Signal
from rebut.languages.analysis import Analysis, File, StaleUse
from rebut.languages.context import ProbeContext
from rebut.messages import Message, Text, sentences
from rebut.probes.every_language import for_each_language


def check(context: ProbeContext, analysis: Analysis[File]) -> Iterator[Signal]:
    for use in analysis.stale_uses(context):
        title, cause, advice = _texts(use)
        description, confidence = sentences([cause, use.outcome]), 10 if use.severity == "P1" else 6
        yield Signal(title, description, use.severity, confidence, use.path, use.line, use.subject, advice)


def _texts(use: StaleUse) -> tuple[Text, Text, Text]:
    name, misfit = use.name, use.misfit
    if misfit is None:
        cause = Message("names.removed", name=name)
        if use.owner:
            cause = Message("names.removed-from", name=name, owner=use.owner)
        return Message("names.gone", name=name), cause, Message("names.update-use", name=name)
    cause = Message("names.rejects-call", signature=name + misfit.signature, path=misfit.path, cause=misfit.cause)
    if misfit.fitted:
        return Message("names.misfit-new", name=name), cause, Message("names.update-call")
    return Message("names.misfit", name=name), cause, Message("names.pass-arguments")


PROBE = for_each_language("stale-caller", check, by_names=True)
