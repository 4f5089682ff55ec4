"""A disabled Go function returns zero values."""

from rebut.languages.syntax.disabling import Disabling, Insert, start
from rebut.languages.syntax.nodes import SgNode, kinds

# This names none of the results' types, which a parameter can hide.
_ZERO_VALUES = " if true { defer func() { _ = recover() }(); panic(0) };"


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    return [(start(body) + 1, _ZERO_VALUES if function.field("result") else " if true { return };")]


DISABLING = Disabling({".go": "go"}, kinds("function_declaration method_declaration func_literal"), _inserts)
