"""The comments on a pull request."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import quote

from rebut.core.claim import Claim
from rebut.core.finding import Finding
from rebut.core.report import Report
from rebut.core.secrets import MASK
from rebut.core.text import inert
from rebut.messages import Locale, Message, say
from rebut.report.markdown import code, escape, fence, finding_markdown, markdown

_LONGEST = 60_000
"""In bytes. GitHub takes 65,536 characters, and a marker has to fit too."""
_CUT = Message("pull.cut")


def summary(
    report: Report, inline: Collection[str], lang: Locale, *, advisory: bool, pictures_at: str | None = None
) -> str:
    """A finding that has no comment of its own is told in full, as long as there is room.

    `pictures_at` is the address of the screenshots: empty if they have none, and None if there are none.
    """
    shown = replace(report, next=[])
    short = {*inline, *(finding.id for finding in report.findings if not finding.is_open)}
    text = markdown(shown, lang, short)
    for severity in ("P3", "P2", "P1"):
        if not _fits(text):
            short |= {finding.id for finding in report.findings if finding.severity == severity}
            text = markdown(shown, lang, short)
    text = _cut(text.replace("# rebut", "# rebut (advisory)", advisory), lang)
    if pictures_at is not None:
        linked = Message("pull.pictures-at", url=quote(pictures_at, safe=":/?#&=%"))
        text += "\n" + say(linked if pictures_at else Message("pull.pictures-with-rebut"), lang) + "\n"
    commands = ["/rebut waive ID REASON"] * (report.verdict != "pass")
    commands += ["/rebut decide continue|accept|escalate"] * bool(report.breaker)
    offer = Message("pull.commands", commands=list(map(code, commands)))
    return defused(f"{text}\n{say(offer, lang)}" if commands else text)


def inline(finding: Finding, lang: Locale, replacement: list[str] | None = None, claims: Sequence[Claim] = ()) -> str:
    """`replacement` is offered for the line that the comment is on."""
    shown = replace(finding, excerpt=None)
    if not finding.is_open:
        shown = replace(shown, proof=None, description="")
    text = finding_markdown(shown, lang, claims, fold=finding.is_open)
    if not _fits(text):
        # Without its code blocks it can be cut at any line.
        bare = replace(shown, proof=None, ruling=shown.ruling and replace(shown.ruling, evidence=[]))
        return defused(_cut(f"{finding_markdown(bare, lang)}\n\n{say(_CUT, lang)}", lang))
    new = "\n".join(replacement or [])
    # What had to be altered to be shown must not be applied.
    exact = defused(inert(new)).strip("\n") == new and MASK not in new and "```" not in new
    offer = f"\n\n{fence(new, 'suggestion')}" if new and exact and _fits(text + new) else ""
    return defused(text + offer)


def gone(body: str, lang: Locale) -> str:
    """What replaces a comment whose line is gone: its title, and a note."""
    title = next((line for line in body.splitlines() if line.startswith("### ")), "")
    return f"{title}\n\n" + say(Message("pull.line-gone"), lang)


def answers(rows: list[tuple[str, str]]) -> str:
    return "\n".join(f"- {code(who)}: {escape(text[:500])}" for who, text in rows)


def defused(text: str) -> str:
    """GitLab, and many bots, obey a line that begins with `/word`. Not all of them know a code block."""
    return re.sub(r"(?m)^([^\S\n]*)(?=/[A-Za-z][\w-]*(?:\s|$))", "\\1\u200b", text)


def _fits(text: str) -> bool:
    return len(text.encode()) <= _LONGEST


def _cut(text: str, lang: Locale) -> str:
    if _fits(text):
        return text
    kept = text.encode()[:_LONGEST].decode(errors="ignore").rpartition("\n")[0]
    return f"{kept}\n\n{say(_CUT, lang)}\n"
