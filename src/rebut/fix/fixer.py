"""Have the fixer edit a frozen tree, and send a refused edit back to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rebut.config.provider import Provider
from rebut.core.finding import Finding
from rebut.core.plain import plain
from rebut.core.text import to_json
from rebut.core.verdict import Gap
from rebut.git.edits import Edit, EditError, edited
from rebut.git.packet import numbered
from rebut.llm.client import ModelClient
from rebut.llm.fallback import Question
from rebut.llm.replies import FixReply
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text
from rebut.review import cases
from rebut.review.brief import Brief
from rebut.review.work import Work
from rebut.roles.prompts import Material

ATTEMPTS = 3
_FILES_SHARE = 3

Check = Callable[[str], Text | None]
"""Takes the edited tree, and says why it is refused, if it is."""


@dataclass(frozen=True)
class Edited:
    """It has a tree, a refusal or, where the fixer has not answered, a gap."""

    tree: str | None = None
    summary: str = ""
    refusal: Text | None = None
    declined: bool = False
    """The fixer made no edit."""
    by: Provider | None = None
    gap: Gap | None = None


def edit(
    models: ModelClient,
    brief: Brief,
    task: Sequence[Material],
    check: Check,
    findings: Sequence[Finding] = (),
    files: Sequence[str] = (),
) -> Edited:
    """Edits the head of the work. A fixer that cannot read for itself is shown `files`."""
    work, fixer, materials = brief.work, models.require("fixer")[0]._replace(side=""), list(task)

    def question(label: Text, by: Reviewer) -> Question:
        return cases.question(models, brief, by, "fix", findings, [_files(work, by, files), *materials], label)

    for attempt in range(1, ATTEMPTS + 1):
        label = Message("fix.attempt", n=attempt) if attempt > 1 else ""
        answer = models.ask_one(fixer, partial(question, label), FixReply)
        if not (reply := answer.value) or answer.outcome != "ok":
            return Edited(gap=models.gap(answer))
        result = Edited(summary=work.ws.mask(reply.summary), by=answer.provider)
        if not reply.edits and not (reply.patch or "").strip():
            return replace(result, refusal=Message("refusal.no-edit"), declined=True)
        try:
            edits = [Edit(each.file, each.old, each.new) for each in reply.edits]
            tree = edited(work.ws.repo, work.change.head, edits, reply.patch)
            refusal = Message("refusal.no-change") if tree == work.target.head else check(tree)
        except EditError as error:
            refusal = error.text
        if not refusal:
            return replace(result, tree=tree)
        result = replace(result, refusal=work.ws.mask(refusal))
        said = work.ws.mask(to_json({"edits": list(map(plain, reply.edits)), "patch": reply.patch}, indent=1))
        caption = f"Your attempt {attempt} was refused, and nothing of it was kept. Begin again from the same files:"
        materials.append(Material("attempt", caption, f"{said}\n\nRefused: {result.refusal}"))
    return result


def _files(work: Work, fixer: Reviewer, paths: Sequence[str]) -> Material:
    room, text = fixer.provider.max_prompt_chars // _FILES_SHARE, ""
    for path in () if fixer.reads_files else paths:
        lines = work.change.head.lines(path) or []
        whole = numbered(path, lines, range(1, len(lines) + 1)) if lines else ""
        text += whole if len(text) + len(whole) <= room else f"({path} is too long to be shown whole.)\n"
    return Material("sources", "The files, as they now are:", text)
