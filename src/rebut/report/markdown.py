"""The report as Markdown. Whatever came from a repository or a model is escaped, or fenced as code."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote as quote_url

from rebut.core import paths
from rebut.core.claim import Claim
from rebut.core.finding import Finding
from rebut.core.report import Report
from rebut.core.run import Picture, Run
from rebut.core.text import inert, one_line
from rebut.messages import Locale, Message, Text, labelled, say
from rebut.report import claims, history, outline, short
from rebut.report.pictures import Locate, distinct, file_name, nowhere, without_mentions

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;", "://": ":&#8203;//"}


def markdown(report: Report, lang: Locale = "en", brief: Collection[str] = (), locate: Locate = nowhere) -> str:
    """The findings whose ids are in `brief` get one line."""
    said = partial(_escaped, lang=lang)
    rows = [_claim_line(row, lang, locate) for row in claims.rows(report)]
    blocks = [f"# {say(labelled('rebut', outline.headline(report)), lang)}"]
    blocks += [_bullets(rows)] if rows and report.verdict == "pass" else []
    reasons = list(map(said, (*short.opening(report), *short.standing(report, verbose=True))))
    if reasons and report.verdict == "block":
        reasons[0] = f"**{reasons[0]}**"
    blocks += [*reasons, said(outline.subject(report)), *map(said, outline.rules_used(report))]
    blocks += [f"**{said(outline.LESS_INDEPENDENT)}**"] * report.less_independent
    for section in outline.sections(report):
        blocks += [f"## {said(section.title)}", *_section(section, report, lang, brief, locate)]
    if rows and report.verdict != "pass":
        blocks += ["## " + said(Message("claims.heading")), _bullets(rows)]
    if report.criteria:
        blocks += ["## " + said(Message("heading.acceptance-criteria")), _criteria(report, lang)]
    if trend := history.trend(report):
        table = _table([[say(cell, lang) for cell in row] for row in trend])
        blocks += ["## " + said(Message("heading.rounds")), table, said(Message("history.lower-is-better"))]
    # Waived findings are among those knowingly left.
    paths_waived = [waiver for waiver in report.waivers if all(waiver.subject != f.id for f in report.findings)]
    lists = {
        **{title: list(map(said, items)) for title, items in history.lessons(report).items()},
        Message("heading.knowingly-left"): [f"{_title(f, lang)} · {said(why)}" for f, why in outline.left(report)],
        Message("heading.waived"): list(map(said, outline.waived(paths_waived))),
        **{title: list(map(said, items)) for title, items in short.scope(report).items()},
        Message("heading.next"): [
            say(labelled(code(step.command), said(outline.purpose_of(step))), lang) for step in report.next
        ],
    }
    blocks += [f"## {said(title)}\n\n{_bullets(items)}" for title, items in lists.items() if items]
    told = short.scope(report)
    rest = {title: [said(i) for i in items if i not in told[title]] for title, items in outline.scope(report).items()}
    rest_blocks = [f"**{said(title)}**\n\n{_bullets(items)}" for title, items in rest.items() if items]
    blocks += _folded(Message("short.all-checked"), rest_blocks, lang)
    return "\n\n".join(blocks) + "\n"


def _section(
    section: outline.Section, report: Report, lang: Locale, brief: Collection[str], locate: Locate
) -> list[str]:
    """What takes only a line here is folded away whole: a reader may have no `rebut show`."""
    whole = partial(finding_markdown, lang=lang, known=report.claims, locate=locate)
    line = partial(_line, lang=lang, known=report.claims)
    same, in_the_way = say(outline.as_label(Message("report.same-proof")), lang), short.in_the_way(report)
    blocks, lines, folded = [], [], []
    for finding, _, alike in section.entries:
        others = [f"- {line(other)}" for other in alike]
        if finding.id in in_the_way and finding.id not in brief:
            blocks += [whole(finding, fold=True), *([f"**{same}**", "\n".join(others)] if alike else [])]
        else:
            lines.append("\n  ".join([line(finding), same, *others]) if alike else line(finding))
            folded.append(finding)
        folded += alike
    # Lines after a finding's heading would seem to be a part of it.
    blocks += [*["---"] * bool(blocks), _bullets(lines)] if lines else []
    return blocks + _folded(Message("report.in-full"), [whole(f) for f in folded if f.id not in brief], lang)


def _folded(title: Message, blocks: list[str], lang: Locale) -> list[str]:
    return [f"<details><summary>{say(title, lang)}</summary>", *blocks, "</details>"] if blocks else []


def _claim_line(row: claims.Row, lang: Locale, locate: Locate) -> str:
    title = " ".join(filter(None, (claims.MARKS[row.state], row.id, _escaped(row.text, lang))))
    pictures = " → ".join(_picture(picture, locate) for picture in row.pictures)
    return " · ".join(filter(None, (title, row.seen and code(row.seen), pictures)))


def claim_markdown(claim: Claim, lang: Locale, locate: Locate) -> str:
    about = Message("claims.listed-by", kind=claims.KINDS[claim.kind], who=claim.by)
    title = _claim_line(claims.row_of(claim)._replace(seen="", pictures=()), lang, locate)
    blocks = [f"### {title}", _escaped(about, lang), *[fence(claim.script, claim.language)] * bool(claim.script)]
    return "\n\n".join([*blocks, *_runs(outline.runs_of_claim(claim), lang, locate)])


def _runs(runs: Sequence[tuple[Message, Run]], lang: Locale, locate: Locate) -> list[str]:
    blocks = []
    for title, run in runs:
        output = without_mentions(run.output, run)
        blocks += [say(outline.before_output(title, run), lang), *[fence(output)] * bool(output.strip())]
        if pictures := [_picture(picture, locate) for picture in distinct(run)]:
            blocks.append(say(labelled(Message("claims.screenshots"), Message("report.list", items=pictures)), lang))
    return blocks


def _picture(picture: Picture, locate: Locate) -> str:
    name, path = code(file_name(picture)), locate(picture)
    return f"[{name}]({Path(path).as_uri() if path.is_absolute() else quote_url(path.as_posix())})" if path else name


def _line(finding: Finding, lang: Locale, known: Sequence[Claim]) -> str:
    # Why it was closed is all that a pull request says of it.
    closing = [outline.standing(finding), *([finding.ruling.reason] if finding.ruling and not finding.is_open else [])]
    if broken := claims.broken_by(finding, known):
        closing.insert(1, labelled(Message("claims.breaks"), Message("report.list", items=broken)))
    said = escape(" · ".join(say(part, lang) for part in closing))
    return f"{_title(finding, lang)} · {code(say(outline.place(finding), lang))} · {said}"


def finding_markdown(
    finding: Finding, lang: Locale = "en", known: Sequence[Claim] = (), locate: Locate = nowhere, *, fold: bool = False
) -> str:
    """With `fold`, only what happens, the fix and a line of proof are in view."""

    def label(text: Text) -> str:
        return say(outline.as_label(text), lang)

    def prose(text: Text) -> list[str]:
        return [escape(paragraph) for paragraph in say(text, lang).split("\n\n") if paragraph.strip()]

    def paragraphs(rows: Iterable[tuple[Message, Text]]) -> list[str]:
        return [f"**{label(title)}** {_escaped(text, lang)}" for title, text in rows]

    place = f"{code(say(outline.place(finding), lang))} · " if finding.file else ""
    account, leading = short.account(finding), short.details(finding, known)
    first = [f"### {_title(finding, lang)}", place + _escaped(outline.standing(finding), lang)]
    first += [*prose(account), *paragraphs(leading)]
    blocks = []
    if finding.excerpt:
        blocks.append(fence("\n".join(finding.excerpt.lines), (paths.language(finding.file or "") or "").lower()))
    blocks += prose(finding.description) if finding.description != account else []
    details = outline.details(finding, known)
    blocks += paragraphs(row for row in details if row not in leading and row != (outline.RULING, account))
    evidence, fixed = label(Message("finding.evidence")), label(Message("finding.whether-fixed"))
    for quote in finding.ruling.evidence if finding.ruling else []:
        blocks += [f"**{evidence}** {code(outline.place_of(quote))}", fence(quote.quote)]
    if (proof := finding.proof) and proof.script:
        blocks.append(fence(proof.script, proof.language))
        blocks += [label(Message("heading.patch")), fence(proof.patch, "diff")] if proof.patch else []
        blocks += _runs(outline.runs_of(proof), lang, locate)
    if claim := claims.beside(finding, known, proof):
        blocks += [f"**{label(Message('claims.script-of', id=claim.id))}**", fence(claim.script, claim.language)]
        blocks += _runs(outline.runs_of_claim(claim), lang, locate)
    blocks.append(f"**{fixed}** {_escaped(outline.whether_fixed(finding), lang)}")
    return "\n\n".join(first + (_folded(Message("short.details"), blocks, lang) if fold else blocks))


def _escaped(text: Text, lang: Locale) -> str:
    return escape(say(text, lang))


def escape(text: str) -> str:
    """One paragraph of plain text. Simple code spans stay, as models write names that way."""
    text, escaped, done = one_line(text).strip(), "", 0
    for span in re.finditer(r"(?<!`)(`+)[^`].*?(?<!`)\1(?!`)", text):
        if re.fullmatch("`[^`<>@|]+`", span[0]):
            escaped += _plain(text[done : span.start()]) + span[0]
            done = span.end()
    escaped += _plain(text[done:])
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


def _criteria(report: Report, lang: Locale) -> str:
    head = (
        Message("report.column-criterion"),
        Message("report.column-status"),
        Message("report.column-code"),
        Message("report.column-test"),
        Message("report.column-why"),
    )
    rows: list[Sequence[Text]] = [head]
    for entry in report.criteria:
        places = (outline.place_of(quote) if quote else Message("report.none") for quote in (entry.code, entry.test))
        rows.append([f"{entry.id} {entry.criterion}", outline.CRITERION_STATUSES[entry.status], *places, entry.reason])
    return _table([[_escaped(cell, lang) for cell in row] for row in rows])


def _table(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def _title(finding: Finding, lang: Locale) -> str:
    return f"{finding.id} {finding.severity}: {_escaped(finding.title, lang)}"


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
