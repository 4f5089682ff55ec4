"""One run of `review`: what was asked for, the round that it belongs to, and what is known so far."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rebut.config.policy import Policy
from rebut.config.settings import Provider
from rebut.core.change import Covered
from rebut.core.criteria import Audited
from rebut.core.errors import UserError
from rebut.core.finding import Finding, add_once
from rebut.core.foreign import Foreign
from rebut.core.language import Language
from rebut.core.plain import digest
from rebut.core.report import Call, Fallback
from rebut.core.rounds import ASIDE, Round, next_number
from rebut.core.signal import Signal
from rebut.core.text import count
from rebut.core.verdict import Gap
from rebut.flows.changes import load_change
from rebut.flows.running import RunOptions, runner_for
from rebut.flows.waivers import excuse
from rebut.flows.workspace import Workspace
from rebut.target.change import Change
from rebut.target.select import REPOSITORY, Selector, Target, read_policy

if TYPE_CHECKING:
    from rebut.sandbox.runner import Runner

_MOST_ROUNDS = 3

Progress = Callable[[str, str, bool], None]
"""Takes who is working, what they are doing, and whether they are done."""


@dataclass
class Options:
    selector: Selector = field(default_factory=Selector)
    target: Target | None = field(default=None, kw_only=True)
    """Trees that are frozen already, in place of what the selector names."""
    why: str | None = None
    focus: list[str] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    profile: str = "quick"
    reviewers: list[str] = field(default_factory=list)
    verifier: str | None = None
    verify: bool = True
    new: bool = False
    rounds: int | None = None
    retry: bool = False
    allow: list[str] = field(default_factory=list)
    run: RunOptions | None = None
    """None unless code may be run."""
    test_command: str | None = None
    criteria: str = ""
    roles: list[str] = field(default_factory=list)
    """Further reviewers, beside the profile's."""
    accept_single: bool = False
    author: str | None = None
    imports: list[Foreign] = field(default_factory=list)
    recheck: list[str] = field(default_factory=list)
    """The ids of another review's findings that this one is to rule on, however slight they are."""
    lang: Language | None = None
    task: str = ""
    conversation: str = ""
    connection: str = ""
    """Of the agent that asks, whose user may have allowed providers for as long as it lasts."""
    again: str = "rebut review"
    """The command that runs this review once more."""


@dataclass
class Sitting:
    ws: Workspace
    options: Options
    progress: Progress
    target: Target
    policy: Policy
    round: Round
    change: Change
    """From the base to the head, whatever part of it is sent."""
    coverage: list[Covered]
    runner: "Runner | None" = None
    cannot_run: str | None = None
    """Why there is no runner, where one was asked for."""
    findings: list[Finding] = field(default_factory=list)
    """Those that this round reports."""
    quiet: list[Finding] = field(default_factory=list)
    """Others whose code is here: they come back under their own ids if they are raised again."""
    elsewhere: list[Finding] = field(default_factory=list)
    signals: list[tuple[str, Signal]] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    fallbacks: list[Fallback] = field(default_factory=list)
    sides: dict[str, list[Provider]] = field(default_factory=dict)
    """Who has sat on each side of a double-blind review."""
    reviewers: list[str] = field(default_factory=list)
    stored: bool = True
    """Whether its round is kept."""
    criteria: list[Audited] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    @property
    def waiting(self) -> bool:
        return any(gap.waiting for gap in self.gaps)

    @property
    def author(self) -> str | None:
        return self.round.author or self.ws.settings.author

    def take(self, finding: Finding) -> None:
        """Make it one of this round's."""
        for group in (self.findings, self.quiet, self.elsewhere):
            group[:] = [other for other in group if other is not finding]
        self.findings.append(finding)
        finding.trail.born = finding.trail.born or self.round.key
        later: Literal["new", "recurring"] = "new" if finding.trail.born == self.round.key else "recurring"
        finding.origin = "first" if self.round.number == 1 else later
        add_once(finding.trail.reviews, self.round.review)
        add_once(finding.trail.threads, self.round.thread)

    def save(self) -> None:
        add_once(self.round.requests, *(call.id for call in self.calls))
        self.round.runs = sorted({*self.round.runs, *self.ws.runs.used})
        with self.ws.db.transaction():
            self.ws.reviews.save_findings(self.target.scope, self._lasting())
            self.ws.reviews.save_round(self.round)

    def _lasting(self) -> list[Finding]:
        """The user's files may never get a fix, so all that its review leaves on their findings is what closes them."""
        if not self.round.thread.startswith(ASIDE):
            return self.findings
        lasting = [finding for finding in self.findings if finding.trail.born == self.round.key]
        for finding in self.findings:
            if finding.trail.born != self.round.key and finding.status == "fixed":
                lasting.append(self.ws.reviews.finding(finding.id)[0])
                lasting[-1].trail.fix = finding.trail.fix
        return lasting

    def change_from(self, start: str) -> Change:
        return self.change_between(start, self.target.head)

    def change_between(self, start: str, end: str) -> Change:
        return load_change(self.ws, self.policy, self.target.shared, start, end)[0]


