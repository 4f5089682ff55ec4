"""JavaScript and TypeScript: the same syntax tree, but for what prettier changes."""

import re

from ast_grep_py import SgNode

from rebut.gate.harmless.syntax import Grammar, Part, line_breaks, without_last_comma

_GRAMMARS = {".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx"}
# In these, an expression is whole with or without parentheses.
_SLOTS = {
    *("return_statement", "throw_statement", "expression_statement", "variable_declarator", "arguments", "array"),
    *("pair", "arrow_function", "jsx_expression", "template_substitution", "parenthesized_expression"),
    *("spread_element", "public_field_definition", "field_definition"),
}
_RIGHT_SLOTS = ("assignment_expression", "augmented_assignment_expression", "ternary_expression", "assignment_pattern")
_TYPE_SLOTS = ("type_annotation", "type_alias_declaration", "type_arguments")
_TIGHT = ("identifier", "member_expression", "call_expression", "subscript_expression", "await_expression")
_OPERANDS = (*_TIGHT, "binary_expression", "unary_expression", "jsx_element", "jsx_self_closing_element")
_STATEMENTS = ("program", "statement_block", "switch_case", "switch_default", "class_body")
_SPREADING = ("array", "object", "arguments", "tuple_type")
_MEMBERS = ("object_type", "interface_body")
_NEEDS_AN_END = re.compile(
    r"(expression|return|throw)_statement|(lexical|variable|type_alias)_declaration|\w*field_def"
)
# No line may end after the first of these, or before the second.
_BINDS_RIGHT = ("return", "throw", "yield", "break", "continue", "async", "type")
_BINDS_LEFT = ("=>", "++", "--", "!", "as", "satisfies")


class _JavaScript(Grammar):
    def inner(self, node: SgNode) -> Part:
        kind = node.kind()
        if kind == "string":
            return _string(node)
        if kind == "number":
            is_decimal = re.fullmatch(r"(0|[1-9]\d*)?(\.\d*)?(e[-+]?\d+)?", text := node.text().lower())
            return f"number {float(text) if is_decimal else text}"
        if kind == "property_identifier" and _is_key(node):
            return f"string {node.text()}"
        if kind == "parenthesized_expression" and len(inside := self.named(node)) == 1:
            return inside[0] if _is_needless(node, inside[0]) else node
        if kind == "parenthesized_type" and (parent := node.parent()):
            is_whole = parent.kind() in _TYPE_SLOTS or (
                parent.kind() == "conditional_type" and _follows(node, "?", ":")
            )
            return self.named(node)[0] if is_whole else node
        if kind in ("union_type", "intersection_type") and len(inside := self.named(node)) == 1:
            return inside[0]
        return node

    def parts(self, node: SgNode, children: list[SgNode]) -> list[Part]:
        kind = node.kind()
        if kind == "jsx_element":
            return _jsx(node, children)
        if kind in ("template_string", "template_literal_type"):
            return [*children, str([len(gap) for gap in _between(node, children)])]
        for left, right, broken in line_breaks(children):
            if broken and right.kind() != ";" and (_is_token(left, _BINDS_RIGHT) or _is_token(right, _BINDS_LEFT)):
                raise SyntaxError("a line ends too early")
            if not broken and kind in (*_STATEMENTS, *_MEMBERS) and _runs_into(left, right):
                raise SyntaxError("two statements share a line")
        if kind == "arrow_function":
            return [*map(self._parameter, children), _opening(children[-1])]
        if kind == "new_expression" and children[-1].kind() == "arguments" and not self.named(children[-1]):
            return [*children[:-1]]
        if kind in ("for_statement", "empty_statement"):
            return [*children]
        ends = (";", ",") if kind in _MEMBERS else (";", "empty_statement") if kind in _STATEMENTS else (";",)
        needs_comma = len(children) > 3 and children[-3].text().startswith("...") and kind not in _SPREADING
        if not needs_comma and not (kind == "type_parameters" and self.name == "tsx" and len(children) == 4):
            children = without_last_comma(children)
        parts: list[Part] = [child for child in children if child.kind() not in ends]
        return [*parts, _opening(node)] if kind == "expression_statement" else parts

    def _parameter(self, node: SgNode) -> Part:
        if node.kind() == "formal_parameters" and len(inside := self.named(node)) == 1:
            only = inside[0].children()[0] if inside[0].kind() == "required_parameter" else inside[0]
            return only if only.kind() == "identifier" and only.text() == inside[0].text() else node
        return node


