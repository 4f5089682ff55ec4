"""Keep rebut's threads on a pull request in step with its findings."""

from dataclasses import dataclass, field
from functools import cached_property

from rebut.core.anchor import squeeze
from rebut.core.finding import IMPORT, Finding
from rebut.core.plain import digest
from rebut.core.pull import Thread
from rebut.core.report import Report
from rebut.forges.api import ForgeError
from rebut.forges.markers import fields_of, marker
from rebut.git.view import View
from rebut.messages import Locale, Message, Text
from rebut.project.workspace import Workspace
from rebut.pulls.opened import Opened
from rebut.pulls.spots import replacement_of, spot_of
from rebut.report import comments, outline
from rebut.review.work import policy_for

_MOST_NEW = 25
"""In one run. GitHub allows 80 such requests a minute."""
_Own = tuple[Thread, dict[str, str]]


@dataclass
class Inline:
    ws: Workspace
    opened: Opened
    report: Report
    lang: Locale
    me: str
    with_thread: set[str] = field(default_factory=set)
    """Findings' ids."""
    begun: int = 0
    closed: int = 0
    trouble: list[Text] = field(default_factory=list)

    @cached_property
    def _head(self) -> View:
        target = self.opened.target
        return self.ws.view(target.head, policy_for(self.ws, target.shared, target.scope))

    def update(self) -> None:
        threads = self.opened.forge.threads()
        own = [(each, fields) for each in threads if (fields := fields_of(each.comments[0], "finding", self.me))]
        findings = sorted(self.report.findings, key=lambda finding: not finding.is_open)
        # A finding is known by its id. After the store was lost it has another, and is known by its code.
        for finding in findings:
            self._renew(finding, own, self._having(own, finding, "id"))
        for finding in findings:
            line = finding.line if finding.side == "head" else None
            self._renew(finding, own, [pair for pair in self._having(own, finding, "code") if pair[0].line == line])
        self._renew_moved(own, [finding for finding in findings if finding.id not in self.with_thread])
        weighty = (f for section in outline.sections(self.report) if section.is_weighty for f in section.findings)
        for finding in (f for f in weighty if f.severity != "P3" or f.reaches(self.report.fail_on)):
            # What another bot alone has said stands on that line already.
            if finding.id not in self.with_thread and finding.askers != {IMPORT} and self.begun < _MOST_NEW:
                self._begin(finding)
        for pair in own:
            self._close_if_gone(pair)

    def _fields(self, finding: Finding) -> dict[str, str]:
        first = squeeze(finding.quote.strip().partition("\n")[0])
        state = "open" if finding.is_open else "closed"
        name, code = f"{finding.history.born}/{finding.id}", digest(finding.file, first or str(finding.title))
        line = self._line(finding.file, finding.line)
        return {"id": name, "code": code, "side": finding.side, "line": line, "state": state}

    def _line(self, file: str | None, number: int | None) -> str:
        lines = self._head.lines(file or "") or []
        return digest(squeeze(lines[number - 1])) if number and 0 < number <= len(lines) else ""

    def _having(self, own: list[_Own], finding: Finding, key: str) -> list[_Own]:
        mine = self._fields(finding)[key]
        return [pair for pair in own if pair[1].get(key) == mine]

    def _body(self, finding: Finding, *, on_its_line: bool = True) -> str:
        # The forge applies a suggestion to the thread's line.
        offered = on_its_line and self.opened.forge.suggests and replacement_of(self.ws.repo, finding, self._head)
        lines = [self.ws.mask(line) for line in offered or []]
        text = comments.inline(finding, self.lang, lines, self.report.claims)
        return f"{marker('finding', **self._fields(finding))}\n{text}".strip()

    def _begin(self, finding: Finding) -> None:
        target = self.opened.target
        if spot := spot_of(finding, self.ws.repo.diff(target.base, target.head)):
            try:
                self.opened.forge.open_thread(self.opened.pull, spot, self._body(finding))
            except ForgeError as error:
                if error.status not in (400, 422):
                    raise
                self.trouble.append(Message("pull.comment-refused", id=finding.id))
            else:
                self.with_thread.add(finding.id)
                self.begun += 1

    def _renew(self, finding: Finding, own: list[_Own], matches: list[_Own]) -> None:
        """Takes the first match out of `own`."""
        if matches and finding.id not in self.with_thread:
            own.remove(pair := matches[0])
            self.with_thread.add(finding.id)
            self._write(pair, self._body(finding, on_its_line=pair[0].line == finding.line), closed=not finding.is_open)

    def _renew_moved(self, own: list[_Own], findings: list[Finding]) -> None:
        """Not every forge moves a thread with its line. Those left behind go in order, if each has a finding."""
        behind = [pair for pair in own if self._line(pair[0].file, pair[0].line) != pair[1].get("line")]
        behind.sort(key=lambda pair: pair[0].line or 0)
        alike: dict[str, list[Finding]] = {}
        for finding in sorted(findings, key=lambda finding: finding.line or 0):
            alike.setdefault(self._fields(finding)["code"], []).append(finding)
        for group in alike.values():
            if len(threads := self._having(behind, group[0], "code")) == len(group):
                for finding, pair in zip(group, threads, strict=True):
                    self._renew(finding, own, [pair])

    def _close_if_gone(self, pair: _Own) -> None:
        """No finding speaks of it any more. That alone closes nothing."""
        (thread, fields), target = pair, self.opened.target
        if (
            fields.get("state") != "open"
            or fields.get("side") != "head"
            or self.report.verdict not in ("pass", "block")
        ):
            return
        changed = [file.path for file in self.ws.repo.diff(target.base, target.head).files]
        lines = (line for path in {thread.file or "", *changed} for line in self._head.lines(path) or [])
        if not any(digest(squeeze(line)) == fields.get("line") for line in lines):
            start = marker("finding", **fields | {"state": "closed"})
            self._write(pair, f"{start}\n{comments.gone(thread.comments[0].body, self.lang)}", closed=True)

    def _write(self, pair: _Own, body: str, *, closed: bool) -> None:
        """A thread is resolved or reopened only as its finding turns, so what a person did with it stands."""
        (thread, fields), forge = pair, self.opened.forge
        turned = closed != (fields.get("state") == "closed")
        self.closed += turned and closed
        if turned and thread.resolved != closed:
            try:
                forge.resolve(thread, closed)
            except ForgeError as error:
                if error.status not in (403, 404, 405):
                    raise
                self.trouble.append(Message("pull.cannot-resolve"))
        if thread.comments[0].body.strip() != body:
            forge.edit_thread(thread, body)
