"""Go: the same syntax tree, but for what gofmt changes."""

import re

from ast_grep_py import SgNode

from rebut.gate.harmless.syntax import Grammar, Part, line_breaks, without_last_comma

# Here the end of a line parts two entries. Anywhere else, the semicolon that Go puts there is an error.
_LISTS = re.compile(
    r"source_file|block|statement_list|(field_declaration|import_spec|var_spec)_list|interface_type|\w+_case"
    r"|(const|var|type)_declaration|\w+_switch_statement|select_statement"
)
_ENDS_A_STATEMENT = re.compile(r"""([\w)\]}"'`]|\+\+|--)\Z""")
_CONDITIONS = ("if_statement", "for_statement", "expression_switch_statement", "parenthesized_expression")


class _Go(Grammar):
    def inner(self, node: SgNode) -> Part:
        if node.kind() == "parenthesized_expression" and "{" not in node.text():
            parent = node.parent()
            return self.named(node)[0] if parent and parent.kind() in _CONDITIONS else node
        return node

    def children(self, node: SgNode) -> list[SgNode]:
        return [child for child in super().children(node) if child.kind() != "\n"]

    def parts(self, node: SgNode, children: list[SgNode]) -> list[Part]:
        is_list = bool(_LISTS.fullmatch(node.kind()))
        for left, right, broken in line_breaks(children):
            ends = broken and _ENDS_A_STATEMENT.search(left.text()[-2:]) and (left.is_named() or left.kind() in ")]}")
            if ends and (not is_list or right.kind() in ("{", ":")):
                raise SyntaxError("a line ends too early")
            both = left.is_named() and right.is_named() and not left.text().endswith("\n")
            if is_list and both and not broken and not node.kind().endswith("switch_statement"):
                raise SyntaxError("two statements share a line")
        if node.kind() == "import_spec_list":
            return [*sorted(" ".join(spec.text().split()) for spec in children if spec.is_named())]
        is_loose = is_list and not node.kind().endswith("switch_statement")
        return [child for child in without_last_comma(children) if not (is_loose and child.kind() == ";")]


def same(suffix: str, old: str, new: str) -> bool:
    # The comment above `import "C"` is C.
    if re.search(r'(?m)^\s*(import\s*\(?\s*)?"C"', old):
        return False
    grammar = _Go("go")
    # The comment that ends an example is its expected output.
    grammar.meaningful_comments = "/" if "\nfunc Example" in old else ""
    return grammar.same(old, new)
