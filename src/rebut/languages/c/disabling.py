"""A disabled C or C++ function returns zero where its type is known to have one, and else stops the program."""

import re

from rebut.languages.syntax.disabling import Disabling, Insert, end, returns_value, start
from rebut.languages.syntax.nodes import SgNode, kind_of, kinds, parts, text_of

_QUALIFIERS = r"\b(static|inline|extern|const|volatile|virtual|friend|explicit)\b"
_NUMBER = r"\b(bool|_Bool|char|short|int|long|float|double|signed|unsigned|s?size_t|u?int\d+_t)$"
_CONTAINER = r"std::(string|(vector|optional|(unordered_)?(map|set)|(unique|shared)_ptr)<.*>)"
_STOP = "__builtin_abort();"


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    head, text = function.text()[: start(body) - start(function)], body.text()
    # The compiler may have to evaluate a constant function.
    if not (text.startswith("{") and text.endswith("}")) or re.search(r"\bconst(expr|eval)\b", head):
        return []
    # The old body becomes a block, as C89 takes declarations only at the start of one.
    return [(start(body) + 1, f" if ((1)) {{ {_statement(function, body, grammar)} }} {{"), (end(body) - 1, "} ")]


def _statement(function: SgNode, body: SgNode, grammar: str) -> str:
    declarator = function.find(kind="function_declarator")
    if not declarator or not (name := declarator.field("declarator")) or name.kind() == "parenthesized_declarator":
        return _STOP
    written = function.text()[: start(declarator) - start(function)]
    result = " ".join(re.sub(_QUALIFIERS, "", written).split())
    last = "".join(node.text() for node in parts(body)[-1:])
    if re.search(r"(?i)no_?return", written) or re.match(r"(std::)?(_?[eE]xit|abort|longjmp|throw)\b", last):
        return _STOP
    if re.search(r"\bco_(return|await|yield)\b", body.text()) or re.search(r"\bauto\b", result):
        return _STOP
    if re.search(r"\bvoid$", result) or (not result and _is_constructor_or_destructor(function, name)):
        return "return;"
    if result.endswith("*") or re.search(_NUMBER, result):
        return "return 0;"
    if re.fullmatch(_CONTAINER, result):
        return "return {};"
    if grammar == "c" and re.fullmatch(r"((struct|union|enum) )?\w+", result):
        return (
            f"{result} rebut_zero = {{0}}; return rebut_zero;"
            if returns_value(function, "function_definition")
            else _STOP
        )
    return _STOP


def _is_constructor_or_destructor(function: SgNode, name: SgNode) -> bool:
    """A macro that defines a function has no type either."""
    *owners, own = name.text().replace("~", "").split("::")
    members = function.parent()
    inside = text_of(members.parent(), "name") if members and kind_of(members) == "field_declaration_list" else ""
    return own in (*owners[-1:], inside)


DISABLING = Disabling(
    {".c": "c"} | dict.fromkeys((".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"), "cpp"),
    # With macros, the grammar also takes loops and classes for functions.
    {
        "kind": "function_definition",
        "has": {"field": "declarator", "regex": r"\("},
        "not": {"inside": kinds("compound_statement", stopBy="end")},
    },
    _inserts,
)
