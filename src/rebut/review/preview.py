"""Show what a review would send, and send nothing."""

from rebut.core.progress import silent
from rebut.core.record import dataclass
from rebut.llm.ask import with_tools
from rebut.llm.channels.registry import channel_of
from rebut.llm.pictures import encoded
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.review.assignments import Assignment, questions_for
from rebut.review.cost import cost_notice
from rebut.review.options import Options
from rebut.review.pipeline import prepared


@dataclass
class Outgoing:
    id: str
    provider: str
    role: str
    stage: str
    destination: Text
    bytes: int
    cached: bool
    obstacles: list[Text]
    body: str


@dataclass
class Preview:
    requests: list[Outgoing]
    notes: list[Text]


def preview(ws: Workspace, options: Options) -> Preview:
    with prepared(ws, options, silent) as (context, so_far):
        plan, models, brief, outgoing = context.plan, context.models, context.brief(so_far), []
        pictures: dict[str, str] = {}
        for question in (q for each in plan.reviewers for q in questions_for(context, brief, Assignment(each), each)):
            provider = question.provider
            request = with_tools(provider, question.request, models.tools)
            envelope = models.recorder.envelope(provider, request, make_folders=False)
            body = channel_of(provider).wire(envelope)
            obstacle = models.recorder.obstacle(provider) or models.health.outage_of(provider.identity)
            named = envelope.id, provider.name, request.role, request.stage, provider.where
            stored = ws.calls.stored_reply(envelope.id) is not None
            obstacles = [obstacle.detail] if obstacle else []
            text = body.decode()
            for name, file in envelope.pictures.items():
                text, pictures[name] = text.replace(encoded(file), f"<base64 of {name}>"), str(file)
            outgoing.append(Outgoing(*named, len(body), stored, obstacles, text))
        spare = {p.name: p.where for each in plan.reviewers for p in models.router.stand_ins(each, {})}
        verifier, cost = context.verifier(so_far), cost_notice(context, brief)
    notes: list[Text] = [cost or Message("preview.nothing")]
    if outgoing and any(each.provider.access == "tools" for each in plan.reviewers):
        notes.append(Message("preview.may-read"))
    if pictures:
        notes.append(Message("pictures.in-preview", files=list(pictures.values())))
    if later := [each.name for turn in plan.later for each in turn]:
        notes.append(Message("preview.later", who=later))
    notes += [
        Message("preview.stand-in", who=name, where=where)
        for name, where in spare.items()
        if outgoing and name not in options.reviewers
    ]
    if options.imports:
        notes.append(Message("preview.imported", n=len(options.imports)))
    if verifier:
        notes.append(Message("preview.verifier", who=verifier.provider.name, where=verifier.provider.where))
    return Preview(outgoing, notes)