def same(suffix: str, old: str, new: str) -> bool:
    grammar = _JavaScript(_GRAMMARS.get(suffix, "javascript"))
    # prettier adds and removes digits, and in JSX the braces of `{" "}`.
    grammar.counted = "A-Za-z" if "</" in old else "A-Za-z{}"
    return grammar.same(old, new)


def _is_token(node: SgNode, kinds: tuple[str, ...]) -> bool:
    return node.kind() in kinds and not node.is_named()


def _follows(node: SgNode, *tokens: str) -> bool:
    before = node.prev()
    return before is not None and before.kind() in tokens


def _runs_into(left: SgNode, right: SgNode) -> bool:
    if not (left.is_named() and right.is_named()) or left.kind() == "decorator" or right.kind() == "empty_statement":
        return False
    last = left.text()[-1]
    return last != ";" and (last != "}" or bool(_NEEDS_AN_END.match(left.kind())))


def _opening(node: SgNode) -> str:
    """At the start of a statement or of an arrow's body, these begin something other than an expression."""
    found = re.match(r"\{|(async\s+)?function\b|class\b|let\b", node.text())
    return " ".join(found[0].split()) if found else ""


def _string(node: SgNode) -> str:
    inside, parent = node.text()[1:-1], node.parent()
    if parent and parent.kind() == "jsx_attribute":
        return f"string {inside}"
    return "string " + re.sub(r"(?s)\\(.)", lambda escape: escape[1] if escape[1] in "'\"" else escape[0], inside)


def _is_key(node: SgNode) -> bool:
    parent = node.parent()
    return parent is not None and parent.kind() in ("pair", "pair_pattern", "property_signature")


def _is_needless(parentheses: SgNode, inside: SgNode) -> bool:
    """Only where that is sure: the parser accepts more than the language does."""
    parent, before, kind = parentheses.parent(), parentheses.prev(), inside.kind()
    if parent is None or kind == "sequence_expression" or (before and "@type" in before.text()[:200]):
        return False
    if _operator(inside) == "in" and any(each.kind() == "for_statement" for each in parentheses.ancestors()):
        return False
    place = parent.kind()
    if place in _SLOTS:
        # Without them, a string alone could be "use strict".
        return not (place == "expression_statement" and kind == "string")
    if place in _RIGHT_SLOTS and before:
        return True
    if place == "binary_expression":
        both = {_operator(parent), _operator(inside)}
        is_mixed = _operator(parent) == "**" or ("??" in both and bool(both & {"||", "&&"})) or both <= {"<", ">"}
        return kind in _OPERANDS and not is_mixed
    return place == "ternary_expression" and kind in _OPERANDS


def _operator(node: SgNode) -> str:
    operator = node.field("operator")
    return operator.text() if operator else ""


def _between(node: SgNode, children: list[SgNode]) -> list[str]:
    text, start = node.text(), node.range().start.index
    ends = [child.range().end.index - start for child in children]
    return [text[end : child.range().start.index - start] for end, child in zip(ends, children[1:], strict=False)]


def _jsx(element: SgNode, children: list[SgNode]) -> list[Part]:
    """Its text as it is shown, in which a `{" "}` is a space."""
    nodes = [child for child in children if child.kind() not in ("jsx_text", "html_character_reference")]
    parts: list[Part] = [nodes[0]]
    shown = ""
    for text, node in zip(_between(element, nodes), nodes[1:], strict=True):
        shown += " ".join(filter(None, re.split(r"[ \t]*\n[ \t\n]*", text)))
        if node.text() in ('{" "}', "{' '}"):
            shown += " "
        else:
            parts += [f"text {shown}", node]
            shown = ""
    return parts
