"""Python's functions are disabled by an early `return`."""

from rebut.languages.syntax.disabling import Disabling, Insert
from rebut.languages.syntax.nodes import SgNode, parts


def _inserts(body: SgNode) -> list[Insert]:
    # Programs print their docstrings as help.
    first = next((node for node in parts(body) if not _is_text(node)), None)
    if first is None or not (function := body.parent()):
        return []
    start = first.range().start
    before = function.text()[: start.index - function.range().start.index].rpartition("\n")[2]
    return [(start.index, "return; " if before.strip() else f"return\n{before}")]


def _is_text(statement: SgNode) -> bool:
    return statement.kind() == "expression_statement" and [part.kind() for part in parts(statement)] == ["string"]


DISABLING = Disabling({".py": "python"}, "function_definition", _inserts)
