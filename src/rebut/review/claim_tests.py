"""The claims that hold, as a patch that adds them to the project's tests."""

import posixpath
from dataclasses import field

from rebut.core.claim import Claim
from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.core.text import one_line
from rebut.git.edits import patch_between
from rebut.git.freeze import with_files
from rebut.git.view import View
from rebut.languages.language import test_name
from rebut.languages.registry import SCRIPTS
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.report import regression
from rebut.review.records import sealed, shown_round
from rebut.review.work import policy_for

SCRIPTS_FOLDER = "_claims"
"""Among the tests, a script would be compiled with them. Go skips a folder whose name begins so."""


@dataclass
class Exported:
    claim: str
    path: str
    standalone: bool
    """It is a script, which the project's test command does not run."""


@dataclass
class LeftOut:
    claim: str
    why: Text


@dataclass
class ClaimTests:
    review: str
    tests: list[Exported] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def claim_tests(ws: Workspace, review: str | None) -> tuple[ClaimTests, bytes]:
    """With the patch, which only adds files."""
    current = shown_round(ws, review)
    if not (report := current.report) or sealed(report):
        raise UserError(Message("review.sealed" if report else "review.unfinished"))
    if not any(claim.holds for claim in report.claims):
        raise UserError(Message("export.none-holds"))
    if not all(map(ws.repo.has, (current.shared, current.head))):
        raise UserError(Message("export.tree-gone"))
    view = ws.view(current.head, policy_for(ws, current.shared, current.scope))
    changed, result = [entry.path for entry in report.coverage], ClaimTests(current.review)
    files: dict[str, bytes] = {}
    for claim in report.claims:
        if why := _obstacle(view, claim):
            result.left_out.append(LeftOut(claim.id, why))
            continue
        suffix = SCRIPTS[claim.language].suffix
        near = min(changed, key=lambda path: not path.endswith(suffix), default="")
        test = regression.as_test(view, claim.text, claim.language, claim.script, near, files)
        path, text = test or _as_script(view, claim, files)
        files[path] = text.encode(errors="replace")
        result.tests.append(Exported(claim.id, path, standalone=not test))
    return result, patch_between(ws.repo, current.head, with_files(ws.repo, current.head, files)) if files else b""


def _obstacle(view: View, claim: Claim) -> Text | None:
    if not claim.holds:
        return claim.reason
    stem, title = test_name(claim.text).replace("_", ""), f": {one_line(claim.text)}\n"
    for path in view.paths:
        if stem in posixpath.basename(path).replace("_", "").replace("-", "") and title in (view.text(path) or ""):
            return Message("export.there-already", path=path)
    return None


def _as_script(view: View, claim: Claim, taken: dict[str, bytes]) -> tuple[str, str]:
    # With a prefix, since a script finds its neighbours first: `json.py` would hide the library.
    suffix = SCRIPTS[claim.language].suffix
    path = regression.free_path(view, claim.text, lambda stem: f"{SCRIPTS_FOLDER}/claim_{stem}{suffix}", taken)
    return path, regression.standalone(claim.text, claim.language, claim.script) + "\n"
