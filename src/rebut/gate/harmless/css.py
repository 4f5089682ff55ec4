"""CSS: the same rules, with white space wherever it can mean something."""

import re

from rebut.gate.harmless.comments import directives

_PIECE = r"""(?is)/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|url\([^"')]*\)|\\[0-9a-f]{1,6}\s?|\\."""


def same(suffix: str, old: str, new: str) -> bool:
    return _meaning(old) == _meaning(new)


def _meaning(text: str) -> object:
    kept: list[str] = []
    comments = []

    def set_aside(found: re.Match[str]) -> str:
        piece = found[0]
        if piece.startswith("/*"):
            comments.append(found.span())
            # A comment parts two words without being a space.
            is_between = text[found.start() - 1 : found.start()].strip() and text[found.end() :][:1].strip()
            return "\1" if is_between else ""
        kept.append(f'"{piece[1:-1]}' if piece[0] in "\"'" else piece)
        return "\0"

    rest = re.sub(r"[ \t\n]+", " ", re.sub(_PIECE, set_aside, text))
    if re.search(r"[\"']|/\*|//", rest):
        raise ValueError("an open string or comment")
    parts = [_normal(part.strip(" "), end) + end for part, end in re.findall(r"([^{};]*)([{};]|$)", rest)]
    return "".join(parts).replace(";}", "}"), kept, directives(text, comments, counted="A-Za-z{}")


def _normal(part: str, end: str) -> str:
    part = re.sub(r" ?(,) ?|(\() | (\))", lambda found: found[0].strip(), part)
    if part.startswith("@"):
        return re.sub(r"(\([\w-]+) ?: ?", r"\1:", part) if part.startswith(("@media", "@container")) else part
    if end == "{":
        return re.sub(r" ?([>+~]) ?(?![^(\[]*[)\]])", r"\1", part)
    part = re.sub(r" ?: ?", ":", part, count=1).replace(" !", "!")
    if part.startswith("--"):
        return part
    part = re.sub(r"#[0-9A-Fa-f]{3,8}\b", lambda colour: colour[0].lower(), part)
    return re.sub(r"(?<![\w.])\.(?=\d)", "0.", part)
