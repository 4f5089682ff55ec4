"""Tell comments for people from directives for tools, and say where each directive stands.

Tools give meaning to comments in too many ways to list, so a comment is judged by its shape.
"""

import re
from collections.abc import Iterator, Sequence

Span = tuple[int, int]

_ORDERS = r"ignor\w*|disabl\w*|enabl\w*|skip\w*|suppress\w*|allow\w*|expect\w*|exclude\w*|off"
_SWITCHES = rf"{_ORDERS}|no(?!te?\b|w\b|ne\b|thing|rmal|des?\b)\w*|on|keep|begin|end|start|stop|lint\w*|once|line|next"
_LABELS = r"todo|fixme|xxx|hack|note|nb|why|see|examples?|warning|caution|important|reason|otherwise|first|then|ok"
_ENGLISH = (
    r"we|i|to|and|or|but|so|just|not|don't|then|will|should|can|must|may|always|never|also|only|is|are|be|the|an?"
)
_KNOWN = re.compile(
    r"(?i)\b(no(qa|sec|lint|sonar|inspection|semgrep)|pragma|falls?[ -]?thr(ough|u)|do not edit|(auto-?|code )generated"
    r"|allowlist secret|lgtm)|coding[:=]|-\*-|>>>|\\u|@(ts-|generated|flow|jsx)|\b(vim?|ex):"
)
_SHAPE = re.compile(
    r"(?i)(?<![\w/])@\w|[a-z]:[a-z]|\w-(disable|enable|ignore|expect|check|env|skip)\b"
    rf"|^(?!({_LABELS})\b)[\w./-]+( ?:|[(\[=!<]| \[| [\w-]+=| --?\w)|^(?!({_ENGLISH})\b)[\w./-]+ ({_ORDERS})\b"
    r"|^(?-i:globals?|exported|export|eslint|jshint|jslint|region|endregion|want|line) "
    r"|^(?![-*] )[-+*/<>$%!#:=|~^&{\[\\]"
)
_BOUND_TO_A_LINE = re.compile(rf"(?i)\b({_ORDERS}|no(qa|sec|lint|sonar|inspection|semgrep)\w*|next|line|pragma)\b")
_FOR_THE_FILE = re.compile(r"#!|.*coding[:=]|# (ruff|flake8|mypy|pyright|isort|fmt):|/\* eslint-(dis|en)able[ *]")


def is_directive(line: str) -> bool:
    """`line` is one line of a comment, without the comment's marks."""
    line = line.strip()
    if _KNOWN.search(line) or line.startswith(("%%", "///")):
        return True
    # Rows of marks around a heading are decoration.
    line = re.sub(r"^[-=*#~_]{2,}(\s|$)|\s[-=*#~_]{2,}$", "", line).strip()
    return any(map(_has_the_shape, re.split(r"\s(?:#|//)\s*(?=[A-Za-z])", re.sub(r"`[^`]*`", "Name", line))))


def _has_the_shape(text: str) -> bool:
    words = text.split()
    if _SHAPE.search(text):
        return True
    if not words or not text.isascii() or re.match(rf"(?i)({_LABELS})\b", text):
        return False
    if re.search(rf"(?i)[-_.]({_SWITCHES})(\b|_)|^({_ORDERS}|no)[-_]", words[0]):
        return True
    if len(words) > 3 or re.fullmatch(r"[A-Za-z][a-z ,']*[.?!]", text):
        return False
    is_name = not re.fullmatch(r"[A-Z][a-z']*,?" if len(words) == 1 else r"[A-Za-z][a-z']*,?", words[0])
    return is_name or bool(re.search(rf"(?i)\b({_SWITCHES})\b", text))


def directives(text: str, comments: Sequence[Span], always: str = "", counted: str = r"\w") -> list[object]:
    """Equal for two layouts of the same code only if they have the same directives beside the same code.

    `always` matches the comments that a language itself gives a meaning. `counted` is a class of the characters that no
    formatter adds or removes: a place is the number of those before it.
    """
    code, found = _blanked(text, comments), list[object]()
    place = done = 0
    for start, end, said in _meaningful(text, comments, always):
        place, done = place + len(re.sub(f"[^{counted}]+", "", code[done:start])), start
        first, last = code.rfind("\n", 0, start) + 1, _line_end(code, end)
        beside = _outline(code, first, last)
        below = None
        if not beside and _BOUND_TO_A_LINE.search(said) and not _FOR_THE_FILE.match(said) and not _is_doc(said):
            below = _outline(code, last + 1, _line_end(code, last + 1))
        # In Python, only its indentation tells whether a directive ends a block or follows it.
        following = re.compile(r"^([ \t]*)[^\s)\]}]", re.MULTILINE).search(code, last)
        ends_block = not beside and said.startswith("#") and start - first > (len(following[1]) if following else 0)
        found.append((said, place, beside, below, ends_block))
    return found


def _is_doc(said: str) -> bool:
    """It belongs to the declaration below, however that is wrapped."""
    return said.startswith(("///", "//!", "/**")) and not re.search(r"@ts-|-(disable|ignore)|ignore next", said)


def _meaningful(text: str, comments: Sequence[Span], always: str) -> Iterator[tuple[int, int, str]]:
    """A directive may go on in the lines of comment right below it."""
    goes_on_from = -1
    for start, end in comments:
        comment = text[start:end]
        goes_on = goes_on_from >= 0 and re.fullmatch(r"\n[ \t]*", text[goes_on_from:start])
        said = comment.rstrip() if goes_on or (always and re.match(always, comment)) else _from_directive(comment)
        is_alone = said and not text[text.rfind("\n", 0, start) + 1 : start].strip()
        goes_on_from = end if is_alone and not _FOR_THE_FILE.match(said) and not said.startswith("/*") else -1
        if said:
            yield start, end, re.sub(r"[ \t]*\n[ \t]*", "\n", said) if said.startswith("/*") else said


def _from_directive(comment: str) -> str:
    """The comment's opening mark, and all from its first directive on. Empty if it has none."""
    mark = re.match(r"#+|//|/\*+", comment)
    rest = comment[mark.end() :] if mark else comment
    if not mark or rest[:1].strip():
        return comment.rstrip()
    if not mark[0].startswith("/*"):
        return comment.rstrip() if is_directive(rest) else ""
    lines = [re.sub(r"^\s*\*(?!\S)", "", line).strip() for line in rest.removesuffix("*/").split("\n")]
    first = next((n for n, line in enumerate(lines) if is_directive(line)), None)
    return "" if first is None else f"{mark[0]} " + "\n".join(lines[first:])


def _blanked(text: str, comments: Sequence[Span]) -> str:
    pieces, done = [], 0
    for start, end in comments:
        pieces += [text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
        done = end
    return "".join([*pieces, text[done:]])


def _line_end(code: str, start: int) -> int:
    return len(code) if (end := code.find("\n", start)) < 0 else end


def _outline(code: str, start: int, end: int) -> str:
    """A line without what a formatter changes in it. One of brackets alone is told by all since the last word."""
    line = code[start:end]
    if not line.strip():
        return ""
    if words := re.search(r"\w", line):
        return re.sub(r"[\s'\"\\,;()]", "", words.string).lower()
    while start and not code[start - 1].isalnum():
        start -= 1
    return re.sub(r"[\s'\"\\,;]", "", code[start:end]) or ","
