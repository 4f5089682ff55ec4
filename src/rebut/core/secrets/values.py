"""Tell a secret from a name, a placeholder or code. Masking those would hide the code from its reviewer."""

from itertools import pairwise

from rebut.core.secrets.names import Holds
from rebut.core.secrets.text import MASK, pattern

# Each letter, with those that commonly follow it in the words of Python's standard library.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxyz b:aceijlorsuy c:acehiklmorstu d:abdeilorstu e:abcdefgiklmnopqrstvwxy f:aefilorstu "
    "g:aehilnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeouw k:eils l:adefilnopstuy m:abdeimopsu n:acdefgiklnopstuvy "
    "o:abcdfgiklmnoprstuvwy p:adeiloprstuwy q:lu r:acdefgiklmnoprstuvy s:aceghiklmnopqstuwy t:acdefhilmnoprstuwy "
    "u:abcdefgilmnprst v:aeio w:adehinorst x:ceipt y:aeinopst z:ei"
)
_PAIRS = {row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:]}
_TERMS = (
    r"(?i:base|b(?=64|32)|zip|sha|utf|oauth|aes|md|ed|x|pbkdf|argon|pkcs|[hre]s|u?int|ipv|http|ssl|tls)"
    r"_?v?(?:25519|\d{1,3})(?!\d)"
)

_TEMPLATE = (
    r"[$#%@]?\{.*\}|\$[({]|\{[{%]|<[%?]|<.*>$|\[.*\]$|\(.*\)$|%\(?\w*\)?[sdvqr]$|%\w+%$|@\w+@$|__\w+__$|\$\d$"
    r"|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+\d?)(?:$|[./:-])|ENC[(\[]"
)
_INTERPOLATED = r"[$#]\{|\{\{|\{\w*\}|\$\(\w+[ )]|^\W*%[sv]\W|\W%[sv]\W*$"
_LOCATION = r"[\w+]+://|(?:~|\.\.?)/|[A-Z]:\\|arn:|urn:|v\d+\.\d+\.\d+(?:[-+/]|$)"
_STANDS_IN = (
    r"(?i)example|sample|dummy|fake|placeholder|change[-_ ]?(me|this|it)|replace[-_ ]?me|redacted|xxxx|\*{3}|\.{3}"
    r"|(?<![a-z])your|insecure|abcdefghij"
)
_STOCK = (
    r"pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|key|api|access|auth|user(?:name)?|test(?:ing)?|admin|root|guest|my|the"
    r"|some|new|old|bad|wrong|invalid|valid|other|super|top|foo|bar|baz|abc|def|xyz|here|db|dev|demo|default|none|null"
    r"|postgres|mysql|redis|value|hidden|masked|unknown|empty|local|mock|client|string|true|false|not|no|a|x"
)
_KEYWORDS = (
    r"required|optional|boolean|integer|number|object|bytes|undefined|include|inherit|always|never|enabled?|disabled?"
    r"|prompt|input|output|plain(?:text)?|hash(?:ed)?|en(?:crypt|cod)ed|unicode|callable|varchar|result|options?|config"
    r"|params|unset|ignored?|missing|incorrect|correct|expired|changed|provided|failed|credentials?|current|nullable"
)
_PROSE = (
    r"(?i)\b(?:the|an?|is|are|to|of|for|not|no|be|or|and|in|with|must|you|enter|de|des|du|la|le|el|di|da|ist)\b"
    r"|pass|secret|[.:?,]$"
)
_IDENTIFIER = r"[A-Za-z_$][\w$]*"
# Whatever its names are. Code must not be able to hide from review by looking random.
_CALL = (
    r"!\d\W.*|\d{1,4}(?:\.[a-z]+)+|\d+\}.*|[A-Z][A-Za-z]+V\d|\*+[a-z]+\*+"
    r"|.*[a-z]{4}\([\w$.,]*\).*|(?=.*?\w[(\[]).*[(\[)\]][;,]?|.*(?:\$\(|\$\{).*"
)
_EXPRESSION = rf"[-&*!@$:(\[{{.]*+(?P<path>{_IDENTIFIER}(?:(?:[?!&]?\.|::|->|[-+*/|,;=]|\|\||&&)\$?\w+)*+)(?P<rest>.*)"


def is_random(value: str, *, clearly: bool = False) -> bool:
    """Few of its neighbouring characters follow each other as they do in words."""
    runs = pattern(r"[A-Za-z0-9]{2,}").findall(pattern(_TERMS).sub("_", value[:200]))
    pairs = [a + b for run in runs for a, b in pairwise(run)]
    natural = sum(0.5 if pair[0].islower() and pair[1].isupper() else 1 for pair in pairs if pair.lower() in _PAIRS)
    capitals = sum(pair.isupper() and pair.isalpha() for pair in pairs) if not value.isupper() else 0
    # Small letters alone pair up naturally more often, and names that long have a capital or a sign in them.
    most = 0.85 if len(pairs) >= 15 and value.islower() and not runs[1:] else 0.7
    return len(pairs) >= 5 and natural - capitals / 3 < (most - 0.12 * clearly) * len(pairs) and len(set(value)) > 4


def is_decorated(value: str) -> bool:
    """Words with digits or signs, as people make passwords."""
    rest = pattern(_TERMS).sub("_", value)
    return bool(
        pattern(r"[A-Za-z]").search(rest) and pattern(r"^[A-Z][a-z]+_[a-z]+$|\d|\w[!@#$%^&*]+(?:\w|$)").search(rest)
    )


