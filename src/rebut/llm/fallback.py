"""Put each job to its first choice, and to a stand-in where that fails.

A provider that has been stood in for is passed over for the rest of the round: what it finished is replayed, and it is
sent something new only when nobody else is left. So the same command, run again, takes the same way without waiting.
"""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import Generic, NamedTuple

from rebut.config.provider import SMALLEST_PROMPT, Provider
from rebut.config.settings import Settings
from rebut.core import routing
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.record import dataclass
from rebut.core.report import Call, Fallback, RuleUse
from rebut.core.routing import Health, Outage
from rebut.git.change import Part
from rebut.llm.ask import Answer
from rebut.llm.consent import Permit
from rebut.llm.options import ModelOptions
from rebut.llm.parse import R
from rebut.llm.request import Listener, Request
from rebut.llm.reviewers import Reviewer
from rebut.messages import Text


@dataclass(frozen=True)
class Question:
    provider: Provider
    request: Request
    label: Text
    part: Part | None = None
    """Which part of the change it covers, if a reviewer reads the change in several requests."""
    outage: Outage | None = None
    """If set, the provider is not called: only a stored answer is used."""
    rules: Sequence[RuleUse] = ()
    listener: Listener | None = None


class Job(NamedTuple):
    reviewer: Reviewer
    questions: Callable[[Reviewer], list[Question]]
    """Made anew for a stand-in, which may take less or have other access."""

    def questions_for(self, provider: Provider) -> list[Question]:
        return self.questions(self.reviewer._replace(provider=provider))


@dataclass
class _Attempts(Generic[R]):
    """How far a job has got."""

    job: Job
    provider: Provider
    answers: list[tuple[Question, Answer[R]]] = field(default_factory=list)
    failures: dict[str, Answer[R]] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    """The providers that have only been replayed so far."""
    calls: dict[str, list[Call]] = field(default_factory=dict)
    smaller: dict[str, Question] = field(default_factory=dict)
    """By provider, what takes the place of a question that it refused as too long."""


