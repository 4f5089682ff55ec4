"""Rules for ast-grep, and small questions about its nodes."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

# Others take the type from here, so that ast-grep loads only when a file is parsed.
if TYPE_CHECKING:
    from ast_grep_py import SgNode as SgNode
else:
    SgNode = Any


Rule = dict[str, Any]
"""An ast-grep rule."""


def kinds(names: str, **more: Any) -> Rule:
    return {"any": [{"kind": name} for name in names.split()], **more}


def field_of(parents: str, field: str) -> Rule:
    return {"inside": kinds(parents, field=field)}


def find(node: SgNode, rule: Rule) -> list[SgNode]:
    return node.find_all(**rule)


def words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))


def one_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(map(re.escape, sorted(names)))})$"


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def text_of(node: SgNode | None, field: str = "") -> str:
    inner = node.field(field) if node and field else node
    return inner.text() if inner else ""


def kind_of(node: SgNode | None) -> str:
    return node.kind() if node else ""


def parts(node: SgNode | None) -> list[SgNode]:
    """Its children, without punctuation and comments."""
    return [child for child in node.named_children() if not child.kind().endswith("comment")] if node else []


def statements(body: SgNode | None) -> list[SgNode]:
    if body and not body.kind().endswith(("block", "statement_list", "body_statement")):
        return [body]
    inner = [part for part in parts(body) if part.kind() != "empty_statement"]
    return statements(inner[0]) if [part.kind() for part in inner] == ["statement_list"] else inner


def arguments_to(callee: SgNode) -> list[SgNode] | None:
    """None unless the node is what a call calls."""
    call = callee.parent()
    if call is None or callee not in (call.field("function"), call.field("constructor")):
        return None
    return parts(call.field("arguments"))
