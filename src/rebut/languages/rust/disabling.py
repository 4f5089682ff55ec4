"""A disabled Rust function returns a default where its type is known to have one, and else panics."""

import re

from rebut.languages.syntax.disabling import Disabling, Insert, start
from rebut.languages.syntax.nodes import SgNode, kinds, parts, text_of

_HAS_DEFAULT = r"bool|char|[iuf](\d+|size)|String|&('\w+ )?str|(Option|Vec|VecDeque|BTreeMap|BTreeSet)<.*>"


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    if not (first := next((node for node in parts(body) if node.kind() != "inner_attribute_item"), None)):
        return []
    result = function.field("return_type")
    is_const = any(part.kind() == "function_modifiers" and "const" in part.text() for part in parts(function))
    value = None if is_const or not result else _value(result)
    statement = f"return {value}" if value else "panic!()" if result else "return"
    return [(start(first), f"if true {{ {statement}; }} ")]


def _value(kind: SgNode) -> str | None:
    if kind.kind() == "unit_type":
        return "()"
    if re.fullmatch(r"(\w*::)*fmt::Result", kind.text()):
        return "Ok(())"
    if kind.kind() == "generic_type" and re.fullmatch(r"(\w*::)*Result", text_of(kind, "type")):
        inner = next(map(_value, parts(kind.field("type_arguments"))), None)
        return inner and f"Ok({inner})"
    # A type that is not yet known, as behind `impl`, could not be inferred.
    return (
        "Default::default()"
        if re.fullmatch(_HAS_DEFAULT, kind.text(), re.DOTALL) and "impl " not in kind.text()
        else None
    )


DISABLING = Disabling({".rs": "rust"}, kinds("function_item"), _inserts)
