"""Read the text of a rule file: its front matter, the files that it includes, and the place of a quote."""

import re
from typing import NamedTuple

from rebut.core.anchor import locate

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"[ \t]*([\w-]+)[ \t]*:(.*)")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_NO_PROSE = re.compile(r"(?s:<!--.*?(?:-->|\Z))|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
_INCLUDE = re.compile(r"(?<![A-Za-z0-9@/.\\+-])@((?:\\ |[^\s，。；：、）])+)")
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^,"'])+""")
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS, _SHORTEST_QUOTE, _LONGEST_QUOTE = 1_000, 4, 400


class RuleText(NamedTuple):
    settings: dict[str, list[str]]
    """By key in lower case, the lines of its value."""
    body: str

    def said(self, key: str) -> str:
        return " ".join(self.settings.get(key, [])).strip("\"'>|- ")

    @property
    def globs(self) -> list[str]:
        """As written, whether in a list or with commas between them."""
        lines = [line for key in ("paths", "globs", "applyto") for line in self.settings.get(key, [])]
        if lines and lines[0].startswith("[") and lines[-1].endswith("]"):
            lines = "\n".join(lines)[1:-1].split("\n")
        found = (glob.strip() for line in lines for glob in _GLOB.findall(line.removeprefix("- ")))
        return [glob for glob in found if glob not in ("", "null", "~", "|", "|-", ">", ">-")]


def parsed(text: str) -> RuleText:
    """Front matter is not read as YAML, which refuses the `globs: *.ts` that Cursor writes."""
    settings: dict[str, list[str]] = {}
    value: list[str] = []
    found = _FRONT_MATTER.match(text)
    for line in found[1].split("\n") if found else ():
        if key := _KEY.match(line):
            value, line = settings.setdefault(key[1].lower(), []), key[2]
        value += filter(None, [re.sub(r"(^|\s)#.*", "", line).strip()])
    # Prose may stand between two horizontal lines.
    known = settings.keys() & {"paths", "globs", "applyto", "alwaysapply", "description", "excludeagent"}
    return RuleText(settings, text[found.end() :].strip()) if found and known else RuleText({}, text.strip())


def expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`."""
    done, left = list[str](), [glob]
    while left and len(done) < _MOST_GLOBS:
        if found := _BRACES.search(each := left.pop()):
            left += [each[: found.start()] + choice.strip() + each[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(each)
    return done


def includes(body: str) -> list[str]:
    """Each `@path` outside code and comments. It may as well be a person or a package."""
    prose, fence = [], ""
    for line in body.split("\n"):
        mark = found[1] if (found := _FENCE.match(line)) else ""
        if fence:
            fence = "" if mark.startswith(fence) else fence
        elif not (fence := mark):
            prose.append(line)
    written = _INCLUDE.findall(_NO_PROSE.sub(" ", "\n".join(prose)))
    names = (re.split(r"[#\]]", name)[0].rstrip(".,;:!?)*_\"'>") for name in written)
    return list(dict.fromkeys(name.replace("\\ ", " ").replace("\\", "/") for name in names if name))


def only_includes(body: str) -> bool:
    return all(word.startswith("@") for word in body.split())


def quoted(text: str, quote: str, near: int | None = None) -> tuple[int, str] | None:
    """The line at which the quote begins, and the rule in the file's own words. Markup and line breaks do not count."""
    places = [at for at, letter in enumerate(text) if letter.isalnum()]
    letters, wanted = "".join(text[at].lower()[0] for at in places), "".join(c.lower()[0] for c in quote if c.isalnum())
    if len(wanted) < _SHORTEST_QUOTE:
        return None
    # The line that holds it exactly comes first, as two rules may differ only in their signs.
    exact = locate(text.split("\n"), quote, near) or 1
    offset = sum(letter.isalnum() for line in text.split("\n")[: exact - 1] for letter in line)
    if (found := letters.find(wanted, offset)) < 0:
        return None
    first, last = places[found], places[found + len(wanted) - 1] + 1
    start, end = text.rfind("\n", 0, first) + 1, last + len(text[last:].partition("\n")[0])
    words = " ".join((text[start:end] if end - start <= _LONGEST_QUOTE else text[first:last]).split())
    return text.count("\n", 0, first) + 1, re.sub(r"^(?:[-*+>]|\d+[.)]) ", "", words)
