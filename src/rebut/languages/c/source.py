"""The functions of a C or C++ file, found by its brackets.

A grammar fails on most real files, for their macros. Where the brackets do not match, the file counts as broken.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_PROSE = re.compile(
    r"""(?s)//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|R"([^\s()\\"]{0,16})\(.*?\)\1"|"(?:\\.|[^"\\\n])*+"|"""
    r"""(?<!\w)(?:[LuU]|u8)?'(?:\\.|[^'\\\n])*+'"""
)
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(\w*)((?:\\\n|.)*)")
_CALL = re.compile(r"(?<![\w:~])([\w:~]+)\s*\( *\)")
_NO_NAME = re.compile(r"noexcept|throw|decltype|requires|alignas|sizeof|__\w+__|__declspec")
_AFTER_PARAMETERS = re.compile(r"(?s)(?:\s|&|\( *\)|(?:const|noexcept|throw|override|final|try|__\w+|[A-Z_]{4,})\b)*+")
_SCOPE = re.compile(
    r'\b(?:namespace|extern\s*" *"|TEST_SUITE)|\b(?:class|struct|union)\s+(?:[A-Z_]{4,}\s+(?=\w))*(\w*)'
)


class Function(NamedTuple):
    """Or a macro that is written like one, as `TEST(a, b) { }` is."""

    name: str
    """`Type.method` for a member."""
    head: str
    parameters: str
    """As written, with their strings."""
    body: str
    """Between the braces, without comments and directives, and with empty strings."""
    start: int
    end: int
    lines: range


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def live(self) -> str:
        """Blank in place of comments, what strings hold, and what `#if 0` leaves out."""
        return _without_branches(_PROSE.sub(_blanked_prose, self.text), False)

    @cached_property
    def _code(self) -> str | None:
        # Each branch of an `#if` may open the same bracket.
        for text in (self.live, _without_branches(self.live, True)):
            code = _DIRECTIVE.sub(lambda found: _blank(found[0]), text)
            if _pairs(code) is not None:
                return code
        return None

    @property
    def is_broken(self) -> bool:
        return self._code is None

    @cached_property
    def functions(self) -> list[Function]:
        return list(self._scan(self._code, _pairs(self._code) or {})) if self._code else []

    def choices(self, function: Function) -> Iterator[slice]:
        """The parts of its body that an `#if` in it keeps from some builds."""
        written = self.text[function.end - 1 - len(function.body) : function.end - 1]
        conditions: list[str] = []
        start = 0
        for found in _DIRECTIVE.finditer(_PROSE.sub(_blanked_prose, written)):
            if not {"1", "true"}.issuperset(conditions):
                yield slice(start, found.start())
            start, condition = found.start(), found[2].strip()
            if found[1].startswith("if"):
                conditions.append(condition)
            elif found[1].startswith("el") and conditions:
                conditions[-1] = (condition or "1") if conditions[-1] in ("0", "false") else ""
            elif found[1] == "endif":
                del conditions[-1:]

    def _scan(self, code: str, pairs: dict[int, int]) -> Iterator[Function]:
        owners: list[str] = []
        start, head, skip_to, line, counted = 0, "", 0, 1, 0
        for mark in re.finditer(r"[({};]", code):
            if (at := mark.start()) < skip_to:
                continue
            head += code[start + len(head) : at]
            if mark[0] == "(":
                skip_to = pairs[at] + 1
                head += f"({' ' * (pairs[at] - at - 1)})"
                continue
            if mark[0] == "{" and (call := _named_call(head)):
                first, skip_to = start + call.start(), pairs[at] + 1
                line, counted = line + code.count("\n", counted, first), first
                name = ".".join(filter(None, [*owners, *call[1].split("::")]))
                parameters = self.text[start + call.start() + call[0].index("(") + 1 : start + call.end() - 1]
                lines = range(line, line + code.count("\n", first, skip_to) + 1)
                yield Function(name, head, parameters, code[at + 1 : pairs[at]], first, skip_to, lines)
            elif mark[0] == "{" and (scopes := list(_SCOPE.finditer(head))) and not head.rstrip().endswith("="):
                owners.append(scopes[-1][1] or "")
            elif mark[0] == "{":
                skip_to = pairs[at] + 1
            elif mark[0] == "}":
                del owners[-1:]
            start, head = max(at + 1, skip_to), ""


def _named_call(head: str) -> re.Match[str] | None:
    """The name and parameters in what stands before a brace. Macros may come before and after them."""
    declaration = re.split(r"(?<=\))\s*(?:noexcept\s*)?(?::(?!:)(?!\s*$)|->|requires\b)", head)[0]
    calls = [call for call in _CALL.finditer(declaration) if not _NO_NAME.fullmatch(call[1])]
    ends = [call for call in calls[-3:] if _AFTER_PARAMETERS.fullmatch(declaration, call.end())]
    call = next((one for one in ends if not one[1].isupper()), ends[-1] if ends else None)
    return None if not call or call[1] == "TEST_SUITE" or re.search(r"\boperator\b", declaration) else call


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _blanked_prose(found: re.Match[str]) -> str:
    text = found[0]
    return _blank(text) if text[0] == "/" else f'"{_blank(text[1:-1])}"'


def _without_branches(text: str, but_first: bool) -> str:
    """Without those of `#if 0`, and with `but_first` without any that follows one which is kept."""
    pieces, start = [], 0
    levels: list[tuple[bool, bool]] = []
    for found in _DIRECTIVE.finditer(text):
        is_off = any(off for off, _ in levels)
        pieces.append(_blank(text[start : found.start()]) if is_off else text[start : found.start()])
        start, is_never = found.start(), found[2].strip() in ("0", "false")
        if found[1].startswith("if"):
            levels.append((is_never, not is_never))
        elif found[1].startswith("el") and levels:
            was_kept = levels[-1][1]
            levels[-1] = is_never or (but_first and was_kept), was_kept or not is_never
        elif found[1] == "endif":
            del levels[-1:]
    return "".join(pieces) + text[start:]


def _pairs(code: str) -> dict[int, int] | None:
    """Where each bracket closes."""
    pairs, opened = {}, []
    for mark in re.finditer(r"[(){}]", code):
        if mark[0] in "({":
            opened.append(mark.start())
        elif opened and code[opened[-1]] + mark[0] in ("()", "{}"):
            pairs[opened.pop()] = mark.start()
        else:
            return None
    return None if opened else pairs
