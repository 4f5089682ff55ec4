"""The rounds of a review in plain words, whatever the format."""

from rebut.core.breaker import MORE_ROUNDS
from rebut.core.report import Decision, Effect, Report, State
from rebut.messages import Message, Text

_SEVERITIES = ("P1", "P2", "P3")
_ENDINGS: dict[State, Message] = {
    "reviewer_approved": Message("history.reviewer-approved"),
    "dual_approved": Message("history.both-approved"),
    "finalized": Message("history.not-approved"),
    "finalized_with_dissent": Message("history.dissent"),
    "blocked": Message("history.blocked"),
}


def standing(report: Report) -> list[Message]:
    """Sentences that follow the verdict's reasons."""
    ended = [_ENDINGS[report.state]] if report.state and report.verdict in ("pass", "block") else []
    return [
        *decisions(report),
        *ended,
        *(Message("history.warning", text=text) for text in report.warnings),
    ]


def decisions(report: Report) -> list[Message]:
    return [_decided(decision) for decision in report.decisions]


def trend(report: Report) -> list[tuple[Text, ...]]:
    """A table with its head. One round is no trend."""
    head = (
        Message("history.round"),
        Message("history.score"),
        *_SEVERITIES,
        Message("history.new"),
        Message("history.fixed"),
    )
    rows = [
        (
            str(each.round),
            f"{each.health_score:g}",
            *(str(each.counts.get(severity, 0)) for severity in _SEVERITIES),
            *(Message("history.ids", ids=ids) if ids else "-" for ids in (each.new, each.fixed)),
        )
        for each in report.rounds
    ]
    return [head, *rows] if len(rows) > 1 else []


def lessons(report: Report) -> dict[Message, list[Text]]:
    """The retrospective, by heading."""
    if not (past := report.retrospective):
        return {}
    causes: list[Text] = [Message("history.cause", cause=each.text, ids=each.findings) for each in past.causes]
    advice = Message("history.recommended", choice=past.recommended, why=past.advice)
    return {
        Message("history.main-cause"): causes[:1] or [Message("history.no-cause")],
        Message("history.other-causes"): causes[1:],
        Message("heading.what-edits-did"): [effect_of(effect) for effect in past.changes],
        Message("history.advice"): [advice] if past.recommended else [],
    }


def effect_of(effect: Effect) -> Message:
    files = effect.files or Message("history.the-files")
    did = Message("history.fixed-some", ids=effect.fixed) if effect.fixed else Message("history.fixed-nothing")
    if effect.raised:
        did = Message("history.then-came-up", did=did, ids=effect.raised)
    return Message("history.edits", round=effect.round, files=files, did=did)


def _decided(decision: Decision) -> Message:
    did = {
        "continue": Message("history.continued", round=decision.round + MORE_ROUNDS),
        "accept": Message("history.accepted"),
        "rollback": Message("history.rolled-back", round=decision.back_to),
        "escalate": Message("history.escalated"),
    }[decision.choice]
    if decision.why:
        return Message("history.decided-because", round=decision.round, did=did, why=decision.why)
    return Message("history.decided", round=decision.round, did=did)
