"""Secrets that are known by their own form, or by their place in a URL, a header, a command or a call."""

from collections.abc import Iterable, Iterator

from rebut.core.secrets import values
from rebut.core.secrets.assignments import KIND, VALUE, value_of
from rebut.core.secrets.names import Holds
from rebut.core.secrets.text import GUESS, Secret, Text, end_of, pattern

# Each has the words that it can begin with, and a pattern whose last group is the secret.
_ISSUED = (
    ("AWS access key", "akia asia", r"(A[KS]IA[A-Z0-9]{16})\b"),
    ("GitHub token", "gh github_pat_", r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    ("GitLab token", "glpat-", r"(glpat-[\w-]{20,})"),
    ("API key", "sk-", r"(?<![A-Za-z0-9])(sk-[\w-]{20,})"),
    ("Stripe key", "sk_ rk_", r"([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    ("Google API key", "aiza", r"(AIza[\w-]{30,})"),
    ("Slack token", "xox", r"(xox[abprs]-[\w-]{10,})"),
    ("Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/([\w/]{20,})"),
    ("npm token", "npm_", r"(npm_[A-Za-z0-9]{30,})"),
    ("PyPI token", "pypi-", r"(pypi-AgE[\w-]{30,})"),
    ("Hugging Face token", "hf_", r"(hf_[A-Za-z0-9]{30,})"),
)
_LIKELY = (
    ("signed token", "eyj", r"(?<![\w-])(eyJ[\w-]{10,2000}+\.[\w-]*+\.[\w-]{10,}+(?:\.[\w-]{10,}+){0,2})"),
    (
        GUESS,
        "sg. whsec_ shpat_ shpss_ dop_v1_ hvs. xapp- ya29. gocspx- glrt- dckr_pat_ gsk_ xai- age-secret lin_api_",
        r"(?<![\w-])((?:SG\.|whsec_|shp(?:at|ss)_|dop_v1_|hvs\.|xapp-|ya29\.|GOCSPX-|glrt-|dckr_pat_|gsk_|xai-"
        r"|AGE-SECRET-KEY-|lin_api_)[\w.-]{20,}+)",
    ),
    (GUESS, "webhook", r"webhook\w{0,2}/(?:[\w@-]{1,80}/){0,3}([\w-]{20,}+)"),
    ("bearer token", "bearer", r"Bearer ([\w.~+/-]{20,}+=*)"),
    (GUESS, "/bot", r"/bot\d{6,12}:([\w-]{30,})"),
    (GUESS, "$1$ $2 $5$ $6$ $y$ $apr1$ $argon2", r"\$(?:[156y]|2[abxy]|apr1|argon2i?d?)\$([\w./$=,+]{20,}+)"),
)
_URL = r"://(?P<user>[^\s:/\"'`<>]{0,100})(?::(?P<password>[^\s\"'`<>\\]{1,200}))?@(?=[\w\[${%<])"
_NO_HOST = r"(?:www\.)?example\.(?:com|org|net)\b"

_WORDS = r"(?:[^\n|;]|\\\n){0,200}?"
_ARGUMENT = r"(?:\"[^\"\n]{0,200}+\"|'[^'\n]{0,200}+'|[\w$.]{1,40}+),\s{0,40}+"
_LOGS_IN = (
    r"(?i:login|auth\w{0,16}|credentials?(?:\.\w{1,20})?|getconnection|pdo|connect|user|wifi\.begin)"
    r"(?:\(| ?[=:] ?[(\[])\s{0,40}+"
)
_FOR_USER = r"[\"']?[\w.@$\\-]{0,60}+:"
_PLACED = (
    (Holds.PASSWORD, "mysql mariadb 7z rar", rf"(?:(?:mysql|mariadb)[\w-]{{0,12}}|7za?|rar)(?= ){_WORDS} -p{VALUE}"),
    (
        Holds.PASSWORD,
        "sshpass login mongo mosquitto",
        rf"(?:sshpass|login|mo(?:ngo|squitto)\w{{0,9}})(?= ){_WORDS} -[pP] ?{VALUE}",
    ),
    (Holds.PASSWORD, "sqlcmd bcp zip ipmitool", rf"\w{{1,20}}+(?= ){_WORDS} -P ?{VALUE}"),
    (Holds.PASSWORD, "signtool snmp", rf"\w{{1,20}}+(?= ){_WORDS} (?:/p|-[AXc]) {VALUE}"),
    (Holds.PASSWORD, "smbclient lftp", rf"\w{{1,20}}+(?= ){_WORDS} -[uU] ?[\"']?[\w.\\-]{{1,60}}+[%,]{VALUE}"),
    (Holds.PASSWORD, "add_user _password net", rf"(?:add_user|(?<=change)_password|net user) \S{{1,60}}+ {VALUE}"),
    (Holds.PASSWORD, "login", rf"(?i:login'?:?) \S{{1,60}}+ (?:/ |(?<=', )){VALUE}"),
    (Holds.PASSWORD, "]:587 ]:465", rf"\]:\d+\s{{1,20}}{_FOR_USER}{VALUE}"),
    (Holds.PASSWORD, "-u /u:", rf"(?<= )(?:-u|/u:) ?\S{{1,60}}+ (?:-p ?|/p:){VALUE}"),
    (Holds.PASSWORD, "useradd usermod", rf"user(?:add|mod){_WORDS} -p {VALUE}"),
    (Holds.PASSWORD, "redis-cli", rf"redis-cli{_WORDS} (?:-a|(?i:auth)) {VALUE}"),
    (Holds.PASSWORD, "ldap", rf"ldap\w{{1,20}}+(?= ){_WORDS} -w ?{VALUE}"),
    (Holds.PASSWORD, "openssl", rf"openssl{_WORDS} -[kK] {VALUE}"),
    (
        Holds.PASSWORD,
        "htpasswd",
        rf"htpasswd(?: -\w{{1,9}}){{1,6}}+(?: [^\s|>]{{1,80}}+){{1,2}} {VALUE}(?=[ \t]*(?:[\r\n|>]|\Z))",
    ),
    (
        Holds.PASSWORD,
        "curl http",
        rf"(?:curl|https?)(?= ){_WORDS} (?:-[uUa] ?|--(?:proxy-)?user[ =]){_FOR_USER}{VALUE}",
    ),
    (
        Holds.PASSWORD,
        "echo printf",
        rf"\w{{1,20}}+ (?:-n )?(?:{_FOR_USER})?{VALUE}[\"']? ?\|[^\n]{{0,120}}?(?:passw|sudo -S)",
    ),
    (Holds.PASSWORD, "securestring", rf"(?i:SecureString(?: -String| -AsPlainText| -Force)*+) {VALUE}"),
    (Holds.PASSWORD, "identified", rf"(?i:identified (?:with \w+ )?(?:by|as)(?: password)?) {VALUE}"),
    (Holds.PASSWORD, "thin: sqlplus", r"(?:thin:|sqlplus (?:-\w+ )?)\w{1,40}/(?P<bare>[^\s@]{4,100})"),
    *(
        (
            Holds.PASSWORD,
            "login( auth credential getconnection( pdo( connect( user( wifi.begin(",
            rf"{_LOGS_IN}(?:{_ARGUMENT}){{{place}}}(?=[\"']){VALUE}\s{{0,40}}+[,)\]]",
        )
        for place in (1, 2, 3)
    ),
    (Holds.TOKEN, "alias", rf"alias set(?: \S{{1,100}}+){{3}} {VALUE}"),
    (Holds.PASSWORD, ":5432: :6432:", r":\d+:[\w*-]{1,60}:[\w*.@-]{1,60}:(?P<bare>\S{4,200})"),
    (Holds.TOKEN, "authorization", rf"(?i:authorization)\W{{1,8}}(?:[\w-]{{3,20}} )(?=[\w+/]){VALUE}"),
    (Holds.KEY, "basic", rf"Basic {VALUE}"),
    (Holds.KEY, "jwt. hmac fernet( cipher secretkeyspec(", rf"[\w.]{{1,30}}+\((?:{_ARGUMENT})?(?=b?[\"']){VALUE}"),
    (Holds.KEY, '"kty"', rf"\"kty\"[^{{}}]{{0,2000}}?\"[dk]\": ?{VALUE}"),
)
_GO_DSN = r"\w:(?P<bare>[^\s\"'`:]{4,100})\Z"


def find(text: Text) -> Iterator[Secret]:
    yield from (secret for secret in _formed(text, _ISSUED, True) if _is_issued(text.text[secret.start : secret.end]))
    yield from (secret for secret in _formed(text, _LIKELY) if values.is_random(text.text[secret.start : secret.end]))
    for at in text.places("://"):
        yield from _in_url(text, at)
    for holds, words, source in _PLACED:
        for at in text.places(words):
            if match := pattern(source).match(text.text, at):
                yield from filter(None, [value_of(text, match, holds, sure=holds is Holds.TOKEN)])
    for at in text.places("@tcp( @unix("):
        match = pattern(_GO_DSN).search(text.text, max(0, at - 110), at)
        if match and not values.is_placeholder(match["bare"]):
            yield Secret(*match.span("bare"), KIND)


def _formed(text: Text, forms: Iterable[tuple[str, str, str]], issued: bool = False) -> Iterator[Secret]:
    for kind, words, source in forms:
        done = 0
        for at in sorted(text.places(words)):
            if at >= done and (match := pattern(source).match(text.text, at)):
                done = match.end()
                yield Secret(*match.span(1), kind, issued)


def _is_issued(token: str) -> bool:
    """Not what documentation shows in a token's place, nor a name that begins like one."""
    return not pattern(r"EXAMPLE$|^[^_-]+[_-](?:[a-z]+[_-])*+(?:[xX0]+|[a-z]{1,12}|\d)$|(?i:x{12})").search(token)


def _in_url(text: Text, at: int) -> Iterator[Secret]:
    if not (match := pattern(_URL).match(text.text, at)):
        return
    if values.is_secret(match["user"], Holds.KEY, quoted=True):
        yield Secret(*match.span("user"), GUESS)
    # The password may hold an `@`, and so may the path.
    password = match["password"] or ""
    password = password[: end_of(r"[^@]*(?:@[^@/,]*(?=@))*", f"{password}@")]
    is_port = (
        pattern(r"(?:\d{1,5}|(?!%[2-7][\dA-Fa-f])[${<%:][^/]*)(?:[/?#,]|$)").match(password) and not password.isdigit()
    )
    made_up = pattern(_NO_HOST).match(text.text, match.end()) and password.replace("%20", "").isalpha()
    made_up = made_up and not values.is_random(password)
    made_up = made_up or values.is_placeholder(password) or password in (match["user"], "x-oauth-basic")
    if len(password) > 2 and not is_port and not made_up:
        yield Secret(match.start("password"), match.start("password") + len(password), "password in a URL")
