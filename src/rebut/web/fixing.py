"""Fix selected findings, read the patch, and then apply it."""

import shlex

from rebut.core.errors import UserError
from rebut.flows.fixing.fix import fix as fix_findings
from rebut.flows.shown import last_round
from rebut.flows.sitting import Options, Progress
from rebut.flows.workspace import Workspace
from rebut.web.desk import Desk, Offer, Said, Visit
from rebut.web.roster import consented


def fix(visit: Visit) -> None:
    ids, hint = visit.fields.getlist("finding"), visit.text("hint").strip()
    if not ids:
        raise UserError("No finding is selected; select those to fix.")
    options = Options(reviewers=visit.fields.getlist("reviewer"), allow=consented(visit), run=visit.desk.run)
    named = [word for name in options.reviewers for word in ("--reviewer", name)]
    options.again = visit.ws.mask(shlex.join(["rebut", "fix", *ids, *named, *(["--hint", hint] if hint else [])]))
    _begin(visit.desk, visit.text("round"), options, ids, hint, applying=False)


def apply(visit: Visit) -> None:
    offer = visit.desk.offer
    if not offer or offer.repair.tree != visit.text("tree"):
        raise UserError("That fix is no longer on offer; load the page again.")
    _begin(visit.desk, offer.round, offer.options, offer.repair.findings, offer.hint, applying=True)


def discard(visit: Visit) -> None:
    visit.desk.offer = None


def _begin(desk: Desk, shown: str, options: Options, ids: list[str], hint: str, *, applying: bool) -> None:
    def work(ws: Workspace, progress: Progress) -> Said:
        current = ws.reviews.last_round(id=shown)
        if not current or last_round(ws, current.review).id != shown:
            raise UserError("The review has gone on since this was shown; select the findings again.")
        repair = fix_findings(ws, options, ids, apply=applying, hint=hint, review=current.review, progress=progress)
        desk.offer = Offer(shown, options, hint, repair)
        return Said(repair.reasons[-1 if repair.applied else 0].partition("\n")[0])

    desk.begin("Applying the fix" if applying else "Fixing", work)
