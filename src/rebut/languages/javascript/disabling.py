"""A disabled JavaScript or TypeScript function returns undefined, and keeps its type."""

import re

from rebut.languages.syntax.disabling import Code, Disabling, Insert, end, returns_value, start
from rebut.languages.syntax.nodes import SgNode, field_of, find, kinds, parts, text_of

_FUNCTIONS = (
    "function_declaration function_expression generator_function generator_function_declaration arrow_function "
    "method_definition"
)
# No compiler or linter takes this for a constant, so none finds the rest unreachable.
_ALWAYS = "Math.PI"
_SUPER_CALL = kinds("super") | field_of("call_expression", "function")
_PAGES = (".html", ".htm", ".vue", ".svelte")
_SCRIPT = re.compile(r"""(?is)<script\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(.*?)</script""")


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    is_typed = grammar != "javascript"
    nothing = "undefined as never" if is_typed else "/** @type {never} */ (undefined)"
    if body.kind() != "statement_block":
        if not is_typed:
            return [(start(body), f"{_ALWAYS} ? {nothing} : ")]
        # Around the whole, since TypeScript infers a type guard only from an untouched expression.
        idle = "async () => {}" if function.children()[0].kind() == "async" else "() => {}"
        return [(start(function), f"({_ALWAYS} ? (({idle}) as never) : "), (end(function), ")")]
    statements = [node for node in parts(body) if not _is_directive(node)]
    statement = "return"
    if function.kind() == "method_definition" and text_of(function, "name") == "constructor":
        calls = [n for n, node in enumerate(statements, 1) if find(node, _SUPER_CALL)]
        statements = statements[calls[0] :] if calls else statements
        fields = (node for node in parts(function.parent()) if node.kind() == "public_field_definition")
        if is_typed and any(not node.field("value") for node in fields):
            statement = "throw new Error()"
    elif _has_result(function, statements):
        statement = f"return {nothing}"
    return [(start(statements[0]), f"if ({_ALWAYS}) {{ {statement}; }} ")] if statements else []


def _is_directive(statement: SgNode) -> bool:
    return statement.kind() == "expression_statement" and [part.kind() for part in parts(statement)] == ["string"]


def _has_result(function: SgNode, statements: list[SgNode]) -> bool:
    if any(child.kind() == "set" for child in function.children()):
        return False
    only_throws = [node.kind() for node in statements[-1:]] == ["throw_statement"]
    return bool(function.field("return_type")) or only_throws or returns_value(function, _FUNCTIONS)


def _script_blocks(suffix: str, text: str) -> list[Code]:
    found = []
    for block in _SCRIPT.finditer(text) if suffix in _PAGES else ():
        if not re.search(r"""(?i)(?<![\w-])type=(?!["']?(module|\w+/javascript))""", block[1]):
            typed = re.search(r"""\blang=["']?(tsx?|typescript)\b""", block[1])
            grammar = "javascript" if not typed else "tsx" if typed[1] == "tsx" else "typescript"
            found.append((grammar, re.sub(r"[^\n]", " ", text[: block.start(2)]) + block[2]))
    return found


DISABLING = Disabling(
    dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript")
    | dict.fromkeys((".ts", ".mts", ".cts"), "typescript")
    | {".tsx": "tsx"},
    kinds(_FUNCTIONS),
    _inserts,
    _script_blocks,
)
