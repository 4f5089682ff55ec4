"""The review panel as one file, which needs no server and loads nothing."""

import hashlib
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from rebut.core.report import Report
from rebut.messages import Locale
from rebut.project.workspace import Workspace
from rebut.report.pictures import pictures_in
from rebut.review.excerpts import lines_around
from rebut.review.records import last_round, raw_replies, with_all_rounds
from rebut.web.pages import STATIC, render


def single_file(ws: Workspace, report: Report, lang: Locale) -> str:
    current = last_round(ws, report.review)
    style, script = ((STATIC / name).read_text(encoding="utf-8") for name in ("page.css", "reading.js"))
    sources = f"style-src {_hash(style)}; script-src {_hash(script)}"
    return render(
        "single.html",
        lang,
        project=ws.repo.root.name,
        policy=f"default-src 'none'; {sources}; img-src data:; base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
        served=False,
        answerable=False,
        report=report,
        whole=with_all_rounds(ws, report),
        current=current,
        pictures={each.id: _embedded(path) for each in pictures_in(report) if (path := ws.pictures.path(each.id))},
        code=lines_around(ws, current, report.findings),
        # The file is passed on, and a model can repeat a secret that it had from elsewhere.
        replies=[replace(reply, text=ws.mask(reply.text)) for reply in raw_replies(ws, current)],
    )


def _embedded(path: Path) -> str:
    return f"data:image/{'png' if path.suffix == '.png' else 'jpeg'};base64,{b64encode(path.read_bytes()).decode()}"


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
