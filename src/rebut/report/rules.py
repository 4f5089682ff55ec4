"""What a report says of the project's written rules."""

from collections.abc import Sequence

from rebut.core.finding import Finding
from rebut.core.report import RuleUse
from rebut.messages import Message, Text

LABEL = Message("rules.label")


def broken(finding: Finding) -> Text:
    rule = finding.rule
    return Message("rules.quoted", quote=rule.quote, place=f"{rule.file}:{rule.line}") if rule else ""


def used(rules: Sequence[RuleUse]) -> list[Text]:
    files = _files(rules, "whole", "part")
    return [Message("rules.used", files=files)] if files else []


def cut(rules: Sequence[RuleUse]) -> list[Text]:
    part, no_room, unreadable = (_files(rules, sent) for sent in ("part", "no_room", "unreadable"))
    return [
        *[Message("rules.part", files=part)] * bool(part),
        *[Message("rules.no-room", files=no_room)] * bool(no_room),
        *[Message("rules.unreadable", files=unreadable)] * bool(unreadable),
    ]


def _files(rules: Sequence[RuleUse], *sent: str) -> list[str]:
    return [each.file for each in rules if each.sent in sent]