def is_placeholder(value: str) -> bool:
    if MASK in value or pattern(_TEMPLATE).match(value) or pattern(_INTERPOLATED).search(value):
        return True
    if len(set(value)) < 3 or (pattern(_STANDS_IN).search(value) and not _is_noise(value)):
        return True
    return bool(pattern(rf"(?i)(?:(?>{_STOCK})|[-_. ])*+(?:\d|0?123\d*)?").fullmatch(value))


def is_secret(value: str, holds: Holds, *, quoted: bool, sure: bool = True) -> bool:
    """`sure`: the syntax leaves no doubt that this is the name's value, and not the next word or item of a list."""
    if len(value) < (6 if holds is Holds.PASSWORD else 8) - 2 * (quoted and sure) or is_placeholder(value):
        return False
    if pattern(_LOCATION).match(value) or pattern(r"\\[dswbx]|\[\^|\(\?|\]\{\d|[a0]-[z9]\]").search(value):
        return False
    # What stands between two literals is code too.
    if pattern(r"[+.,&|]+[\w$.()\[\]]+[+.,&|]+").fullmatch(value) if quoted else _is_code(value):
        return False
    if holds is Holds.KEY or (holds is Holds.TOKEN and not sure):
        return (
            len(value) >= (16 if holds is Holds.KEY else 12)
            and " " not in value
            and is_random(value)
            and not _is_name(value)
        )
    if " " in value:
        return holds is Holds.PASSWORD and sure and _is_passphrase(value)
    if _is_name(value):
        return False
    if holds is Holds.TOKEN:
        return is_random(value) or is_decorated(value)
    if not sure and pattern(r"[A-Za-z-]+[!@*]+|[a-z]+_[a-z]+\d+").fullmatch(value):
        return False
    if is_decorated(value) or (is_random(value) and (sure or len(value) >= 10)):
        return True
    return quoted and sure and is_plain_password(value)


def is_plain_password(value: str) -> bool:
    """A word or a few, which neither speak of passwords nor are keywords."""
    about = pattern(
        rf"(?i)pass|pwd|secret|token|key|auth|cred|^(?:{_KEYWORDS})$|^-|(?-i:^[^A-Z].*_|_[A-Z])|[./]|[^ -~]"
    )
    return len(value) >= 6 and not about.search(value) and not is_placeholder(value)


def _is_passphrase(value: str) -> bool:
    words = pattern(r"[a-z]+(?: [a-z]+){2,}|(?=.*\d)[\w!@#$%^&*]+(?: [\w!@#$%^&*]+){1,5}").fullmatch(value)
    return bool(words) and value.isascii() and not pattern(_PROSE).search(value)


def _is_noise(value: str) -> bool:
    """So long and random that a word in it is there by chance."""
    return len(value) > 60 and len(set(value)) > 30


def _is_name(value: str) -> bool:
    """Such as a variable, a path, a header or the key of a setting."""
    if pattern(
        r"[A-Z]+\d?(?:_[A-Z\d]+)+|--?[a-z][-a-z\d]*|[\d.]+[a-z]{0,2}(?<![\d.])|v?\d+(?:\.\d+)+|\d+(?:_[a-z]+)+"
    ).fullmatch(value):
        return len(value) < 12 or not is_random(value) or "_" in value
    words = pattern(r"[/$@:]?(?:(?:[A-Z]?[a-z]+|[A-Z]+)(?:[A-Z][a-z]+)*+\d{0,3}(?:[-_./:]+|$))++").fullmatch(value)
    if not words or any(len(word) > 11 and is_random(word) for word in pattern(r"[A-Za-z\d]+").findall(value)):
        return False
    about = pattern(r"(?i)pass|pwd|secret|token|key|auth").search(value) and not pattern(r"\d\d").search(value)
    return bool(about or pattern(r"[./:]\w").search(value) or (value.count("_") > 1 and not value[-1].isdigit()))


def _is_code(value: str) -> bool:
    if pattern(_CALL).fullmatch(value):
        return True
    found = pattern(_EXPRESSION).match(value)
    if not found or any(_is_no_word(word) for word in pattern(r"\w+").findall(found["path"])):
        return False
    path, rest = found["path"], found["rest"]
    if pattern(r"!?[(\[]|<[A-Za-z]|\{$").match(rest):
        # A password with a bracket in it goes on as noise.
        return len(path) > 3 or not is_random(rest) or _is_balanced(rest)
    if not pattern(r"[?!]?[)\]},;:]*").fullmatch(rest):
        return False
    joined = pattern(r"\.|::|->|\|\||&&|[+*/,;=]").search(path)
    return bool(
        joined or found.start("path") or pattern(r"[a-z_]+_[a-z]+\d*|[a-z]{1,5}\d|b64[A-Za-z]+").fullmatch(value)
    )


def _is_no_word(word: str) -> bool:
    if len(word) > 7:
        return is_random(word) and not pattern(r"_*(?:[a-z]{1,8}\d?_+)+[a-z]*\d?|[A-Z_]+_[A-Z\d]+").fullmatch(word)
    return not pattern(r"_*(?:[A-Za-z][a-z_]*(?:[A-Z][a-z]+|[A-Z]{2,3})?|[A-Z_]+)\d{0,3}|\d+").fullmatch(word)


def _is_balanced(text: str) -> bool:
    return text.count("(") <= text.count(")") and text.count("[") <= text.count("]") and text[-1] in ")];,"
