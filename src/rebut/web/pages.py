"""Fill the templates. Whatever is not a template's own text is escaped."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Comment, Generic, Keyword, Name, Number, String, is_token_subtype
from pygments.util import ClassNotFound

from rebut.core.report import Report
from rebut.core.text import visible
from rebut.languages.registry import SCRIPTS
from rebut.messages import Locale, Message, say
from rebut.report import claims, history, level, outline, short
from rebut.report.pictures import distinct, without_mentions
from rebut.web.chart import chart
from rebut.web.controls import reworded
from rebut.web.history import branch_of, title_of

STATIC = Path(__file__).with_name("static")
_COLOURS = {Comment: "c", Keyword: "k", String: "s", Number: "n", Name.Function: "f", Name.Class: "f"}
_COLOURS |= {Generic.Inserted: "s", Generic.Deleted: "bad"}
_LONGEST_COLOURED = 400


def render(template: str, lang: Locale, **values: Any) -> str:
    return _environment(lang, values.get("served", True)).get_template(template).render(values)


def prepare(lang: Locale) -> None:
    """Compiles the templates, which would slow the first request."""
    environment = _environment(lang, True)
    for name in environment.list_templates():
        environment.get_template(name)


def as_text(value: object) -> Markup:
    return value if isinstance(value, Markup) else _defused(str(escape(visible(str(value)))))


def _defused(html: str) -> Markup:
    """The colons and hashes are spelt out for a CI runner, which obeys some of them in a log."""
    return Markup(html.replace("::", ":&#58;").replace("##", "#&#35;"))


def prose(text: str) -> Markup:
    """What stands between backticks is set as code."""
    parts = re.split(r"`([^`\n]+)`", text.strip())
    return Markup().join(Markup("<code>%s</code>") % as_text(p) if n % 2 else as_text(p) for n, p in enumerate(parts))


def linked(text: str, report: Report) -> Markup:
    """The ids of the report's findings and claims lead to them."""
    known = {*(finding.id for finding in report.findings), *(claim.id for claim in report.claims)}
    link = Markup('<a href="#{0}">{0}</a>')
    return Markup().join(
        link.format(part) if part in known else as_text(part) for part in re.split(r"(F-\d+|C\d+)", text)
    )


def coloured(line: str, path: str) -> Markup:
    """A line by itself: a diff begins anywhere, and a quotation mark taken the wrong way would miscolour the rest."""
    if len(line) > _LONGEST_COLOURED:
        return as_text(line)
    spans = []
    for _, token, text in _lexer(Path(path).suffix or Path(path).name).get_tokens_unprocessed(f"{line}\n"):
        colour = next((name for kind, name in _COLOURS.items() if is_token_subtype(token, kind)), None)
        shown = as_text(text.removesuffix("\n"))
        spans.append(f'<span class="{colour}">{shown}</span>' if colour else shown)
    return _defused("".join(spans))


def script_file(language: str) -> str:
    """A file's name, by which `coloured` knows the language."""
    return "script" + SCRIPTS.get(language, SCRIPTS["shell"]).suffix


@cache
def _lexer(ending: str) -> Lexer:
    try:
        return get_lexer_for_filename(ending)
    except ClassNotFound:
        return TextLexer()


@cache
def _environment(lang: Locale, served: bool) -> Environment:
    """The single file has no controls, so its sentences go on naming commands."""

    def words(value: Any) -> Any:
        return say(reworded(value) if served else value, lang) if isinstance(value, Message) else value

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=lambda value: as_text(words(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "say": words,
        "prose": lambda text: prose(words(text)),
        "linked": lambda text, report: linked(words(text), report),
        "coloured": coloured,
        "json": json.dumps,
    }
    environment.globals.update(lang=lang, outline=outline, history=history, chart=chart, script_file=script_file)
    environment.globals.update(
        short=short, claims=claims, level=level, distinct=distinct, without_mentions=without_mentions
    )
    environment.globals.update(branch_of=branch_of, title_of=title_of)
    environment.globals.update(t=lambda id, /, **args: words(Message(id, **args)))
    return environment
