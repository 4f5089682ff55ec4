"""The report for a terminal. Piped elsewhere it has no colour, and no line is broken."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text

from rebut.core.claim import Claim
from rebut.core.finding import PROBE, Finding
from rebut.core.proof import Proof
from rebut.core.report import Report
from rebut.core.run import Picture, Run
from rebut.core.text import inert, one_line
from rebut.core.verdict import Step
from rebut.messages import Locale, Message, labelled, say
from rebut.messages import Text as Words
from rebut.report import claims, history, level, outline, short
from rebut.report.line_breaks import padded, wrap
from rebut.report.pictures import Locate, distinct, file_name, nowhere, without_mentions

_COLOURS = {"pass": "green", "fixed": "green", "inconclusive": "yellow", "waiting": "cyan"}
_COLOURS |= dict.fromkeys(("block", "refused", "conflict"), "red")
_SEVERITIES = {"P1": "bold red", "P2": "bold yellow", "P3": "bold blue"}
_STATES = {"shown": "green", "kept": "green", "broken": "red", "unshown": "yellow", "untried": "yellow"}
_WIDEST, _DEEPEST, _WIDEST_CLAIM = 110, 16, 56
_MARGIN = re.compile(r"^ *(?:[-*] |\d+\. )?")
_SCRIPT_LINES, _OUTPUT_LINES = 20, 4
_NEXT = Message("heading.next")


class Printer:
    def __init__(self, lang: Locale = "en", console: Console | None = None, locate: Locate = nowhere) -> None:
        self.lang, self._locate = lang, locate
        self.console = console or Console(highlight=False, markup=False, emoji=False)

    def say(self, text: Words) -> str:
        return say(text, self.lang)

    def report(self, report: Report, *, verbose: bool = False) -> None:
        self.headline(report, verbose=verbose)
        (self._all_findings if verbose else self._findings)(report)
        rows = claims.rows(report) if verbose else short.claim_rows(report)
        if rows and report.verdict != "pass":
            self.heading(Message("claims.heading"))
            self._claims(rows)
        criteria = [labelled(outline.CRITERION_STATUSES[c.status], f"{c.id} {c.criterion}") for c in report.criteria]
        self.items(Message("heading.criteria"), criteria)
        self.items(Message("heading.waived"), outline.waived(report.waivers))
        if verbose or report.breaker or (report.warnings and report.verdict != "pass"):
            self.rounds(report)
        for title, items in (outline if verbose else short).scope(report).items():
            self.items(title, items)
        # A report that offers no command, as in the demo, is of a store that `rebut show` does not read.
        if not verbose and any(f.is_open for f in report.findings) and (report.next or report.verdict == "pass"):
            self.console.print()
            self.sentence(Message("short.more", id=outline.sections(report)[0].findings[0].id), "dim")
        self.steps(report.next)
        self.steps(short.other_choices(report), Message("short.or"))

    def headline(self, report: Report, *, verbose: bool = False) -> None:
        reasons = short.opening(report)
        if report.verdict == "pass":
            self._passed(report, verbose)
        else:
            self.banner(report.verdict, reasons.pop(0) if reasons else "", "bold")
        for reason in (*reasons, *short.standing(report, verbose=verbose)):
            self.sentence(reason)
        for fact in (outline.subject(report), *outline.rules_used(report)):
            self.sentence(fact, "dim")
        if report.less_independent:
            self.sentence(outline.LESS_INDEPENDENT if verbose else Message("short.less-independent"))

    def banner(self, status: str, subject: Words, style: str = "dim") -> None:
        """`status` is a review's verdict, or how a fix ended."""
        word, colour = self.say(outline.REPAIR_STATUSES[status]).upper(), _COLOURS[status]
        word, gap = (f" {word} ", " ") if self.console.is_terminal else (word, self.say(labelled("", "")))
        self.line(Text.assemble((word, f"bold reverse {colour}"), gap, (one_line(self.say(subject)), style)))

    def standing(self, report: Report, steps: Sequence[Step], missing: Sequence[Words] = ()) -> None:
        self.headline(report)
        self.items(Message("heading.missing"), missing)
        self.items(
            Message("heading.open"), [outline.in_a_line(finding) for finding in report.findings if finding.is_open]
        )
        self.items(Message("heading.waived"), outline.waived(report.waivers))
        self.steps(steps)

    def rounds(self, report: Report) -> None:
        if rows := [list(map(self.say, row)) for row in history.trend(report)]:
            self.heading(Message("heading.rounds-and-scores"))
            widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
            for row in rows:
                self.line(Text("  ".join(map(padded, row, widths)), "dim" if row is rows[0] else ""), 2)
        for title, items in history.lessons(report).items():
            self.items(title, items)

    def finding(self, finding: Finding, known: Sequence[Claim] = (), *, whole: bool = False) -> None:
        self.line(self._title(finding), 2, hanging=9)
        if finding.file:
            self.sentence(outline.place(finding), "cyan", 4)
        self._code(finding)
        if description := self.say(finding.description).strip():
            self.line(Text(inert(description)), 4)
        for title, text in outline.details(finding, known):
            self._labelled(title, self.say(text))
        proof = finding.proof
        shown = proof if proof and proof.script and (whole or proof.outcome == "reproduced") else None
        if shown:
            self._proof(shown, f"rebut show {finding.id}", whole)
        if claim := claims.beside(finding, known, shown):
            self.sentence(outline.as_label(Message("claims.script-of", id=claim.id)), "bold", 4)
            self._script(claim.script, f"rebut show {claim.id}", whole)
            self._runs(outline.runs_of_claim(claim), whole=whole)
        self.sentence(outline.standing(finding), "dim", 4)

    def brief(self, finding: Finding, known: Sequence[Claim] = (), indent: int = 2) -> None:
        facts = [*[outline.place(finding)] * bool(finding.file), outline.status(finding)]
        if broken := claims.broken_by(finding, known):
            facts.append(labelled(Message("claims.breaks"), Message("report.list", items=broken)))
        after = one_line(" · ".join(map(self.say, facts)))
        self.line(self._title(finding, "") + Text(f" ({after})", "dim"), indent, hanging=9)

    def claim(self, claim: Claim) -> None:
        self.line(self._claim_title(claims.row_of(claim)), 2, hanging=2)
        self.sentence(Message("claims.listed-by", kind=claims.KINDS[claim.kind], who=claim.by), "dim", 4)
        self._quoted(claim.script.strip("\n").splitlines())
        self._runs(outline.runs_of_claim(claim), whole=True)

    def heading(self, title: Words) -> None:
        self.console.print()
        self.sentence(title, "bold underline")

    def sentence(self, text: Words, style: str = "", indent: int = 0) -> None:
        self.line(Text(one_line(self.say(text)), style), indent)

    def prose(self, text: str) -> None:
        for line in inert(text).split("\n"):
            self.line(Text(line), 2, hanging=min(len(_MARGIN.findall(line)[0]), _DEEPEST))

    def items(self, title: Words, items: Sequence[Words]) -> None:
        if items:
            self.heading(title)
        for item in items:
            self.line(Text(f"- {one_line(self.say(item))}"), 2, hanging=2)

    def steps(self, steps: Sequence[Step], title: Words = _NEXT) -> None:
        if steps:
            self.heading(title)
        for step in steps:
            # Never broken, so that it can be copied.
            self.console.print(Text(f"  {one_line(step.command)}", "bold"), soft_wrap=True)
            self.sentence(outline.purpose_of(step), "dim", 4)

    def line(self, text: Text, indent: int = 0, hanging: int = 0) -> None:
        width = max(20, self._width - indent - hanging)
        rows = wrap(text, width) if self.console.is_terminal else text.split(allow_blank=True)
        for index, row in enumerate(rows):
            row.rstrip()
            self.console.print(Text(" " * (indent + hanging * bool(index))) + row, soft_wrap=True)

    def _findings(self, report: Report) -> None:
        """A paragraph for each that keeps the review from passing, and a line for each other."""
        in_the_way = short.in_the_way(report)
        old_news = {name for earlier in report.rounds[:-1] for name in earlier.fixed}
        news = [finding for finding in report.findings if finding.status != "fixed" or finding.id not in old_news]
        for section in outline.sections(replace(report, findings=news)):
            self.heading(section.title)
            for index, (finding, _, alike) in enumerate(section.entries):
                if index and section.entries[index - 1].finding.id in in_the_way:
                    self.console.print()
                if finding.id in in_the_way:
                    self._in_short(finding, report.claims)
                else:
                    self._in_a_line(finding, 2)
                if alike:
                    self.sentence(outline.as_label(Message("report.same-proof")), "bold", 4)
                for other in alike:
                    self._in_a_line(other, 6)

    def _all_findings(self, report: Report) -> None:
        for section in outline.sections(report):
            self.heading(section.title)
            for index, finding in enumerate(section.findings):
                if index:
                    self.console.print()
                self.finding(finding, report.claims, whole=True)

    def _in_a_line(self, finding: Finding, indent: int, style: str = "") -> None:
        facts = [outline.place(finding)] * bool(finding.file) if finding.is_open else [outline.status(finding)]
        after = "".join(f" ({one_line(self.say(fact))})" for fact in facts)
        self.line(self._title(finding, style) + Text(after, "cyan" if style else "dim"), indent, hanging=9)
        if finding.severity == "P1" and finding.status == "rejected" and finding.ruling:
            self.sentence(short.shortened(self.say(finding.ruling.reason), short.ACCOUNT), "", indent + 2)

    def _in_short(self, finding: Finding, known: Sequence[Claim]) -> None:
        self._in_a_line(finding, 2, "bold")
        # A probe's account is in rebut's own words, and already short.
        by_probe, account = finding.askers == {PROBE}, self.say(short.account(finding)).strip()
        if account := account if by_probe else short.shortened(account, short.ACCOUNT):
            self.line(Text(inert(account)), 4)
        for title, text in short.details(finding, known):
            room = short.FIX if title == outline.FIX else short.REMARK
            self._labelled(title, self.say(text) if by_probe else short.shortened(self.say(text), room))
        proof = finding.proof if finding.proof and finding.proof.outcome == "reproduced" else None
        if proof and (error := short.error_of(proof)):
            self._quoted([short.shortened(error, short.REASON)])
        shown = claims.beside(finding, known, proof) or proof
        if shown and shown.head and shown.head.pictures:
            self._picture(shown.head.pictures[-1], 4)

    def _labelled(self, title: Words, text: str) -> None:
        label = self.say(outline.as_label(title))
        self.line(Text.assemble((label, "bold"), " " * label.isascii(), inert(text.strip())), 4)

    def _picture(self, picture: Picture, indent: int) -> None:
        self.console.print(Text(" " * indent + one_line(f"{picture.name}: {self._path(picture)}")), soft_wrap=True)

    def _passed(self, report: Report, verbose: bool) -> None:
        word = self.say(level.named(self.say(outline.VERDICTS["pass"]).upper(), report))
        word, tally = f" {word} " if self.console.is_terminal else word, self.say(level.tally(report))
        self.line(Text.assemble((word, "bold reverse green"), f" · {tally}" if tally else ""))
        self._claims(claims.rows(report) if verbose else short.claim_rows(report))

    def _claims(self, rows: Sequence[claims.Row]) -> None:
        titles = [self._claim_title(row) for row in rows]
        widths = (title.cell_len for title, row in zip(titles, rows, strict=True) if row.seen or row.pictures)
        width = max((each for each in widths if each <= _WIDEST_CLAIM), default=0)
        for title, row in zip(titles, rows, strict=True):
            shown = [one_line(text) for text in (row.seen, " → ".join(map(self._path, row.pictures))) if text]
            gap = " " * (3 + max(0, width - title.cell_len))
            if shown and not (self.console.is_terminal and cell_len(f"  {title}{gap}{shown[0]}") > self._width):
                title.append(gap + shown.pop(0), "dim")
            self.line(title, 2, hanging=2)
            for text in shown:
                self.line(Text(text, "dim"), 6)

    def _claim_title(self, row: claims.Row) -> Text:
        words = " ".join(filter(None, (row.id, one_line(self.say(row.text)))))
        return Text.assemble((claims.MARKS[row.state], f"bold {_STATES[row.state]}"), " ", words)

    def _path(self, picture: Picture) -> str:
        return str(self._locate(picture) or file_name(picture))

    @property
    def _width(self) -> int:
        return min(self.console.width, _WIDEST)

    def _title(self, finding: Finding, style: str = "bold") -> Text:
        severity = (finding.severity, _SEVERITIES[finding.severity] if finding.is_open else "dim")
        return Text.assemble(f"{finding.id} ", severity, " ", (one_line(self.say(finding.title)), style))

    def _script(self, text: str, command: str, whole: bool) -> None:
        script = text.strip("\n").splitlines()
        self._quoted(script if whole else script[:_SCRIPT_LINES])
        if not whole and len(script) > _SCRIPT_LINES:
            self.sentence(Message("finding.more-lines", n=len(script) - _SCRIPT_LINES, command=command), "dim", 6)

    def _proof(self, proof: Proof, command: str, whole: bool) -> None:
        self._script(proof.script, command, whole)
        if whole and proof.patch:
            self.sentence(outline.as_label(Message("heading.patch")), "", 6)
            self._quoted(proof.patch.splitlines())
        self._runs(outline.runs_of(proof), whole=whole)

    def _runs(self, runs: Sequence[tuple[Message, Run]], *, whole: bool) -> None:
        for label, run in runs:
            output = without_mentions(run.output, run).splitlines()
            self.sentence(outline.before_output(label, run), "green" if run.outcome == "passed" else "red", 6)
            self._quoted(output if whole else output[-_OUTPUT_LINES:])
            for picture in distinct(run)[0 if whole else -1 :]:
                self._picture(picture, 6)

    def _quoted(self, lines: Sequence[str]) -> None:
        for line in lines:
            row = Text.assemble(("      │ ", "dim"), one_line(line).expandtabs(4))
            row.rstrip()
            self.console.print(row, soft_wrap=True)

    def _code(self, finding: Finding) -> None:
        if not finding.excerpt or not finding.line:
            return
        lines = [one_line(line).expandtabs(4) for line in finding.excerpt.lines]
        numbers = range(finding.excerpt.start, finding.excerpt.start + len(lines))
        near = [n for n, line in zip(numbers, lines, strict=True) if abs(n - finding.line) <= 2 and line.strip()]
        shown = range(min(near, default=finding.line), max(near, default=finding.line) + 1)
        margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
        for number, code in zip(numbers, self._coloured([line[margin:] for line in lines], finding), strict=False):
            if number in shown:
                here = number == finding.line
                gutter = f"    {'>' if here else ' '} {number:>{len(str(shown[-1]))}} │ "
                row = Text.assemble((gutter, "bold red" if here else "dim"), code)
                if self.console.is_terminal:
                    row.truncate(self.console.width, overflow="ellipsis")
                row.rstrip()
                self.console.print(row, soft_wrap=True)

    def _coloured(self, lines: list[str], finding: Finding) -> Sequence[Text]:
        if not self.console.is_terminal:
            return [Text(line) for line in lines]
        from rich.syntax import Syntax

        code = "\n".join(lines)
        text = Syntax(code, Syntax.guess_lexer(finding.file or ""), theme="ansi_dark").highlight(code)
        text.style = Style.null()
        return list(text.split(allow_blank=True))
