"""One Python file, parsed when first needed."""

import ast
import re
import warnings
from functools import cache, cached_property

from rebut.languages.python.lowering import Parsed, parse
from rebut.languages.python.syntax import Bindings, Definition, bindings, definitions

_DYNAMIC = re.compile(
    r"\b(?:globals|vars)\(\)(?!\.get\(|\.items\(|\.keys\()|^\S.*\blocals\(\)|^(?: {4})?(?:for .*)?locals\(\)[.\[]"
    # With a namespace of its own, `exec` binds nothing here.
    r"|(?<![.\w])exec\((?![\w.]+, *\w+[,)])"
    r"|\bsys\.modules\b|\bglobal_enum\b|\._convert_\(|\bf_globals\b|\bsys\.meta_path\b",
    re.MULTILINE,
)
# One of these is in every match, and they are much faster to look for.
_DYNAMIC_WORDS = ("global", "vars()", "locals()", "exec(", "sys.m", "_convert_(")
_LOOK_UP = re.compile(r"getattr\(\w+, *(\w|[\"']\w*[\"'] *[+%.])|globals\(\)|__subclasses__")


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.bindings = cache(bindings)

    @cached_property
    def parsed(self) -> Parsed:
        with warnings.catch_warnings(action="ignore"):
            return parse(self.text)

    @cached_property
    def tree(self) -> ast.Module | None:
        """None if it is broken, or uses syntax that rebut does not know."""
        return self.parsed.tree

    @property
    def is_broken(self) -> bool:
        return self.tree is None

    @property
    def failed_to_parse(self) -> bool:
        """Whether a probe asked for its tree, and got none."""
        return "parsed" in vars(self) and self.tree is None

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r|\n", self.text)

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return definitions(self.tree) if self.tree else {}

    @cached_property
    def names(self) -> Bindings:
        return self.bindings(self.tree) if self.tree else {}

    @cached_property
    def rebound(self) -> set[str]:
        """The names that a function sets from afar."""
        if "global" not in self.text and "nonlocal" not in self.text:
            return set()
        rows = re.findall(r"\b(?:global|nonlocal) +([\w, \\\n]+?) *(?:#|;|(?<!\\)$)", self.text, re.MULTILINE)
        return set(re.findall(r"\w+", " ".join(rows)))

    @cached_property
    def submodules(self) -> set[str]:
        """In an `__init__.py`, the modules of its package that it imports: that binds their names here."""
        folder, _, file = self.path.rpartition("/")
        if file != "__init__.py" or self.tree is None:
            return set()
        package, imported = folder.rpartition("/")[2], list[list[str]]()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                imported += [alias.name.split(".") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                start = [package] * (node.level == 1) + (node.module.split(".") if node.module else [])
                imported += [[*start, alias.name] for alias in node.names]
        return {parts[parts.index(package) + 1] for parts in imported if package in parts[:-1]}

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether it may hold names that its text does not show."""
        return self.tree is None or (
            any(word in self.text for word in _DYNAMIC_WORDS) and bool(_DYNAMIC.search(self.text))
        )

    @cached_property
    def extends_path(self) -> bool:
        return "__path__" in self.text or "declare_namespace" in self.text

    @cached_property
    def looks_up_by_name(self) -> bool:
        """Whether it may call its own definitions without naming them."""
        return bool(_LOOK_UP.search(self.text))

    def text_of(self, node: Definition) -> list[str]:
        return self.lines[node.lineno - 1 : node.end_lineno]
