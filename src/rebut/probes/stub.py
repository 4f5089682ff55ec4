"""A function that looks finished and does nothing."""

import re
from collections.abc import Iterator

from rebut.core.signal import Signal
from rebut.languages.analysis import Analysis, Body, File, Symbol, parses
from rebut.languages.context import ProbeContext
from rebut.messages import Message, Text, sentences
from rebut.probes.every_language import for_each_language

_UNFINISHED = re.compile(
    r"\b(TODO|FIXME|XXX)\b|\btodo!|(?i:\b(not implemented yet|not yet implemented|implement (this|me|later)"
    r"|in a real (implementation|app|system))\b|(#|//|/\*)\s*(placeholder|stub)\b)|待实现|暂未实现"
)
_MEANT = re.compile(
    r"(?i)overrid|overwrit|subclass|\bhooks?\b|no-?op|do(es)? nothing|nothing to|abstract|intentional|on purpose"
    r"|not supported|unsupported|not support|deprecated|compatib|by default|\bdefault\b|must implement"
)
_EFFECTS: dict[Body, Text] = {
    "raises": Message("stub.raises"),
    "empty": Message("stub.empty"),
    "constant": Message("stub.constant"),
}


def check(context: ProbeContext, analysis: Analysis[File]) -> Iterator[Signal]:
    pairs = analysis.changed(context)
    old_symbols = {old: analysis.symbols(context, old) for old, _ in pairs if old}
    for old, new in pairs:
        if not (new and analysis.is_product(new) and parses(old, new)):
            continue
        for name, function in analysis.symbols(context, new).items():
            if (body := function.body()) is None or body == "works":
                continue
            before = old_symbols[old].get(name) if old else None
            # A stub that only moved from another file is not new.
            earlier = [before] if before else [symbols[name] for symbols in old_symbols.values() if name in symbols]
            if any(was.body() == body for was in earlier) or function.is_never_stub():
                continue
            worked = bool(before and before.body() == "works" and (body != "constant" or before.uses_input()))
            admitted = bool(_UNFINISHED.search(function.text()))
            if admitted or not _may_be_meant(function, worked):
                effect = analysis.stub_effects.get(body, _EFFECTS[body])
                yield _signal(new.path, function, effect, admitted, worked)


def _may_be_meant(function: Symbol, worked: bool) -> bool:
    is_new_constant = function.body() == "constant" and not worked
    return is_new_constant or bool(_MEANT.search(function.text())) or function.may_be_hook(worked)


def _signal(path: str, function: Symbol, effect: Text, admitted: bool, worked: bool) -> Signal:
    name, body = function.name, function.body()
    plain = admitted or (worked and body != "constant")
    cause = Message("stub.emptied") if worked else Message("stub.admitted") if admitted else ""
    return Signal(
        Message("stub.title", name=name),
        sentences([Message("stub.effect", name=name, effect=effect), cause]),
        "P2" if plain or body == "raises" else "P3",
        8 if plain else 6,
        path,
        function.line,
        name,
        Message("stub.advice"),
    )


PROBE = for_each_language("stub", check)
