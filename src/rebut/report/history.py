"""The rounds of a review in plain words, whatever the format."""

from rebut.core.breaker import MORE_ROUNDS
from rebut.core.report import Decision, Effect, Report, State
from rebut.core.text import listed
from rebut.report.language import Translator

COLUMNS = ("Round", "Score", "P1", "P2", "P3", "New", "Fixed")
_ENDINGS: dict[State, str] = {
    "reviewer_approved": "The review has ended, and the reviewer approved this version.",
    "dual_approved": "The review has ended, and both reviewers approved this version.",
    "finalized": "The review has ended, with no reviewer's approval of this version.",
    "finalized_with_dissent": "The review has ended, with an objection that was overruled or left open.",
    "blocked": "The review has ended without a pass.",
}


def standing(report: Report) -> list[str]:
    """Sentences that follow the verdict's reasons."""
    ended = [_ENDINGS[report.state]] if report.state and report.verdict in ("pass", "block") else []
    return [*map(_decided, report.decisions), *ended, *(f"Warning: {text}" for text in report.warnings)]


def trend(report: Report, say: Translator) -> list[tuple[str, ...]]:
    """A table with its head. One round is no trend."""
    rows = [
        (
            str(each.round),
            f"{each.health_score:g}",
            *(str(each.counts.get(severity, 0)) for severity in COLUMNS[2:5]),
            *(say(listed(ids, 3), "lists") or "-" for ids in (each.new, each.fixed)),
        )
        for each in report.rounds
    ]
    return [tuple(map(say, COLUMNS)), *rows] if len(rows) > 1 else []


def lessons(report: Report) -> dict[str, list[str]]:
    """The retrospective, by heading."""
    if not (past := report.retrospective):
        return {}
    causes = [f"{cause.text}: {listed(cause.findings)}." for cause in past.causes]
    return {"Likely causes": causes, "What the edits did": [_did(effect) for effect in past.changes]}


def _did(effect: Effect) -> str:
    fixed = f"fixed {listed(effect.fixed) or 'nothing'}"
    raised = f"; then {listed(effect.raised)} came up" if effect.raised else ""
    return f"Before round {effect.round}, edits to {listed(effect.files, 3) or 'the files'} {fixed}{raised}."


def _decided(decision: Decision) -> str:
    what = {
        "continue": f"allowed rounds up to {decision.round + MORE_ROUNDS}",
        "accept": "ended the review, leaving what is open",
        "rollback": f"chose to go back to round {decision.back_to}",
        "escalate": "escalated it",
    }[decision.choice]
    return f"After round {decision.round} a person {what}{f' ({decision.why})' if decision.why else ''}."