def policy_for(ws: Workspace, shared: str, scope: str) -> Policy:
    policy = read_policy(ws.repo, shared)
    if scope == REPOSITORY:
        return policy
    # The gate's demands and the exclusions are about changes; these files were named one by one.
    return replace(policy, exclude=[], gate=replace(policy.gate, require="quick", full_above=None))


def target_of(current: Round) -> Target:
    kind, label = (current.report.target.kind, current.report.target.label) if current.report else ("change", "")
    trees = current.base, current.head, current.shared
    return Target(kind, label, *trees, current.thread, current.scope, purpose=current.purpose)


def reopen(ws: Workspace, options: Options, current: Round, head: str, progress: Progress) -> Sitting:
    """A sitting for a question about a round that has ended."""
    target = replace(target_of(current), head=head)
    policy = policy_for(ws, target.shared, target.scope)
    return Sitting(ws, options, progress, target, policy, current, *_change(ws, policy, target))


def open_sitting(ws: Workspace, options: Options, target: Target, progress: Progress) -> Sitting:
    policy = policy_for(ws, target.shared, target.scope)
    change, coverage = _change(ws, policy, target)
    current = _round(ws, options, target, policy)
    current.live, current.profile, current.again = target.live, options.profile, options.again
    current.shared, current.scope = target.shared, target.scope
    _fix_rounds(current, options.rounds)
    current.author = options.author or current.author
    current.focus = [ws.mask(text) for text in options.focus] or current.focus
    current.evidence = {name: ws.mask(text) for name, text in options.evidence.items()} or current.evidence
    current.criteria = ws.mask(options.criteria) or current.criteria
    if not current.requests:
        current.lang = options.lang or ws.settings.lang or current.lang
    sitting = Sitting(ws, options, progress, target, policy, current, change, coverage)
    if options.run:
        ws.runs.retry = options.retry
        runner = runner_for(ws, policy, options.run)
        current.python, current.test_command = options.run.python and runner.python, options.test_command
        current.mounts = [str(ws.repo.cwd / Path(name).expanduser()) for name in options.run.mounts]
        sitting.cannot_run = runner.unavailable if target.kind in ("change", "code") else "this is no code"
        sitting.runner = None if sitting.cannot_run else runner
    return sitting


def _change(ws: Workspace, policy: Policy, target: Target) -> tuple[Change, list[Covered]]:
    trusted = target.shared if target.scope == REPOSITORY else ws.repo.empty_tree
    change, coverage = load_change(ws, policy, trusted, target.base, target.head, target.left_out)
    excuse(ws, coverage, target.head)
    return change, coverage


def _fix_rounds(current: Round, asked: int | None) -> None:
    if asked is not None and not 1 <= asked <= _MOST_ROUNDS:
        raise UserError(f"--rounds takes a number from 1 to {_MOST_ROUNDS}; leave it out for as many as are needed.")
    if asked and current.limit not in (None, asked):
        raise UserError(f"This review began with --rounds {current.limit}; keep to that, or begin another with --new.")
    current.limit = current.limit or asked
    if current.limit and current.number > current.limit:
        raise UserError(
            f"This review has had its {count(current.limit, 'round')} (--rounds); begin another with --new."
        )


def _round(ws: Workspace, options: Options, target: Target, policy: Policy) -> Round:
    why = options.why and ws.mask(options.why)
    last = ws.reviews.last_round(thread=target.thread)
    for earlier in ws.reviews.rounds(thread=target.thread, head=target.head):
        same = (earlier.base, earlier.policy) == (target.base, policy.id) and why in (None, earlier.purpose)
        # `--new` is part of a command that is run again and again for `host`, and must then begin only one review.
        if same and not (options.new and earlier.number > 1) and last and _resumable(earlier, last):
            return earlier
    reset = options.new or bool(last and (why not in (None, last.purpose) or options.profile != last.profile))
    if last and last.verdict != "pass":
        # Going back to an earlier round's tree does not turn the count back.
        last = max(ws.reviews.rounds(review=last.review), key=lambda each: each.number)
    number = next_number(last, reset=reset)
    review = last.review if last and number else os.urandom(4).hex()
    stated = why or (last.purpose if last and number and last.stated else None)
    purpose = stated or (target.purpose and ws.mask(target.purpose))
    key = digest(review, number, target.base, target.head, policy.id)
    fixed = target.thread, target.base, target.head, policy.id, options.profile
    current = Round(key, review, number or 1, *fixed, purpose=purpose, stated=bool(stated))
    if last and number:
        current.criteria, current.limit, current.lang = last.criteria, last.limit, last.lang
        current.author = last.author
    return current


def _resumable(earlier: Round, last: Round) -> bool:
    """Going back to a tree that was reviewed before is no new round, unless a later review is under way."""
    return earlier.review == last.review or earlier.verdict == "pass"
