"""TECH.md as it is in the work tree, and the lines that are added to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rebut.core import paths
from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.text import text_of, visible
from rebut.git.repo import Repo
from rebut.learn.cases import Kind, mark_of
from rebut.messages import Locale, Message, say

NAME = "TECH.md"
_HEADING = Message("learn.notes-heading")


@dataclass(frozen=True)
class Notes:
    path: str
    """Where TECH.md is a link, the file that it leads to."""
    data: bytes | None
    text: str

    def has_finding(self, finding: Finding) -> bool:
        return f"rebut:{mark_of(finding)}" in self.text or _words(_origin(finding)) in _words(self.text)

    def has_text(self, text: str) -> bool:
        return _words(text) in _words(self.text)

    def addition(self, entries: Sequence[str], lang: Locale) -> list[str]:
        """The lines that follow its last one."""
        headings = re.findall(r"(?m)^#+ +(.*?) *$", self.text)
        if headings and headings[-1] in (say(_HEADING, "en"), say(_HEADING, "zh")):
            return list(entries)
        needs_gap = self.text.strip() and not self.text.endswith("\n\n")
        return [*[""] * bool(needs_gap), f"## {say(_HEADING, lang)}", "", *entries]


def read_notes(repo: Repo) -> Notes:
    file = repo.root / NAME
    path = repo.relative(file.resolve()) if file.is_symlink() else NAME
    if not path or not path.lower().endswith(".md") or paths.is_secret(path):
        raise UserError(Message("learn.bad-link", file=NAME))
    data = file.read_bytes() if file.exists() else None
    return Notes(path, data, text_of(data or b"", path))


def entry_line(kind: Kind, where: str, text: str, findings: Sequence[Finding], lang: Locale) -> str:
    words = Message(
        "learn.trap-entry" if kind == "trap" else "learn.intended-entry",
        where=where,
        text=text,
        origin=_origin(findings[0]),
    )
    return f"- {say(words, lang)} <!-- {' '.join(f'rebut:{mark_of(finding)}' for finding in findings)} -->"


def as_prose(text: str) -> str:
    """One line that opens no comment, includes no file with `@`, and names no finding by its id."""
    text = re.sub(r"\s*\((?:see )?F-\d{3,}(?:, F-\d{3,})*\)", "", visible(" ".join(text.split())))
    text = re.sub(r"\bF-\d{3,}\b", "…", text).replace("<!--", "<! --")
    return re.sub(r"`[^`]*`|(?<!\w)(@[^\s`]*[\w/])", lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def _origin(finding: Finding) -> str:
    title = f'"{str(finding.title).rstrip(".")}"'
    return as_prose(f"{title} (`{finding.file}`)" if finding.file else title)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
