"""The report as Markdown. Whatever came from a repository or a model is escaped, or fenced as code."""

import re

from rebut.core import paths
from rebut.core.finding import Finding
from rebut.core.report import Report
from rebut.core.text import inert, one_line
from rebut.report import history, outline

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;", "://": ":&#8203;//"}


def markdown(report: Report) -> str:
    blocks = [f"# rebut: {report.verdict}", escape(outline.subject(report)), *map(escape, report.reasons)]
    blocks += [f"**{outline.LESS_INDEPENDENT}**"] * report.less_independent
    blocks += map(escape, history.standing(report))
    for section in outline.sections(report):
        blocks.append(f"## {section.title}")
        if section.in_full or not section.findings[0].is_open:
            blocks += map(finding_markdown, section.findings)
        else:
            blocks.append(
                _bullets([f"{_title(f)} · {code(outline.place(f))} · {_closing(f)}" for f in section.findings])
            )
    blocks += ["## Acceptance criteria", _criteria(report)] if report.criteria else []
    if rows := history.trend(report):
        table = [history.COLUMNS, ["---"] * len(history.COLUMNS), *rows]
        blocks += ["## Rounds", "\n".join(f"| {' | '.join(row)} |" for row in table), "A lower score is better."]
    # Waived findings are among those knowingly left.
    paths_waived = [waiver for waiver in report.waivers if all(waiver.subject != f.id for f in report.findings)]
    lists = {
        **{title: [escape(item) for item in items] for title, items in history.lessons(report).items()},
        "Knowingly left": [f"{_title(f)} · {escape(why)}" for f, why in outline.left(report)],
        "Waived": [escape(item) for item in outline.waived(paths_waived)],
        "Checked": [escape(item) for item in report.checked],
        "Not checked": [escape(item) for item in outline.not_checked(report)],
        "Next": [f"{code(step.command)}: {escape(outline.purpose_of(step))}" for step in report.next],
    }
    blocks += [f"## {title}\n\n{_bullets(items)}" for title, items in lists.items() if items]
    return "\n\n".join(blocks) + "\n"


def finding_markdown(finding: Finding) -> str:
    blocks = [f"### {_title(finding)}", f"{code(outline.place(finding))} · {escape(outline.standing(finding))}"]
    if finding.excerpt:
        blocks.append(fence("\n".join(finding.excerpt.lines), (paths.language(finding.file or "") or "").lower()))
    blocks += [escape(paragraph) for paragraph in finding.description.split("\n\n") if paragraph.strip()]
    blocks += [f"**{label}:** {escape(text)}" for label, text in outline.details(finding)]
    for quote in finding.ruling.evidence if finding.ruling else []:
        blocks += [f"**Evidence:** {code(outline.place_of(quote))}", fence(quote.quote)]
    if (proof := finding.proof) and proof.script:
        blocks.append(fence(proof.script, proof.language))
        blocks += ["Patch:", fence(proof.patch, "diff")] if proof.patch else []
        for label, run in outline.runs_of(proof):
            blocks += [f"{label}:", fence(run.output)] if run.output.strip() else [f"{label}."]
    return "\n\n".join([*blocks, f"**Fixed:** {escape(outline.fate(finding))}"])


def escape(text: str) -> str:
    """One paragraph of plain text. Simple code spans stay, as models write names that way."""
    pieces = re.split(r"`([^`<>@|]+)`(?!`)", one_line(text).strip())
    escaped = "".join(f"`{piece}`" if index % 2 else _plain(piece) for index, piece in enumerate(pieces))
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escaped) if re.match(r"[-+=]|\d+[.)](\s|$)", escaped) else escaped


def code(text: str) -> str:
    ticks = _ticks(text, 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{one_line(text)}{pad}{ticks}"


def fence(text: str, language: str = "") -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{inert(text).strip(chr(10))}\n{ticks}"


def _plain(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub("|".join(_ENTITIES), lambda match: _ENTITIES[match[0]], text)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _criteria(report: Report) -> str:
    rows = [["Criterion", "Status", "Code", "Test", "Why"], ["---"] * 5]
    for entry in report.criteria:
        places = (escape(outline.place_of(quote)) if quote else "none" for quote in (entry.code, entry.test))
        rows.append([escape(f"{entry.id} {entry.criterion}"), entry.status, *places, escape(entry.reason)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _title(finding: Finding) -> str:
    return f"{finding.id} {finding.severity}: {escape(finding.title)}"


def _closing(finding: Finding) -> str:
    return escape(outline.standing(finding) + (f" · {finding.ruling.reason}" if finding.ruling else ""))


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