@dataclass
class Router:
    settings: Settings
    options: ModelOptions
    permit: Permit
    health: Health
    on_fallback: Callable[[], None]
    calls: list[Call] = field(default_factory=list)
    fallbacks: list[Fallback] = field(default_factory=list)
    _sides: dict[str, list[Provider]] = field(default_factory=dict)
    """Providers used by each of two double-blind reviewers, so that a stand-in never serves both."""

    def route(
        self, jobs: Sequence[Job], send: Callable[[Sequence[Question]], list[Answer[R]]]
    ) -> list[list[tuple[Question, Answer[R]]]]:
        every: list[_Attempts[R]] = [_Attempts(job, job.reviewer.provider) for job in jobs]
        for each in every:
            self._sides.setdefault(each.job.reviewer.side, []).append(each.provider)
        unfinished = every
        while unfinished:
            asked = [(each, question) for each in unfinished for question in self._open_questions(each)]
            for (each, question), answer in zip(asked, send([question for _, question in asked]), strict=True):
                each.answers.append((question, answer))
                each.calls[each.provider.name] += answer.calls
                self._count(question, answer)
            if unfinished := [each for each in unfinished if self._shrink(each) or self._move_on(each)]:
                self.on_fallback()
        for each in every:
            self._close(each)
        return [each.answers for each in every]

    def stand_ins(self, reviewer: Reviewer, failures: dict[str, str]) -> list[Provider]:
        """The best comes first. `failures` gives the kind by provider."""
        providers, role, judged = self.settings.providers, reviewer.role, reviewer.judges
        if not self.settings.fallback or reviewer.provider.kind == HOST:
            return []
        able = [p for p in providers.values() if p.serves(role.id) and self.permit.allows(p)]
        # Nobody verifies its own findings, or reviews its own work, while another could.
        able.sort(key=lambda p: (p.is_model(self.options.author), p.name in judged, p.quality or 0))
        # Where nobody named the verifier, the provider that reviewed is the next choice.
        named = self.options.verifier or self.settings.tiers.get(role.tier) == reviewer.provider.name
        down = {p.name: out.kind for p in providers.values() if (out := self.health.outages.get(p.identity))}
        others = (used for side, used in self._sides.items() if reviewer.side and side not in ("", reviewer.side))
        fit = routing.stand_ins(
            reviewer.provider.candidate,
            [provider.candidate for provider in able],
            {providers[name].candidate: kind for name, kind in (down | failures).items()},
            [provider.candidate for used in others for provider in used],
            () if named or reviewer.provider.name in judged else judged,
        )
        return [providers[each.name] for each in fit]

    def _open_questions(self, job: _Attempts[R]) -> list[Question]:
        name = job.provider.name
        outage = None if name in job.calls else self.health.outage_of(job.provider.identity)
        job.passed_over = [other for other in job.passed_over if other != name] + [name] * bool(outage)
        job.answers = [(question, answer) for question, answer in job.answers if answer.outcome == "ok"]
        job.calls[name] = [call for _, answer in job.answers if answer.provider.name == name for call in answer.calls]
        done = [question.part for question, _ in job.answers]
        questions = [job.smaller[name]] if name in job.smaller else job.job.questions_for(job.provider)
        return [replace(each, outage=outage) for each in questions if each.part not in done]

    def _shrink(self, job: _Attempts[R]) -> bool:
        """Halves a question that was refused as too long. The parts of a change are split by the read stage instead."""
        refused = [(question, answer) for question, answer in job.answers if answer.outcome == "too_long"]
        if not refused or refused[0][0].part:
            return False
        ((question, answer),) = refused
        size = len(question.request.prompt)
        try:
            (smaller,) = job.job.questions_for(replace(job.provider, max_prompt_chars=max(SMALLEST_PROMPT, size // 2)))
        except UserError:
            # The purpose, criteria and evidence leave no room at that size.
            return False
        if len(smaller.request.prompt) >= size:
            return False
        job.smaller[job.provider.name] = smaller
        self.calls += answer.calls
        return True

    def _count(self, question: Question, answer: Answer[R]) -> None:
        name, rule = answer.provider.identity, routing.RULES.get(answer.outcome)
        if rule and rule.counts and not question.outage:
            self.health.failed[name] = Outage(answer.outcome, answer.detail)
        elif answer.outcome == "ok" and not answer.calls[-1].cached and name not in self.health.outages:
            self.health.failed.pop(name, None)

    def _move_on(self, job: _Attempts[R]) -> bool:
        failed = [answer for _, answer in job.answers if routing.moves_on(answer.outcome)]
        if not failed:
            job.failures.pop(job.provider.name, None)
            return False
        reviewer = job.job.reviewer
        answer = job.failures[job.provider.name] = max(failed, key=lambda answer: answer.outcome == "quota")
        ranked = [reviewer.provider, *self.stand_ins(reviewer, {name: a.outcome for name, a in job.failures.items()})]
        left = [p for p in ranked if p.name not in job.calls] or [p for p in ranked if p.name in job.passed_over]
        if not left:
            return False
        if left[0] != job.provider:
            self.health.outages[job.provider.identity] = Outage(answer.outcome, answer.detail, answer.reset)
        job.provider = left[0]
        self._sides[reviewer.side].append(job.provider)
        return True

    def _close(self, job: _Attempts[R]) -> None:
        self.calls += [call for calls in job.calls.values() for call in calls]
        others = [failure for name, failure in job.failures.items() if name != job.provider.name]
        missing = [answer for _, answer in job.answers if answer.outcome != "ok"]
        for answer in missing:
            answer.after, answer.side = others, job.job.reviewer.side
        for failure in [] if missing else others:
            said = failure.role, failure.calls[-1].stage, failure.outcome, failure.detail, failure.reset
            self.fallbacks.append(Fallback(failure.provider.name, job.provider.name, *said))
