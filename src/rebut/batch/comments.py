"""A pull request's open threads: sort them, make and review the edits that they ask for, and draft replies."""

import re
from collections.abc import Sequence
from functools import partial

from rebut.batch import edits
from rebut.batch.context import ItemContext
from rebut.batch.records import Item, Response, Result, Spec
from rebut.batch.reviews import review_edit
from rebut.batch.sources import Source, own_policy
from rebut.core.errors import UserError
from rebut.core.pull import Thread
from rebut.core.text import one_line
from rebut.dedupe import groups
from rebut.dedupe.foreign import labelled_severity
from rebut.forges.markers import is_closed, shown_text
from rebut.git.packet import numbered
from rebut.git.view import View
from rebut.llm.replies import Triaged, TriageReply
from rebut.messages import Message, sentences
from rebut.project.workspace import Workspace
from rebut.roles.prompts import Material

_AROUND = 20
_RISKY_WORDS = ("secur", "inject", "leak", "crash", "data loss", "race", "bug", "wrong", "break", "p1")


def from_comments(ws: Workspace, ref: str, oracle: str, *, anywhere: bool = True) -> Source:
    from rebut.pulls.opened import pull_with_threads

    opened, threads = pull_with_threads(ws, ref, anywhere=anywhere)
    view = ws.view(opened.target.head, own_policy(ws))
    threads = [each for each in threads if each.comments and not each.resolved and not is_closed(each.comments[0])]
    hidden = [thread for thread in threads if thread.file and not view.shows(thread.file)]
    if not (threads := [thread for thread in threads if thread not in hidden]):
        raise UserError(Message("batch.no-threads", url=opened.pull.url))
    label = Message("batch.label-threads", n=len(threads), number=opened.pull.number)
    spec = Spec("comments", label, opened.target.head, opened.target.purpose or "", oracle)
    spec.unread = [Message("batch.hidden-thread", id=thread.id) for thread in hidden]
    items = []
    for file in sorted({thread.file or "" for thread in threads}):
        own = [thread for thread in threads if (thread.file or "") == file]
        remarks = [groups.Remark(t.id, shown_text(t.comments[0]), t.file, t.line, t.quote) for t in own]
        items += [_item(ws, view, [own[index] for index in topic]) for topic in groups.group(remarks)]
    return Source(spec, items)


def _item(ws: Workspace, view: View, threads: Sequence[Thread]) -> Item:
    first, blocks = threads[0], []
    for thread in threads:
        place = f"on {thread.file}:{thread.line or '(a line that is gone)'}" if thread.file else "on the whole"
        said = [f"{comment.author}: {ws.mask(shown_text(comment))}" for comment in thread.comments]
        lines = view.lines(thread.file) if thread.file else None
        near = range((thread.line or 0) - _AROUND, (thread.line or 0) + _AROUND + 1)
        code = [numbered(thread.file, lines, near)] if thread.file and thread.line and lines else []
        blocks.append("\n".join([f"Thread {thread.id}, {place}", *said, *code]))
    opening = " ".join(shown_text(thread.comments[0]).lower() for thread in threads)
    risk = len(threads) + 10 * any(word in opening for word in _RISKY_WORDS) + 2 * (not first.comments[0].bot)
    heading = one_line(ws.mask(shown_text(first.comments[0])).lstrip("# ").partition("\n")[0])[:80]
    title = f"{first.file}: {heading}" if first.file else Message("batch-item.in-general", heading=heading)
    item = Item(title, [first.file] if first.file else [], "\n\n".join(blocks), [t.id for t in threads], risk)
    item.grave = [thread.id for thread in threads if _reports_a_p1(shown_text(thread.comments[0]))]
    return item


def _reports_a_p1(comment: str) -> bool:
    return labelled_severity(re.sub(r"\A#+ F-\d+ ", "", comment)) == "P1"


def respond(context: ItemContext, item: Item) -> Result:
    (batch, work, models), threads = context, Material("threads", "The review threads:", item.text)
    purpose = Material("purpose", "What the pull request is for, as its author claims:", batch.spec.instruction)
    responder = models.require("responder")[0]._replace(side="")
    answer = models.ask_one(responder, lambda by: models.question(by, "triage", [purpose, threads]), TriageReply)
    if not answer.value or answer.outcome != "ok":
        models.retire_invalid()
        return context.unanswered([models.gap(answer)])
    triaged = {each.id: each for each in answer.value.threads if each.id in item.members}
    if missing := [thread for thread in item.members if thread not in triaged]:
        work.ws.calls.retire([call.id for call in answer.calls])
        return Result("failed", Message("batch-item.thread-omitted", id=missing[0]))
    wanted = "\n".join(f"Thread {t.id}: {t.change}" for t in triaged.values() if t.action == "edit")
    task = Material("task", "Make these changes, and none that the threads ask beyond them:", work.ws.mask(wanted))
    review = partial(review_edit, context, asked=task.text, threads=item.text)
    result = edits.change(context, item, [threads, task], review=review) if wanted else Result("done")
    result.responses = [
        _response(work.ws, triaged[thread], edited=bool(result.patch), grave=thread in item.grave)
        for thread in item.members
    ]
    if result.status == "done" and any(response.outcome == "needs_person" for response in result.responses):
        result.status, result.reason = "blocked", sentences([Message("batch-item.needs-person"), result.reason])
    return result


def _response(ws: Workspace, said: Triaged, *, edited: bool, grave: bool) -> Response:
    if said.action == "edit" and not edited:
        # The drafted reply would claim a change that was not made.
        return Response(said.id, "not_handled", Message("batch-item.reply-unchanged"))
    # A reply that dismisses a P1 has not been verified, so a person decides.
    if said.action == "person" or (grave and said.action != "edit"):
        return Response(said.id, "needs_person", ws.mask(said.reply))
    if said.action == "decline":
        return Response(said.id, "not_handled", ws.mask(said.reply))
    return Response(said.id, "handled", ws.mask(said.reply), edited=said.action == "edit")
