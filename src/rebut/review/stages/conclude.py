"""Turn the stages' results into the round as it ends, with its report and its verdict."""

import shlex
from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.approval import ASSURANCES, Approval
from rebut.core.claim import Claim, demonstrates, only_preserves
from rebut.core.finding import AUTHOR, HOST, PERSON, Finding
from rebut.core.lifecycle import apply
from rebut.core.profiles import LEVELS, meets, required_level
from rebut.core.report import SCHEMA, Call, Fallback, Report, Subject
from rebut.core.rounds import ASIDE, Round
from rebut.core.verdict import Gap, Step
from rebut.git.base import NAME_THE_BASE
from rebut.git.intermediate import never_undone
from rebut.git.target import REPOSITORY
from rebut.messages import Message
from rebut.probes.static import probe_context, signal_key
from rebut.project.rerun import again_with, of_range, with_run, without_run
from rebut.project.workspace import only_secrets, unread
from rebut.report import follow_ups
from rebut.review import account
from rebut.review.approvals import chains_from_base, has_passed, identities
from rebut.review.checkpoints import round_so_far
from rebut.review.context import ReviewContext, StageResult
from rebut.review.follow_ups import with_ids
from rebut.review.outcome import settled


def conclude(context: ReviewContext, so_far: StageResult) -> Round:
    target, models, reviewers = context.target, context.models, context.reviewers(so_far)
    current = _with_runs(context, so_far, round_so_far(context, so_far))
    findings = sorted((_with_note(finding, target.head) for finding in so_far.known.reported), key=Finding.order)
    coverage = account.coverage(context, so_far)
    subject = Subject(target.base, target.head, kind=target.kind, label=target.label, purpose=current.purpose)
    calls, fallbacks = _calls(context), _fallbacks(context)
    closers = {finding.ruling.by for finding in findings if finding.ruling and not finding.is_open}
    by_host = HOST in closers or any(call.provider == HOST for call in calls)
    by_author = any(map(models.is_authors, {*closers, *(call.provider for call in calls if call.outcome == "ok")}))
    shown = [finding for finding in findings if finding.shelf != "archive"]
    checks = with_ids(so_far.reading.checks, shown) if so_far.reading else []
    report = Report(
        *(SCHEMA, current.review, current.number, context.plan.name, "inconclusive", [], subject, coverage),
        findings=shown,
        checks=checks,
        designs=list(so_far.reading.designs) if so_far.reading else [],
        calls=calls,
        usage=models.usage,
        fail_on=context.policy.gate.fail_on,
        less_independent=by_host or by_author,
        reviewers=sorted({reviewer.provider.name for reviewer in reviewers}),
        fallbacks=fallbacks,
        mode="dual" if len({reviewer.side for reviewer in reviewers}) > 1 else "single",
        criteria=list(so_far.reading.criteria) if so_far.reading else [],
        checked=[*account.checked(context, so_far, fallbacks), *follow_ups.lines(checks, settled=True)],
        not_checked=[*follow_ups.lines(checks, settled=False), *account.not_checked(context, so_far)],
        lang=current.lang,
        code_ran=bool(current.runs),
        claims=current.claims or [],
        tests_passed=current.tests_passed,
        rules=list(so_far.reading.rules) if so_far.reading else [],
    )
    gaps = [*so_far.gaps, *current.run_gaps, *so_far.probes.gaps, *_other_gaps(context, by_host)]
    # A gap that a waiver or a ruling can end must not hide this one.
    gaps += _below_level(context, current) if all(gap.about for gap in gaps) else []
    approval = _approval(context, so_far, report, by_host=by_host, by_author=by_author)
    return settled(context.ws, replace(current, gaps=gaps, complete=not so_far.gaps, approval=approval), report)


def _calls(context: ReviewContext) -> list[Call]:
    """What was ruled in an earlier run of this round is not asked again, and those calls still belong to it."""
    calls, before = context.models.calls, context.round.report.calls if context.round.report else []
    asked = {call.id for call in calls}
    kept = [call for call in before if call.stage != "review" and call.outcome == "ok" and call.id not in asked]
    return [*calls, *(replace(call, cached=True) for call in kept if context.ws.calls.stored_reply(call.id))]


