"""The verifier hears the author's answer to a finding, and upholds or withdraws the finding."""

from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.errors import UserError
from rebut.core.finding import HOST, Finding, Ruling
from rebut.core.lifecycle import apply
from rebut.core.plain import digest, plain
from rebut.core.report import Call
from rebut.core.rounds import Round
from rebut.core.verdict import Gap, Step
from rebut.llm.client import ModelClient
from rebut.llm.options import ModelOptions
from rebut.llm.replies import VerifyReply
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message
from rebut.review import cases
from rebut.review.brief import Brief
from rebut.review.rulings import apply_ruling
from rebut.review.work import Work, client_for
from rebut.roles.prompts import Material

_MOST_APPEALS = 2
_CAPTION = (
    "The author disputes this finding. That is a claim by an interested party: check it against the code. To uphold "
    "the finding, rule `confirmed` or `partial`. To withdraw it, rule as the author asks, with quotes of your own."
)


def appeal(
    work: Work, options: ModelOptions, current: Round, finding: Finding, answer: Ruling, *, retry: bool = False
) -> tuple[Finding, Gap | None, list[Call]]:
    """The finding after the verifier's ruling, or what is missing; and the calls. Outages are added to the round."""
    named = options.verifier or next(iter(options.reviewers), None)
    with client_for(work, replace(options, verifier=named, reviewers=[], lang=current.lang), current) as models:
        verifier = _verifier(models, current)
        # Appeals are counted for each version of the code. For a claim that it is fixed, that is the reviewed tree.
        version = digest(current.head if answer.status == "fixed" else finding.code_id)
        asked = verifier.provider.name, verifier.provider.destination
        key = f"{version}/{digest(plain(answer), work.target.head, *asked)}"
        if key in finding.history.appeals:
            return finding, None, []
        if sum(heard.startswith(version) for heard in finding.history.appeals) >= _MOST_APPEALS:
            raise UserError(Message("ruling.no-more-appeals", id=finding.id, n=_MOST_APPEALS))
        quotes = [f"{quote.file}:{quote.line}: {quote.quote}" for quote in answer.evidence]
        dispute = Material("answer", _CAPTION, "\n".join([f"Asked for: {answer.status}", str(answer.reason), *quotes]))
        brief = Brief.of(work, current)
        reply = models.ask_one(
            verifier, lambda by: cases.question(models, brief, by, "verify", [finding], [dispute]), VerifyReply
        )
    current.outages, current.failed = models.health.outages, models.health.failed
    again = Step(options.again, Message("review.step-ask-again"))
    if reply.value:
        ruled, void = apply_ruling(work, finding, reply.value, reply.provider.name, answer)
        if not void:
            return apply(ruled, lifecycle.Appealed(key, answer)), None, models.calls
        gap = Gap(Message("ruling.void", who=reply.provider.name, why=void), [again])
    else:
        gap = models.gap(reply, option="--verifier")
    if reply.outcome in ("ok", "malformed", "blind"):
        if work.ws.goes_on:
            return finding, replace(gap, steps=[replace(again, command=f"{options.again} --retry")]), models.calls
        work.ws.calls.retire(call.id for call in reply.calls)
        if retry and all(call.cached for call in reply.calls):
            return appeal(work, options, current, finding, answer)
        gap = replace(gap, steps=[again])
    return finding, gap, models.calls


def _verifier(models: ModelClient, current: Round) -> Reviewer:
    providers, role = models.ws.settings.providers, models.ws.roster["verifier"]
    names = current.report.reviewers if current.report else []
    reviewers = [providers[name] for name in names if name in providers]
    verifier = models.verifier(reviewers or [each.provider for each in models.reviewers(role)])
    if verifier is None:
        raise UserError(Message("ruling.no-verifier"))
    if verifier.kind == HOST and models.sources.policy.gate.independent:
        raise UserError(Message("ruling.host-cannot-verify", host=HOST))
    return Reviewer(verifier, role, judges=tuple(names))
