"""Python's functions are disabled by an early `return`."""

from rebut.languages.syntax.disabling import Disabling, Insert, start
from rebut.languages.syntax.nodes import SgNode, kinds, parts


def _inserts(function: SgNode, body: SgNode, grammar: str) -> list[Insert]:
    # Programs print their docstrings as help.
    if not (first := next((node for node in parts(body) if not _is_text(node)), None)):
        return []
    before = function.text()[: start(first) - start(function)].rpartition("\n")[2]
    return [(start(first), "return; " if before.strip() else f"return\n{before}")]


def _is_text(statement: SgNode) -> bool:
    inner = [part.kind() for part in parts(statement)]
    return statement.kind() == "expression_statement" and inner in (["string"], ["concatenated_string"])


DISABLING = Disabling({".py": "python"}, kinds("function_definition"), _inserts)
