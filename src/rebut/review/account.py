"""Say what a review has and has not checked."""

from collections import Counter
from dataclasses import replace

from rebut.config.policy import POLICY_FILE
from rebut.core.change import Covered
from rebut.core.errors import UserError
from rebut.core.profiles import SMALL
from rebut.core.report import Fallback
from rebut.git.target import read_policy
from rebut.messages import Message, Text
from rebut.report.outline import stood_in
from rebut.review.context import ReviewContext, StageResult
from rebut.review.stages.verify import due


def coverage(context: ReviewContext, so_far: StageResult) -> list[Covered]:
    missed, sent = so_far.reading.unread if so_far.reading else {}, {file.path for file in context.plan.change.files}

    def as_read(entry: Covered) -> Covered:
        if entry.path in missed:
            return Covered(entry.path, "failed", missed[entry.path])
        if not context.plan.reviewers:
            return replace(entry, reason=Message("checked.by-probes-only"))
        return entry if entry.path in sent else replace(entry, reason=Message("checked.unchanged"))

    return [as_read(entry) if entry.status == "reviewed" else entry for entry in context.coverage]


def checked(context: ReviewContext, so_far: StageResult, fallbacks: list[Fallback]) -> list[Text]:
    plan, head, findings, said = context.plan, context.target.head, so_far.known.reported, list(so_far.checked)
    said[:0] = [Message("checked.probes", names=so_far.probes.worked)] * bool(so_far.probes.worked)
    if plan.overruled:
        said.append(Message("checked.other-profile", ran=plan.name, asked=context.options.profile, why=plan.overruled))
    elif plan.name in ("trivial", "docs"):
        said.append(Message("checked.claim-holds", profile=plan.name))
    sent = {file.path for file in plan.change.files}
    if earlier := sum(entry.status == "reviewed" and entry.path not in sent for entry in context.coverage):
        said.append(Message("checked.not-sent-again", n=earlier))
    said += stood_in(fallbacks)
    if outcomes := [f.proof.outcome for f in findings if f.proof and f.proof.tree == head and f.proof.script]:
        failed, passed = outcomes.count("reproduced"), outcomes.count("passes")
        said.append(Message("checked.scripts", n=len(outcomes), failed=failed, passed=passed))
    ruled = Counter(f.ruling.by for f in findings if f.ruling and head in f.history.asked_in)
    return [*said, *(Message("checked.ruled", who=name, n=ruled[name]) for name in sorted(ruled))]


def not_checked(context: ReviewContext, so_far: StageResult) -> list[Text]:
    plan, current, kind, said = context.plan, context.round, context.target.kind, list(so_far.not_checked)
    if context.cannot_run and not context.prototyper:
        said.append(Message("checked.nothing-ran", why=context.cannot_run))
    if _alters_run(context):
        said.append(Message("settings.run-not-used", file=POLICY_FILE))
    if not plan.reviewers and context.change.files:
        said.append(Message("checked.no-model"))
    elif not context.verifier(so_far) and due(context, so_far):
        said.append(Message("checked.not-verified"))
    if plan.name == "full" and not current.criteria and kind in ("change", "code"):
        said.append(Message("checked.no-criteria"))
    if plan.name in ("quick", "strict") and plan.size.source_lines > SMALL:
        said.append(Message("checked.no-specialist", n=plan.size.source_lines))
    if plan.reviewers and not current.purpose and kind == "change":
        said.append(Message("checked.no-intent"))
    return [*said, *context.ws.repo.not_fetched()]


def _alters_run(context: ReviewContext) -> bool:
    target = context.target
    if target.history or not (target.live or POLICY_FILE in context.change.diff.by_path):
        return False
    try:
        return read_policy(context.ws.repo, target.head).run != context.policy.run
    except UserError:
        return POLICY_FILE in context.change.diff.by_path
