"""What the probes ask about a definition."""

import re

from rebut.core.signal import Severity
from rebut.languages.analysis import HOOK_CLASS, Body
from rebut.languages.syntax.nodes import find, line_of, statements, text_of, words
from rebut.languages.syntax.source import Definition

_HOOK = re.compile(
    r"[_#]*(assert|(on|before|after|pre|post|visit)[A-Z]|(?i:(setup|teardown|close|flush|dispose|init|main)$))"
)
_DOUBLE = re.compile(r"(?i:no_?op|mock|fake|dummy|stub|unimplemented|notimplemented|empty)|\b[nN]op")


_TEST_AID = re.compile(r"(?i:test(?!imon)|mock|fake|stub|fixture)|^_*reset")


class SyntaxSymbol:
    def __init__(self, definition: Definition) -> None:
        self.name, self.line = definition.name, line_of(definition.node)
        self._definition, self._source = definition, definition.source

    def body(self) -> Body | None:
        if not self._definition.function:
            return None
        syntax, body = self._source.syntax, self._definition.function.field("body")
        lines = statements(body)
        # A parameter can do the work: `constructor(private db: Db) {}`.
        if body is None or len(lines) > 1 or self._definition.word == "constructor":
            return "works"
        if not lines:
            return "empty"
        # An arrow function's body may be a bare expression.
        text = f"return {body.text()}" if lines == [body] else lines[0].text()
        if re.fullmatch(syntax.empty, text):
            return "empty"
        if re.match(syntax.unimplemented, text):
            return "raises"
        if not text.startswith("return"):
            return "works"
        inner = (node.kind() for node in find(lines[0], {"regex": r"^[\w$#]+$|^<"}))
        reads = any(re.fullmatch(r"(shorthand_\w+_)?identifier|this|super|meta|jsx_\w+", kind) for kind in inner)
        return "works" if reads else "constant"

    def text(self) -> str:
        lines, span = self._source.text.split("\n"), self._definition.node.range()
        first = span.start.line
        while first and lines[first - 1].lstrip().startswith(("//", "/*", "*", "@")):
            first -= 1
        return "\n".join(lines[first : span.end.line + 1])

    def uses_input(self) -> bool:
        function = self._definition.function
        return bool(words(text_of(function, "parameters")) & words(text_of(function, "body")))

    def is_never_stub(self) -> bool:
        return bool(_DOUBLE.search(self.name))

    def may_be_hook(self, worked: bool) -> bool:
        owner, _, word = self.name.rpartition(".")
        if not worked:
            explained = self.body() == "empty" and re.search(r"//|/\*|\breturn\b|=> *\w", self.text())
            if explained or self._definition.bound or _HOOK.match(word) or HOOK_CLASS.search(owner):
                return True
        heirs = self._source.project.holding([f"extends {owner}"] if owner else [])
        return any(word in heir.words for heir in heirs)

    def needs_caller(self) -> bool:
        definition = self._definition
        is_code = definition.function or "class" in definition.node.kind()
        return bool(is_code) and not (definition.bound or _TEST_AID.search(f"{self.name} {self._source.path}"))

    def is_used_in(self, path: str) -> bool:
        source, definition = self._source.project.source(path), self._definition
        if source is None or source.is_broken:
            return True
        pattern = rf"\b{re.escape(definition.word)}\b"
        leaves = find(source.root, {"regex": pattern, "not": {"has": {"regex": pattern}}})
        return any(
            # A directive, such as cgo's `//export`, is the one comment that uses a name.
            re.match(r"//(export|go:)", leaf.text())
            if leaf.kind() == "comment"
            else definition.node not in leaf.ancestors() and not leaf.matches(**source.syntax.mention)
            for leaf in leaves
        )

    def is_named_in(self, test: str) -> bool:
        return True

    def is_entry_point(self) -> bool:
        return self._source.syntax.exposure(self._definition) == "entry"

    def severity_if_unused(self, in_new_file: bool) -> Severity | None:
        if self._source.syntax.exposure(self._definition) == "public":
            return None
        return "P3" if "." in self.name else "P2"