def _fallbacks(context: ReviewContext) -> list[Fallback]:
    before = context.round.report.fallbacks if context.round.report else []
    every = [*(each for each in before if each.stage != "review"), *context.models.fallbacks]
    return list({(each.provider, each.stand_in, each.role, each.stage): each for each in every}.values())


def _with_note(finding: Finding, head: str) -> Finding:
    if not finding.upheld or finding.history.probes or head in finding.history.open_in or finding.note:
        return finding
    note = Message("ruling.open-until-proof-passes") if finding.proven else Message("ruling.open-until-verified")
    return apply(finding, lifecycle.Noted(note))


def _approval(
    context: ReviewContext, so_far: StageResult, report: Report, *, by_host: bool, by_author: bool
) -> Approval | None:
    """None unless the whole change was read. Whether it is a pass is decided when it is stored."""
    target, current = context.target, context.round
    if target.scope != REPOSITORY or target.base == target.head or (so_far.reading and not so_far.reading.complete):
        return None
    level = context.plan.profile.level if context.change.files else LEVELS[-1]
    before = chains_from_base(context, current, level).get(context.plan.start, [])
    # Where nothing was sent, edits that a pass was carried over are still unread.
    unsent = before[-1] if before and context.plan.start == target.head else None
    return Approval(
        *(target.base, target.head, level, False, current.review),
        between=never_undone(context.ws.repo, target.base, target.head, target.between),
        thread=target.thread,
        exercised=context.exercises and all(each.exercised for each in before),
        reviewers=identities(context.reviewers(so_far)),
        by_host=by_host or any(each.by_host for each in before),
        by_author=by_author or any(each.by_author for each in before),
        in_relay=any(each.stage == "review" and each.provider in report.reviewers for each in report.fallbacks),
        carried=any(each.carried for each in before),
        over=unsent.over if unsent else [],
        reviewed=unsent.reviewed if unsent else "",
        signals=[signal_key(name, signal) for name, signal in so_far.probes.signals if signal.severity],
    )


def _other_gaps(context: ReviewContext, by_host: bool) -> list[Gap]:
    gate, plan, gaps = context.policy.gate, context.plan, []
    if context.target.unknown_base:
        return [Gap(context.target.unknown_base, [NAME_THE_BASE])]
    if not context.coverage:
        steps = [Step(of_range(context.options.again, "HEAD~1..HEAD"), Message("verdict.step-last-commit"))]
        return [Gap(Message("verdict.nothing-to-review"), steps if context.target.live else [])]
    why = Message("verdict.step-waive")
    for entry in unread(context.coverage):
        waive = Step(shlex.join(["rebut", "waive", entry.path, "--why", "TEXT"]), why, "person")
        gaps.append(Gap(Message("verdict.unreadable", path=entry.path, why=entry.reason), [waive], about=[entry.path]))
    if context.target.scope == REPOSITORY and context.target.base == context.target.head:
        gaps += only_secrets(context.coverage)
    if not context.change.files:
        return gaps if context.target.scope == REPOSITORY else [Gap(Message("verdict.nothing-readable"), [])]
    demand = required_level(gate.require, gate.full_above, plan.size.source_lines)
    if not meets(plan.profile.level, demand) and not has_passed(context, demand):
        gaps.append(_below_policy(context, plan.name, demand))
    if gate.independent and by_host:
        step = Step("rebut init", Message("verdict.step-other-reviewer"), "person")
        gaps.append(Gap(Message("verdict.not-independent", host=HOST), [step]))
    return gaps


def _below_policy(context: ReviewContext, level: str, demand: str) -> Gap:
    if level == "probes" and context.options.profile != "probes":
        steps = [
            Step("rebut init", Message("verdict.step-init"), "person"),
            Step(again_with(context.options.again, "--reviewer", HOST), Message("verdict.step-host")),
        ]
        return Gap(Message("verdict.no-reviewer"), steps)
    step = Step(again_with(context.options.again, "--profile", demand), Message("verdict.step-meet-policy"))
    if level == "probes":
        return Gap(Message("verdict.only-probes", level=demand), [step])
    return Gap(Message("verdict.below-policy", done=level, level=demand), [step])


