"""Python: the same syntax tree, as Python's own parser gives it."""

import ast
import inspect
import re
import warnings

from rebut.gate.harmless.comments import directives

_STRING_OR_COMMENT = re.compile(
    r"#[^\n]*"
    r'''|"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"'''
    r"""|'''(?:[^'\\]+|\\.|'(?!''))*+'''|'(?:[^'\\\n]+|\\.)*+'""",
    re.DOTALL,
)
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def same(suffix: str, old: str, new: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # As bytes, so that a declared encoding applies.
        before, after = ast.parse(old.encode()), ast.parse(new.encode())
    return _Trees(old, new).same(before, after) and _directives(old) == _directives(new)


class _Trees:
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old.split("\n"), new.split("\n")
        self._same_encoding = _encoding(self._old) == _encoding(self._new)

    def same(self, a: object, b: object) -> bool:
        if type(a) is not type(b):
            return False
        if isinstance(a, list) and isinstance(b, list):
            return len(a) == len(b) and all(map(self.same, a, b))
        if not (isinstance(a, ast.AST) and isinstance(b, ast.AST)):
            return a == b
        if isinstance(a, ast.FunctionDef | ast.ClassDef) and isinstance(b, ast.FunctionDef | ast.ClassDef):
            # Most of a file is as it was, and comparing its lines is quicker.
            untouched = self._old[a.lineno - 1 : a.end_lineno] == self._new[b.lineno - 1 : b.end_lineno]
            if untouched and self._same_encoding:
                return self.same(a.decorator_list, b.decorator_list)
        if isinstance(a, _DOCUMENTED) and isinstance(b, _DOCUMENTED):
            _dedent_docstring(a)
            _dedent_docstring(b)
        # `kind` is the `u` before a string.
        return all(self.same(getattr(a, name), getattr(b, name)) for name in a._fields if name != "kind")


def _encoding(lines: list[str]) -> list[str]:
    return re.findall(r"coding[:=]\s*([-\w.]+)", "\n".join(lines[:2]))


def _dedent_docstring(node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    match node.body:
        case [ast.Expr(ast.Constant(str(text)) as constant), *_]:
            constant.value = re.sub(r"(?m)^ +$", "", inspect.cleandoc(text)).strip("\n")


def _directives(text: str) -> list[object]:
    def as_formatted(found: re.Match[str]) -> str:
        """Formatters put a space after the `#`."""
        return re.sub(r"^#(?=[^\s!:#'|])", "# ", found[0]) if found[0][0] == "#" else found[0]

    text = _STRING_OR_COMMENT.sub(as_formatted, text)
    return directives(text, [found.span() for found in _STRING_OR_COMMENT.finditer(text) if found[0][0] == "#"])
