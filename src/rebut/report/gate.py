"""The gate's answer as plain text. Hooks read it, so it is short and loads no library."""

from rebut.core.report import GateReport
from rebut.core.text import one_line
from rebut.report import outline


def gate_text(report: GateReport) -> str:
    lines = [f"{report.verdict.upper()}: {report.reasons[0]}", *report.reasons[1:]]
    lines += [outline.LESS_INDEPENDENT] * report.less_independent
    lines += [f"  {f.id} {f.severity} {f.title} ({outline.place(f)})" for f in report.findings]
    lines += [f"Waived: {line}" for line in outline.waived(report.waivers)]
    lines += [f"Next: {step.command}  # {outline.purpose_of(step)}" for step in report.next]
    return "".join(f"{one_line(line)}\n" for line in lines)
