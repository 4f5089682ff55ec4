"""Rust's functions, for the probe `stub`."""

import re
from collections import Counter
from collections.abc import Iterator

from rebut.languages.analysis import Body
from rebut.languages.rust.items import attributes, is_for_tests
from rebut.languages.syntax.nodes import SgNode, find, kind_of, kinds, statements, text_of
from rebut.languages.syntax.source import Definition, Source
from rebut.languages.syntax.symbols import SyntaxSymbol

_UNIMPLEMENTED = re.compile(
    r'(\w+::)*(todo!|unimplemented!|panic!\(\s*"[^"]*(?i:not (yet )?implemented|unimplemented|implement me|\btodo\b))'
)
_IDLE = re.compile(r"let _ = \(?[&\w\s,]+\)?;|drop\(\w+\);|\(\);?|return( \(\))?;?")
_CONSTANT = re.compile(
    r'((Ok|Some|String::from)?\(|"[^"]*"|\d[\w.]*|\b(true|false|None)\b|\w+::(new|default)\(\)|vec!\[\]|&\[\]'
    r"|\.(to_string|to_owned|into)\(\)|[-),\s])++"
)


def definitions(source: Source) -> Iterator[Definition]:
    outermost = kinds("function_item", **{"not": {"inside": kinds("block", stopBy="end")}})
    functions = [(_name(node), node) for node in find(source.root, outermost) if not is_for_tests(node)]
    counts = Counter(name for name, _ in functions)
    # Those of one name are for different platforms or features, and cannot be followed through a change.
    return (
        Definition(name, source, node, node, bound=_is_bound(node)) for name, node in functions if counts[name] == 1
    )


def _name(function: SgNode) -> str:
    names = [text_of(function, "name")]
    for holder in function.ancestors():
        if holder.kind() == "impl_item":
            own, trait = " ".join(text_of(holder, "type").split()), " ".join(text_of(holder, "trait").split())
            names.append(f"<{own} as {trait}>" if trait else own.partition("<")[0])
        elif holder.kind() in ("mod_item", "trait_item"):
            names.append(text_of(holder, "name"))
    return "::".join(reversed(names))


def _is_bound(function: SgNode) -> bool:
    """A trait, a platform or a linker may dictate that it exists."""
    holders = [function, *function.ancestors()]
    if any(holder.kind() == "trait_item" or holder.field("trait") for holder in holders):
        return True
    marks = (mark for holder in holders for mark in attributes(holder))
    return any(
        re.match(r"cfg\(|cold|(unsafe\()?(no_mangle|export_name)|panic_handler|proc_macro", one) for one in marks
    )


class RustSymbol(SyntaxSymbol):
    def body(self) -> Body | None:
        lines = [line.text() for line in statements(self._definition.node.field("body"))]
        lines = [line for line in lines if not _IDLE.fullmatch(line)]
        if len(lines) != 1:
            return "works" if lines else "empty"
        if _UNIMPLEMENTED.match(value := re.sub(r"^return |;$", "", lines[0])):
            return "raises"
        return "constant" if _CONSTANT.fullmatch(value) else "works"

    def text(self) -> str:
        node, lines = self._definition.node, [self._definition.node.text()]
        while (before := node.prev()) and ("comment" in kind_of(before) or kind_of(before) == "attribute_item"):
            lines.append((node := before).text())
        # The word would read as a remark that doing nothing is meant.
        return "\n".join(reversed(lines)).replace("Default::default()", "()").replace("::default()", "()")

    def may_be_hook(self, worked: bool) -> bool:
        node = self._definition.node
        if worked or "todo!" in text_of(node, "body"):
            return False
        # An empty generic function checks bounds at compile time, and one without parameters anchors docs or a symbol.
        is_marker = self.body() == "empty" and (node.field("type_parameters") or text_of(node, "parameters") == "()")
        return bool(is_marker) or super().may_be_hook(worked)

    def needs_caller(self) -> bool:
        """The compiler warns of a private function that only tests call, and any other may serve another crate."""
        return False