def _has_code(context: ReviewContext) -> bool:
    from rebut.probes.running.scope import needs_run

    return bool(needs_run(probe_context(context.change, context.policy)))


def _below_level(context: ReviewContext, current: Round) -> list[Gap]:
    """Prose has nothing to run, and a change that promises nothing new has nothing to demonstrate."""
    wanted, reached = context.policy.gate.level, current.assurance or "read"
    if ASSURANCES.index(reached) >= ASSURANCES.index(wanted) or context.target.scope != REPOSITORY:
        return []
    if not _has_code(context):
        return []
    if reached == "tested" and only_preserves(current.claims or []):
        return []
    again = with_run(context.options.again)
    step = Step(again, Message("verdict.step-raise-level" if current.ran else "verdict.step-meet-policy"))
    return [Gap(Message("verdict.below-level", reached=reached, level=wanted), [step])]


def _with_runs(context: ReviewContext, so_far: StageResult, current: Round) -> Round:
    """With the level of a pass, and the gaps of a run that did not take place. Without `--run`, the last run's."""
    if not context.options.run or (context.runner and so_far.claims is None):
        return replace(current, assurance=current.assurance or "read")
    probed, again, claims = so_far.probes, context.options.again, _with_ids(so_far)
    unrun = [] if probed.no_tests and _scripts_do_instead(context, so_far) else probed.unrun
    is_code = context.target.kind in ("change", "code")
    if context.cannot_run and context.requires_run and is_code and _has_code(context):
        unrun = [Gap(Message("checked.nothing-ran", why=context.cannot_run), [])]
    once_more = Step(again, Message("verdict.step-once-mended"))
    reading = Step(again_with(without_run(again), "--new"), Message("verdict.step-without-run"), "person")
    is_shown = demonstrates(_standing(claims, so_far)) and not (probed.excused or unrun or probed.lacking)
    return replace(
        current,
        ran=True,
        assurance="demonstrated" if is_shown else "tested" if probed.tested else "read",
        claims=claims if context.runner else current.claims,
        tests_passed=probed.green,
        unrun=[_masked_gap(context, gap, once_more, reading) for gap in unrun],
        lacking=(probed.lacking and _masked_gap(context, probed.lacking, once_more))
        if context.runner
        else current.lacking,
    )


def _with_ids(so_far: StageResult) -> list[Claim]:
    ids = {key: finding.id for finding in so_far.known.reported for key in (finding.id, *finding.history.claims)}
    return [replace(claim, finding=ids.get(claim.finding or "")) for claim in so_far.claims or ()]


def _standing(claims: list[Claim], so_far: StageResult) -> list[Claim]:
    """Without the broken ones that, as the verifier found, are only a minor defect, or were meant to break."""
    ruled = [f for f in so_far.known.reported if f.ruling and f.ruling.by not in (AUTHOR, PERSON)]
    minor = {f.id for f in ruled if f.severity == "P3" and (f.upheld or f.status == "deferred")}
    meant = {finding.id for finding in so_far.known.reported if finding.status == "rejected"}
    return [c for c in claims if c.finding not in minor and (c.kind == "promise" or c.finding not in meant)]


def _scripts_do_instead(context: ReviewContext, so_far: StageResult) -> bool:
    """In a project with no tests, scripts are all that can run. A fix's review runs code without being asked to."""
    head, proofs = context.target.head, [finding.proof for finding in so_far.known.reported if finding.proof]
    runs = (run for p in proofs for tree, run in ((p.tree, p.head), (p.latest_tree, p.latest)) if tree == head)
    tried = any(claim.holds or claim.state == "broken" for claim in so_far.claims or ())
    return context.round.thread.startswith(ASIDE) or tried or any(run and run.ended for run in runs)


def _masked_gap(context: ReviewContext, gap: Gap, *steps: Step) -> Gap:
    own = [replace(step, command=context.ws.mask(step.command)) for step in gap.steps]
    return Gap(context.ws.mask(gap.reason), [*own, *steps])
