"""The gate's answer as plain text. Hooks read it, so it is short and loads no library."""

from rebut.core.report import GateReport
from rebut.core.text import one_line
from rebut.messages import Locale, Message, labelled, say, sentences
from rebut.report import level, outline


def gate_text(report: GateReport, lang: Locale = "en") -> str:
    verdict = level.named(say(outline.VERDICTS[report.verdict], lang).upper(), report)
    lines = [labelled(verdict, sentences([report.reasons[0], *level.shortfall(report)])), *report.reasons[1:]]
    lines += [outline.LESS_INDEPENDENT] * report.less_independent
    changed = [Message("gate.changed", finding=outline.in_a_line(finding)) for finding in report.changed]
    ids = {finding.id for finding in report.changed}
    standing = [outline.in_a_line(finding) for finding in report.findings if finding.id not in ids]
    lines += [f"  {say(line, lang)}" for line in (*standing, *changed)]
    lines += [labelled(Message("heading.waived"), waiver) for waiver in outline.waived(report.waivers)]
    lines += [Message("report.next-step", command=step.command, why=outline.purpose_of(step)) for step in report.next]
    return "".join(f"{one_line(say(line, lang))}\n" for line in lines)
