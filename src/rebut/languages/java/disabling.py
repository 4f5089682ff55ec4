"""A disabled Java method returns null, zero or false. The compiler takes what follows `if (true)` for reachable."""

from rebut.languages.syntax.disabling import Disabling, Insert, end, returns_value, start
from rebut.languages.syntax.nodes import SgNode, kind_of, kinds, parts, text_of

_FUNCTIONS = "method_declaration constructor_declaration compact_constructor_declaration lambda_expression"
_RETURNS = {"void_type": "return", "boolean_type": "return false"}
_RETURNS |= dict.fromkeys(("integral_type", "floating_point_type"), "return 0")
_THROW = "throw new IllegalStateException()"


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    call = next((node for node in parts(body) if node.kind() == "explicit_constructor_invocation"), None)
    if function.kind() == "method_declaration":
        kind = "" if function.field("dimensions") else kind_of(function.field("type"))
        statement = _RETURNS.get(kind, "return null")
    elif function.kind() == "lambda_expression":
        only_throws = [node.kind() for node in parts(body)[-1:]] == ["throw_statement"]
        statement = _THROW if only_throws or returns_value(function, _FUNCTIONS) else "return"
    else:
        delegates = text_of(call, "constructor") == "this"
        statement = _THROW if _must_assign(function.parent()) and not delegates else "return"
    return [(end(call) if call else start(body) + 1, f" if (true) {{ {statement}; }}")]


def _must_assign(members: SgNode | None) -> bool:
    """Whether a constructor has final fields to set."""
    fields = (parts(node) for node in parts(members) if node.kind() == "field_declaration")
    declared = (part for each in fields if "final" in each[0].text().split() for part in each)
    is_record = members is not None and kind_of(members.parent()) == "record_declaration"
    return is_record or any(part.kind() == "variable_declarator" and not part.field("value") for part in declared)


DISABLING = Disabling({".java": "java"}, kinds(_FUNCTIONS, has=kinds("block constructor_body", field="body")), _inserts)
