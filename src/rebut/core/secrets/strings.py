"""Strings that look so much like secrets that they are taken for such, whatever the syntax around them."""

from collections.abc import Iterator

from rebut.core.secrets import values
from rebut.core.secrets.names import Holds
from rebut.core.secrets.text import GUESS, REACH, Secret, Text, end_of, pattern

_SHORTEST, _LONGEST = 20, 128
_PUBLIC = (
    r"(?i)sha\d|hash(?!\w*\()|digest|sum\b|integrity|etag|pub|cert|nonce|(?-i:(?<![a-z])id|I[dD])\b"
    r"|uid|ssh-|h1:|base64,|fingerprint|alphabet|commit|--(?:base|range|task|conversation)\b"
)
_PUBLIC_FORM = (
    r"^\W|^[\d_.-]+[A-Za-z]{0,2}\d*$|^v\d+\.|\w@[\da-fv]|\d\.\d|\.\w{2,4}$"
    r"|^[\da-f]{8}-[\da-f]{4}-|/[a-z]+(?:/|$)|\.[a-z]+\."
)
_TOPIC = (
    r"(?i)pass(?:w|phrase|\b(?<!bypass))|pwd|secret|token(?!i[sz])|cred(?:ential|s\b)|log[io]n"
    r"|user(?=add|[ (])|cookie|(?<=add-)mask|(?<=[bs])crypt|auth(?!or(?!i[sz]))"
)
_WORD = r"(?<![^\s\"'`=:,>(\[%])[^\s\"'`=:,;<>()\[\]{}|\\%]{8,200}+={0,2}(?![(\[\w])"
_HUMAN = r"[A-Z][a-z]{3,}\d{2,4}[!@#$%*]+|[A-Za-z]+[0134][a-z]+[0134][a-z]*[-_!@#][\w!]+|[a-z]{4,}-[a-z]{4,}-\d{2,4}"


def find(text: Text) -> Iterator[Secret]:
    yield from _anywhere(text)
    done = 0
    for at in sorted(text.places("pass pwd secret token cred login logon user crypt auth cookie mask")):
        if at >= done and pattern(_TOPIC).match(text.text, at):
            done = _topic_end(text, at)
            yield from near(text, at, done)


def _topic_end(text: Text, at: int) -> int:
    """The end of the line, or of the block that the line opens."""
    if block := pattern(r"\w*+[\"']?(?::|:? ?=? ?[{\[])\r?(?=\n)").match(text.text, at):
        depth = end_of(r"[-+]?[ \t]*", text.before(at))
        return end_of(rf"(?:\n[-+ \t]{{{depth + 1}}}.{{0,{REACH}}}+){{0,30}}", text.text, block.end())
    return end_of(r"\w{0,40}\"\r?\n\r?\n.{0,160}|.{0,160}", text.text, at)


def near(text: Text, start: int, end: int) -> Iterator[Secret]:
    """After a word such as `password` or `login`, less is enough."""
    for match in pattern(_WORD).finditer(text.text, start, end + REACH):
        if match.start() > end:
            break
        word = match[0].rstrip(".")
        if pattern(_PUBLIC).search(text.before(match.start(), 24)) or pattern(_PUBLIC_FORM).search(word):
            continue
        long = pattern(r"(?=.*\d).*?[A-Za-z\d+/!@#$^&*]{10}|[A-Za-z]{16}").match(word)
        noise = long and values.is_random(word, clearly=True)
        if (noise or pattern(_HUMAN).fullmatch(word)) and values.is_secret(word, Holds.PASSWORD, quoted=False):
            yield Secret(match.start(), match.start() + len(word), GUESS)


def _anywhere(text: Text) -> Iterator[Secret]:
    """Hexadecimal is left alone: without a name, it is nearly always a hash."""
    for start, end in text.runs(_SHORTEST):
        if end - start > _LONGEST:
            continue
        closed = pattern(r"(={0,2})(?:[\s\"'`<,;&)]|\\[n\"]|\.\s|\Z)").match(text.text, end)
        before = text.before(start, 40)
        if not closed or before[-1:] not in " \t\"'`=:>(," or pattern(_PUBLIC).search(before):
            continue
        if _is_mixed(text.text[start:end]) and not _is_row(text.text, start, end):
            yield Secret(start, closed.end(1), GUESS)


def _is_mixed(run: str) -> bool:
    changes = len(pattern(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])").findall(run))
    kinds = all(pattern(kind).search(run) for kind in ("[a-z]", "[A-Z]", r"\d", "[g-zG-Z]"))
    is_noise = kinds and changes * 6 >= len(run) and values.is_random(run)
    return is_noise and not values.is_placeholder(run) and not _is_name(run)


def _is_name(run: str) -> bool:
    """Such as `AddProjectV2ItemByID`: mostly words, with versions and abbreviations between them."""
    words = pattern(r"(?:^|[A-Z])[a-z]{2,}").findall(run)
    spoken = [word.lower() for word in words if pattern(r"(?i)[aeiouy]").search(word)]
    return len(spoken) >= 3 and len("".join(spoken)) >= 0.6 * len(run) and not values.is_random("_".join(spoken))


def _is_row(text: str, start: int, end: int) -> bool:
    """One of a block, such as a certificate or a picture."""
    above, below = text[max(0, start - 120) : start], text[end : end + 120]
    return bool(
        pattern(r"[A-Za-z0-9+/]{56}(?:\\n)?[^\w\n]{0,9}\n\W*b?\W?\Z").search(above)
        or (end - start >= 56 and pattern(r"(?:\\n)?[^\w\n]{0,9}\n\W*b?\W?[A-Za-z0-9+/]{56}").match(below))
    )
