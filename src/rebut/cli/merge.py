from typing import Annotated

import typer

from rebut.cli import common
from rebut.core.text import one_line
from rebut.dedupe.foreign import Foreign
from rebut.dedupe.groups import Group
from rebut.dedupe.merge import merge_findings
from rebut.messages import Message, Text


def merge(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="SARIF, rdjson, a report or JSON Lines; `-` is stdin.")
    ],
    style: common.FormatOption = "text",
) -> None:
    """Merge other tools' findings, those that most agree on first. Needs no repository and no model."""
    found, groups = merge_findings(common.findings_from(files))
    if style == "json":
        common.print_json({"groups": list(map(vars, groups)), "findings": [each.content for each in found]})
        return
    sources = {source for group in groups for source in group.sources}
    lines: list[Text] = [Message("cli.merged", findings=len(found), sources=len(sources), groups=len(groups))]
    for title, recommended in ((Message("heading.recommended"), True), (Message("heading.reported-by-few"), False)):
        chosen = [group for group in groups if group.recommended == recommended]
        lines += ["", title] * bool(chosen)
        lines += [line for group in chosen for line in _lines(group, found[group.representative])]
    common.say(*lines)


def _lines(group: Group, best: Foreign) -> list[Text]:
    place = f"{best.file}{f':{best.line}' if best.line else ''}: " if best.file else ""
    first, *rest = filter(str.strip, best.text.split("\n")) if group.recommended else [best.title]
    return [
        f"  - {one_line(place + first)}",
        *(f"    {one_line(line)}" for line in rest),
        Message("cli.said-by", sources=list(map(one_line, group.sources)), n=len(group.members)),
    ]
