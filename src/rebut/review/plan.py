"""Settle what a review will do: its profile, who takes part, and what they are sent."""

from collections.abc import Sequence
from dataclasses import field, replace

from rebut.core import paths
from rebut.core.change import Covered
from rebut.core.errors import UserError
from rebut.core.plain import digest
from rebut.core.profiles import CRITERIA_AUDIT, DESIGN, PROFILES, Profile, Size, checked_claim
from rebut.core.record import dataclass
from rebut.core.rounds import Round
from rebut.gate.check import carry_over_edits
from rebut.gate.harmless import Edits
from rebut.git.change import Change
from rebut.git.coverage import size_of
from rebut.git.target import REPOSITORY
from rebut.llm.client import ModelClient
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text
from rebut.project.changes import load_change
from rebut.review.approvals import identities, latest_read
from rebut.review.options import Options
from rebut.review.work import Work

_DOCUMENT_ROLES = {"plan": DESIGN, "content": "content"}


@dataclass(frozen=True)
class Plan:
    name: str
    """Of the profile that is really run."""
    profile: Profile
    size: Size
    """Of all the work since the shared base, so that a large change cannot pass in small slices."""
    start: str
    change: Change
    """What the reviewers are sent: from `start` on."""
    reviewers: Sequence[Reviewer] = ()
    later: Sequence[Sequence[Reviewer]] = ()
    """These follow one by one, and see what has been found."""
    overruled: Text | None = None
    """Why it is not the profile that was claimed."""
    starts: dict[str, str] = field(default_factory=dict)
    """For the round to keep, so that the same reviewers are sent the same again."""


def plan_review(work: Work, options: Options, current: Round, models: ModelClient) -> Plan:
    target, size = work.target, _size(work, options.profile)
    name, overruled = checked_claim(options.profile, size, work.policy.gate.unread_lines)
    if name in ("trivial", "docs") and (target.scope != REPOSITORY or current.criteria):
        name, overruled = "quick", Message("profile.always-read")
    profile = PROFILES[name]
    if profile.roles and target.kind in _DOCUMENT_ROLES:
        profile = profile._replace(
            roles=(_DOCUMENT_ROLES[target.kind],), later=(), asks=profile.asks if profile.plans_checks else ""
        )
    first = _roles(work, name, profile, [*options.roles, *[CRITERIA_AUDIT] * bool(current.criteria)])
    by_role = {role: models.reviewers(work.ws.roster[role]) for role in (*first, *profile.later)}
    plan = Plan(name, profile, size, target.base, work.change, overruled=overruled, starts=current.starts)
    if not any(by_role.values()):
        return replace(plan, name="probes", profile=PROFILES["probes"]) if profile.roles else plan
    if unserved := [role for role, found in by_role.items() if not found]:
        raise UserError(Message("profile.role-unserved", role=unserved[0]))
    reviewers = [reviewer for role in first for reviewer in by_role[role]]
    key = digest(
        profile.level, identities(reviewers), current.focus, current.evidence, options.roles, *["run"] * work.exercises
    )
    whole = target.scope != REPOSITORY or current.focus or options.roles
    if not whole and key not in current.starts:
        carry_over_edits(work.ws, work.policy, target.base, target.head, profile.level)
    start = current.starts.get(key) or (target.base if whole else latest_read(work, current, profile.level, reviewers))
    plan = replace(plan, reviewers=reviewers, later=[by_role[role] for role in profile.later])
    change = work.change if start == target.base else work.change_from(start)
    return replace(plan, start=start, change=change, starts=current.starts | {key: start})


def _roles(work: Work, name: str, profile: Profile, asked: list[str]) -> list[str]:
    roster, changed = work.ws.roster, [file.path for file in work.change.files]
    if asked and not profile.roles:
        raise UserError(Message("profile.needs-model", name=name))
    joining = [
        role.id
        for role in roster.own.values()
        if profile.roles
        and name in role.joins
        and work.target.kind not in _DOCUMENT_ROLES
        and (not role.paths or any(map(paths.matcher(role.paths), changed)))
    ]
    roles = list(dict.fromkeys([*profile.roles, *joining, *asked]))
    if editors := [role for role in roles if roster[role].access == "edit"]:
        raise UserError(Message("profile.role-edits", role=editors[0]))
    return roles


def _size(work: Work, claim: str) -> Size:
    target, own = work.target, _size_of(work.change, work.coverage, claim)
    if target.scope != REPOSITORY or target.shared == target.base or target.history:
        return own
    whole = _size_of(*load_change(work.ws, work.policy, target.shared, target.shared, target.head), claim)
    lines = max(own.source_lines, whole.source_lines), max(own.all_lines, whole.all_lines)
    return Size(*lines, sorted({*own.not_docs, *whole.not_docs}), sorted({*own.behaviour, *whole.behaviour}))


def _size_of(change: Change, coverage: list[Covered], claim: str) -> Size:
    size = size_of(change.diff, coverage)
    if claim not in ("trivial", "docs"):
        return size
    edits = Edits(change.diff.head)
    others = [file for file in change.diff.files if not edits.is_documentation(file)]
    size = size._replace(not_docs=sorted({*size.not_docs, *(file.path for file in others)}))
    if claim == "docs":
        return size
    read = set(change.files)
    return size._replace(behaviour=[file.path for file in others if file in read and not edits.is_harmless(file)])
