"""What the probe `stub` asks about a function."""

import re
from collections import Counter

from rebut.languages.analysis import HOOK_CLASS, Body
from rebut.languages.c.source import Function, Source

_UNUSED = r"\(\s*void\s*\)\s*\w+\s*;|\w*UNUSED\w*\s*\([\w\s,]*\)\s*;"
_CONSTANT = r'return\s*\(?(-?\d[\w.]*|true|false|TRUE|FALSE|NULL|nullptr|std::nullopt|\{\s*\}|" *")\)?\s*;'
_GIVES_UP = rf"(throw\b|assert\s*\(\s*(0|false|!))[^;]*;\s*({_CONSTANT})?|(f?printf|puts)[^;]*;\s*(abort|exit)\b[^;]*;"
_UNIMPLEMENTED = r"(?i)not[ _]?(yet[ _])?implemented|unimplemented|implement me|\btodo\b"


class Symbol:
    """The compiler and the linker see to names that are gone, and macros hide callers, so no use is judged."""

    def __init__(self, source: Source, function: Function) -> None:
        self.name, self.line = function.name, function.lines[0]
        self._source, self._function = source, function
        self._written = source.text[function.end - 1 - len(function.body) : function.end]

    def body(self) -> Body:
        *owners, word = self.name.split(".")
        # Constructors and destructors work without a body, and a macro may stand for anything.
        if word in owners or word.startswith("~") or word.isupper() or re.search(r"(?m)^\s*#", self._written):
            return "works"
        code = re.sub(_UNUSED, "", self._function.body).strip()
        if re.fullmatch(r"(return\s*)?;?", code):
            return "works" if re.search(r"\)\s*(noexcept\s*)?:", self._function.head) else "empty"
        if re.fullmatch(_CONSTANT, code):
            return "constant"
        return "raises" if re.fullmatch(_GIVES_UP, code) and re.search(_UNIMPLEMENTED, self._written) else "works"

    def text(self) -> str:
        lines, first = self._source.text.split("\n"), self.line - 1
        while first and lines[first - 1].lstrip().startswith(("//", "/*", "*")):
            first -= 1
        return "\n".join(lines[first : self._function.lines[-1]])

    def uses_input(self) -> bool:
        names = re.findall(r"(\w+)\W*(?:,|$)", self._function.parameters)
        return not set(names).isdisjoint(re.findall(r"\w+", re.sub(_UNUSED, "", self._function.body)))

    def is_never_stub(self) -> bool:
        return bool(re.search(r"(?i)no_?op|mock|fake|dummy|stub|unimplemented|not_?implemented", self.name))

    def may_be_hook(self, worked: bool) -> bool:
        """Callbacks and the ports to other systems are often empty."""
        is_for_heirs = "virtual" in self._function.head or HOOK_CLASS.search(self.name.rpartition(".")[0])
        return not worked and (self.body() == "empty" or bool(is_for_heirs))

    def needs_caller(self) -> bool:
        return False

    def is_used_in(self, path: str) -> bool:
        return True

    def is_named_in(self, test: str) -> bool:
        return False

    def is_entry_point(self) -> bool:
        return self.name == "main"

    def severity_if_unused(self, in_new_file: bool) -> None:
        return None


def symbols_in(source: Source) -> dict[str, Symbol]:
    """Without overloads and the versions for several systems, which cannot be followed through a change."""
    counts = Counter(function.name for function in source.functions)
    return {function.name: Symbol(source, function) for function in source.functions if counts[function.name] == 1}
