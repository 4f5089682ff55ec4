"""Rust: the same syntax tree, but for what rustfmt changes."""

import re
from itertools import groupby, pairwise

from ast_grep_py import SgNode

from rebut.gate.harmless.syntax import Grammar, Part, without_last_comma

_JUMPS = ("return_expression", "break_expression", "continue_expression")


class _Rust(Grammar):
    comments = ("line_comment", "block_comment")
    # Doc comments are attributes: they hold tests, and become help texts.
    meaningful_comments = r"//[/!]|/\*[*!]"
    counted = r"\w"

    def inner(self, node: SgNode) -> Part:
        kind = node.kind()
        if kind == "expression_statement" and (first := self.named(node)[0]).kind() in _JUMPS:
            return first
        if kind == "block" and len(children := self.children(node)) == 3 and (parent := node.parent()):
            is_body = parent.kind() == "closure_expression" and not parent.field("return_type")
            only = children[1]
            if only.kind() == "expression_statement" and not only.text().endswith(";"):
                only = self.named(only)[0]
            is_value = not only.text().endswith(";") or self.inner(only) is not only
            if (is_body or parent.kind() == "match_arm") and is_value and not only.kind().endswith("_item"):
                return only
        return node

    def parts(self, node: SgNode, children: list[SgNode]) -> list[Part]:
        kind = node.kind()
        if kind.startswith("token_"):
            return self._tokens(node, children)
        if kind in ("match_arm", "where_clause"):
            return [*children[:-1]] if children[-1].kind() == "," else [*children]
        if kind in ("tuple_pattern", "tuple_type", "tuple_expression") and len(self.named(node)) == 1:
            return [*children]
        if any(child.kind() == "base_field_initializer" for child in children):
            return [*children]
        return self._with_sorted_imports(without_last_comma(children))

    def _tokens(self, node: SgNode, children: list[SgNode]) -> list[Part]:
        """A macro sees each comma, and which marks touch."""
        call = next((each for each in node.ancestors() if not each.kind().startswith("token_")), node)
        if re.search(r"stringify\s*!", call.text()):
            return [node.text()]
        before = node.prev()
        name = before.prev() if before and before.kind() == "!" else None
        is_list = (name and name.text() == "vec") or (call.kind() == "attribute" and call.text().startswith("derive"))
        if is_list and len(children) > 3 and children[-2].kind() == ",":
            children = [*children[:-2], children[-1]]
        touching = [
            left.range().end.index == right.range().start.index
            for left, right in pairwise(children)
            if (left.text() + right.text()) in ("&&", "||", "==", "<=", ">=", "->", "=>", "::", "..", "<<", "+=", "-=")
        ]
        return [*children, str(touching)]

    def _with_sorted_imports(self, children: list[SgNode]) -> list[Part]:
        """The order of `use` and of `mod name;` means nothing, unless an attribute is about one of them."""
        parts: list[Part] = []
        for is_import, group in groupby(children, _is_import):
            run = list(group)
            if not is_import:
                parts += run
                continue
            names = [self._import(each) for each in run]
            fixed = int(bool(parts) and not isinstance(parts[-1], str) and parts[-1].kind() == "attribute_item")
            parts += [*names[:fixed], *sorted(names[fixed:])]
        return parts

    def _import(self, node: SgNode) -> str:
        if node.kind() == "use_list":
            names = sorted(map(self._import, self.named(node)))
            return names[0] if len(names) == 1 and names != ["self"] else "{ " + " , ".join(names) + " }"
        return node.text() if node.is_leaf() else " ".join(map(self._import, self.children(node)))


def _is_import(node: SgNode) -> bool:
    return node.kind() == "use_declaration" or (node.kind() == "mod_item" and node.text().endswith(";"))


def same(suffix: str, old: str, new: str) -> bool:
    return _Rust("rust").same(old, new)
