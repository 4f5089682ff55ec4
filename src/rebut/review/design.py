"""Take the alternative and the prototype from a design reviewer's answers."""

from collections.abc import Sequence

from rebut.core.design import Design, fault_of
from rebut.llm.ask import Answer
from rebut.llm.replies import Prototype, ReviewReply
from rebut.messages import Message
from rebut.review.work import Work
from rebut.roles.prompts import Material

_REPAIR = "Your findings on this plan are kept, so list none. Give `design` again, which could not be used because:"


def design_in(work: Work, answers: Sequence[Answer[ReviewReply]]) -> Design | Message:
    """The first that is sound, or else what is wrong with the last."""
    plan = "\n\n".join(work.change.head.text(file.path) or "" for file in work.change.files)
    fault = Message("design.no-alternative")
    for answer in answers:
        if said := answer.value and answer.value.design:
            tried = said.prototype or Prototype()
            alternative, difference, cost, note = map(
                work.ws.mask, (said.alternative, said.difference, said.cost, tried.result)
            )
            design = Design(answer.provider.name, alternative, difference, cost, _ending(work, tried), note)
            if not (found := fault_of(design, plan)):
                return design
            fault = found
    return fault


def repair_for(fault: Message) -> Material:
    return Material("fault", _REPAIR, str(fault))


def _ending(work: Work, prototype: Prototype) -> str | None:
    if not (work.prototyper and prototype.run and (tried := work.ws.scripts.get(prototype.run))):
        return None
    run = work.prototyper.script(work.target.head, tried.language, tried.script, confirmed=False)
    return run.outcome if run.outcome in ("passed", "failed") else None
