"""Several models talk a question through, in up to three rounds."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from rebut.advice.transcript import STANCE, Audience, Transcript, without_stance
from rebut.advice.views import Speech, Views, ask_speakers, current_work, views_of
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.progress import Progress
from rebut.core.verdict import Gap
from rebut.llm.client import ModelClient
from rebut.llm.fallback import Question
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.review.brief import Brief
from rebut.review.options import Options
from rebut.review.work import client_for
from rebut.roles.prompts import Material

MOST_ROUNDS = 3
_SAY_STANCE = (
    "Just before your last line, write the line `AGREEMENT: yes` if you now agree with all the others on the answer, "
    "else `AGREEMENT: no`."
)
_SAY_OUTCOME = (
    "Just before your last line, write the line `AGREEMENT: yes` if all speakers gave the same answer to the question "
    "in their last speeches, else `AGREEMENT: no`."
)


def discuss(
    ws: Workspace, options: Options, topic: str, rounds: int, progress: Progress, audience: Audience | None = None
) -> Views:
    if not topic.strip() or not 1 <= rounds <= MOST_ROUNDS:
        raise UserError(Message("advice.bad-discussion", most=MOST_ROUNDS))
    work, current = current_work(ws, options, progress)
    brief = Brief(work, focus=[ws.mask(text) for text in options.focus]).supplied_with(options.evidence)
    speeches, agreed, summary = list[Speech](), None, None
    materials = [*brief.supplied(), Material("question", "The question:", ws.mask(topic))]
    with client_for(work, options, current) as models:
        speakers, turn = _speakers(models), partial(_turn, models, brief, materials, speeches)
        _require_speaking(ws, options.focus, speakers)
        for number in range(1, rounds + 1):
            spoken, gaps = _round(models, speakers, partial(turn, number), number, audience)
            # In the first round, nobody has heard the others.
            stances = [_stance(speech) if number > 1 else None for speech in spoken]
            speeches += [replace(speech, text=without_stance(speech.text)) for speech in spoken]
            if gaps or all(stances):
                break
        if not gaps:
            spoken, gaps = ask_speakers(models, models.require("moderator")[:1], partial(turn, 0))
            summary = next((without_stance(speech.text) for speech in spoken), None)
            agreed = _agreement(stances, next(map(_stance, spoken), None))
    return replace(views_of(models, gaps, topic), speeches=speeches, agreed=agreed, summary=summary)


def _speakers(models: ModelClient) -> list[Reviewer]:
    """Those named; else the usual one and one other that is allowed. A lone provider is the sceptic too."""
    speakers = models.require("discussant")
    if not models.options.reviewers:
        others = (p for p in models.ws.settings.providers.values() if p != speakers[0].provider and p.kind != HOST)
        allowed = [p for p in others if p.serves("discussant") and models.permit.allows(p)]
        speakers += [Reviewer(provider, speakers[0].role) for provider in allowed[:1]]
    return speakers if speakers[1:] else [*speakers, *models.require("sceptic")]


def _require_speaking(ws: Workspace, focus: Sequence[str], speakers: Sequence[Reviewer]) -> None:
    silent = {*ws.settings.providers, HOST, *ws.roster.ids} - {
        n for s in speakers for n in (s.provider.name, s.role.id)
    }
    if names := [name for entry in focus if "=" in entry and (name := entry.partition("=")[0]) in silent]:
        raise UserError(Message("advice.not-a-speaker", name=names[0], speakers=[each.name for each in speakers]))


def _round(
    models: ModelClient,
    speakers: Sequence[Reviewer],
    question: Callable[[Reviewer], Question],
    number: int,
    audience: Audience | None,
) -> tuple[list[Speech], list[Gap]]:
    if audience is None:
        return ask_speakers(models, speakers, question, number)
    with closing(Transcript(audience, models.ws.mask)) as transcript:

        def overheard(by: Reviewer) -> Question:
            return replace(question(by), listener=transcript.listener(Speech(by.provider.name, by.role.id, "", number)))

        if all(speaker.provider.kind != HOST for speaker in speakers):
            return ask_speakers(models, speakers, overheard, number)
        # The host must not read the others before it has spoken.
        spoken, gaps = ask_speakers(models, speakers, question, number)
        for speech in spoken:
            transcript.listener(replace(speech)).end(speech.text)
        return spoken, gaps


def _turn(
    models: ModelClient, brief: Brief, materials: list[Material], speeches: list[Speech], number: int, speaker: Reviewer
) -> Question:
    """The moderator's `number` is 0."""
    said = [Material("speech", f"{s.provider}/{s.role}, in round {s.round}:", s.text) for s in speeches]
    if not number:
        return models.question(speaker, "discuss", [*materials, *said], "", [_SAY_OUTCOME])
    remarks = [f"You are {speaker.name}, and this is round {number}. {_SAY_STANCE}"] if number > 1 else []
    label = Message("advice.round", n=number)
    return models.question(speaker, "discuss", [*materials, *said, brief.worries(speaker)], label, remarks)


def _stance(speech: Speech) -> bool | None:
    stance = STANCE.search(speech.text)
    return stance[1].lower() == "yes" if stance else None


def _agreement(speakers: Sequence[bool | None], moderator: bool | None) -> bool | None:
    """One no is enough: speakers who each give in to the other have swapped sides. None if nobody has said."""
    if False in (*speakers, moderator):
        return False
    return True if moderator or all(speakers) else None
