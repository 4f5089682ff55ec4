"""What in a document is not prose, and how much of its prose an edit changes."""

import re
from collections.abc import Iterator

from rebut.git.diff import Diff
from rebut.git.tree import split_lines

MOST_WORDS = 40
"""Removed and added together, in a small edit."""

_FRONT_MATTER = r"(?s)\ufeff?(---|\+\+\+)[ \t]*\n.*?\n(\1|\.\.\.)[ \t]*(\n|\Z)"
_FENCE = r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*(`{3,}(?!.*`)|~{3,})"
_ASCIIDOC_FENCE = r"(-{4,}|\.{4,}|\+{4,})\s*$"
# These reach to the next empty line: doctests, shell sessions, MDX, and the definitions of links.
_PARAGRAPH = r"[\s>]*(>>>|\$ |import\s.*['\"]|export\s+(const|default|function|let|var)\b|\[[^\]]+\]:|\[source)"
_LINE = r"\s*(\.\. |__ |:[\w-]+!?:|:::|!!!|--8<--|\w+::)|.*::\s*$"
# A line of a list of packages, or of settings.
_ENTRY = r"\s*(--?\w|\S+\s*([=~!]=|[<>@;#]|$)|[\w-]+: )"
_INLINE = (
    r"(?s)<!--.*?(?:-->|\Z)|<(script|style|pre|code)\b.*?(?:</\1>|\Z)|<[A-Za-z/?!][^<>]*>|\{[^{}]*\}+|[{}]"
    r"|\]\((?:[^()]|\([^()]*\))*\)|\]\[[^\]]*\]|\[\[.*?\]\]|(?:\b\w+://|\bwww\.|\b(?:mailto|link|xref|image):)[^\s<>]+"
    r"|(?<!\S)@[\w./~-]*\w|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w|(`+)[^`]+\2"
)
_WORD = r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]{1,20}|[^\s\w*|#+=:\\-]"


def fixed_parts(suffix: str, text: str) -> list[str]:
    """Front matter, code, commands, markup that a tool acts on, and the targets of links."""
    front = re.match(_FRONT_MATTER, text)
    lines = list(_classified(suffix.lower(), split_lines(text[front.end() if front else 0 :])))
    rest = "\n".join(line for line, is_code in lines if not is_code)
    # A name between backticks is a word of its sentence. With a space, it is a command.
    inline = [found[0] for found in re.finditer(_INLINE, rest) if not re.fullmatch(r"`+[\w.()-]+`+", found[0])]
    return [front[0] if front else "", *(line for line, is_code in lines if is_code), "", *inline]


def is_small(diff: Diff, paths: list[str]) -> bool:
    """It counts words, so wrapping lines anew costs nothing."""
    left = MOST_WORDS
    for path in paths:
        old, new = (split_lines(tree.text(path) or "") for tree in (diff.base, diff.head))
        for hunk in diff.hunks(path):
            before = re.findall(_WORD, " ".join(old[n - 1] for n in hunk.old))
            after = re.findall(_WORD, " ".join(new[n - 1] for n in hunk.new))
            if abs(len(before) - len(after)) > left or (left := left - _distance(before, after)) < 0:
                return False
    return True


def _distance(before: list[str], after: list[str]) -> int:
    if before == after:
        return 0
    from difflib import SequenceMatcher

    kept = sum(block.size for block in SequenceMatcher(None, before, after).get_matching_blocks())
    return len(before) + len(after) - 2 * kept


def _classified(suffix: str, lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code."""
    is_markdown = suffix in (".md", ".markdown")
    fence, margin, in_paragraph, may_be_indented = "", 0, False, True
    for line in lines:
        if fence:
            closing = re.fullmatch(rf"([\s>]*){re.escape(fence)}{re.escape(fence[0])}*\s*", line)
            fence = "" if closing and len(closing[1].expandtabs(4)) < margin + 4 else fence
            yield line, True
        elif opening := re.match(_ASCIIDOC_FENCE if suffix == ".adoc" and "`" not in line else _FENCE, line):
            # In reStructuredText, a row of these marks underlines a heading.
            fence, margin = "" if suffix == ".rst" else opening[1], opening.start(1)
            yield line, True
        elif not line.strip("> \t") and ">>>" not in line:
            in_paragraph, may_be_indented = False, True
            yield "", False
        else:
            in_paragraph = in_paragraph or bool(re.match(_PARAGRAPH, line))
            indented = bool(re.match(r"(> ?)*( {4}| *\t)" if is_markdown else r"\s", line)) and may_be_indented
            is_code = in_paragraph or indented or bool(re.match(_LINE, line))
            is_code = is_code or (suffix == ".txt" and bool(re.match(_ENTRY, line)))
            may_be_indented = is_code or line.startswith("#") or suffix == ".rst"
            yield line, is_code
