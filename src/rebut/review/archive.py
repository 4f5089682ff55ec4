"""Gather everything about one review, so that it can be audited without rebut's store."""

import hashlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.plain import plain
from rebut.core.report import SCHEMA
from rebut.core.rounds import Round
from rebut.core.text import to_json
from rebut.messages import Locale, Message
from rebut.project.changes import load_change, trusted_tree
from rebut.project.workspace import Workspace
from rebut.report.data import report_data
from rebut.report.handoff import handoff, to_yaml
from rebut.report.markdown import markdown
from rebut.report.pictures import file_name, pictures_in
from rebut.review.records import current_report, last_round, sealed
from rebut.review.work import policy_for

MANIFEST = "manifest.json"
_WHOLE = 1 << 30


def archive(
    ws: Workspace, review: str | None = None, lang: Locale | None = None
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest, and the files by name. The same stored review gives the same bytes."""
    last = last_round(ws, review)
    report = current_report(ws, last)
    if sealed(report):
        raise UserError(Message("review.sealed"))
    # The latest of each number is the round that counts; the others reached no verdict and were taken again.
    rounds = sorted(ws.reviews.rounds(review=last.review), key=lambda each: each.number)
    counted = {each.number: each for each in reversed(rounds)}
    files: dict[str, Any] = {"report.json": report_data(report)}
    listing = []
    for each in rounds:
        folder = f"round-{each.number}" + ("" if counted[each.number] is each else f"-unfinished-{each.id[:8]}")
        before = counted[each.number - 1].head if each.number - 1 in counted else each.base
        files |= {f"{folder}/{name}": content for name, content in _round(ws, each, before).items()}
        listing.append(
            {"round": each.number, "folder": folder, "from": before, "tree": each.head, "verdict": each.verdict}
        )
    files["fixes.json"] = [_fix(finding, listing) for finding in report.findings if finding.status == "fixed"]
    shown = (picture for each in rounds if each.report for picture in pictures_in(each.report))
    stored = {picture: path for picture in shown if (path := ws.pictures.path(picture.id))}
    places = {picture: PurePosixPath("pictures", file_name(picture)) for picture in stored}
    files |= {str(places[picture]): path.read_bytes() for picture, path in stored.items()}
    files |= {
        "report.md": markdown(report, lang or report.lang, locate=places.get),
        "handoff.yaml": to_yaml(_masked(handoff(report), ws.mask)),
    }
    written = {name: _bytes(_masked(content, ws.mask)) for name, content in sorted(files.items())}
    manifest = {
        "schema": SCHEMA,
        "review": last.review,
        "verdict": report.verdict,
        "state": report.state,
        "base_tree": last.base,
        "final_tree": last.head,
        "rounds": listing,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in written.items()},
    }
    return manifest, {MANIFEST: _bytes(manifest), **written}


def _round(ws: Workspace, current: Round, before: str) -> dict[str, Any]:
    files: dict[str, Any] = {}
    if report := current.report:
        files["report.json"] = report_data(report)
        files["rulings.json"] = [
            {"finding": f.id, "status": f.status, "ruling": f.ruling and plain(f.ruling), "note": f.note}
            for f in report.findings
        ]
    for number, asked in enumerate(filter(None, map(ws.calls.asked, current.requests)), 1):
        name = f"calls/{number:03}-{asked.stage}-{asked.role}"
        files[f"{name}.request.json"] = asked._asdict() | ws.calls.body(asked.id)
        files[f"{name}.replies.json"] = [attempt._asdict() for attempt in ws.calls.attempts(asked.id)]
    files |= {f"runs/{key}.json": plain(run) for key in current.runs if (run := ws.runs.stored(key))}
    if all(map(ws.repo.has, (current.shared, before, current.head))):
        policy, trusted = policy_for(ws, current.shared, current.scope), trusted_tree(ws, current.shared, current.scope)
        change, _ = load_change(ws, policy, trusted, before, current.head)
        files["change.diff"] = "".join(piece for file in change.files for piece in change.pieces(file, _WHOLE))
    return files


def _fix(finding: Finding, rounds: list[dict[str, Any]]) -> dict[str, Any]:
    fix = finding.history.fix
    where = next((each for each in rounds if fix and each["tree"] in fix.trees), {})
    return {
        "finding": finding.id,
        "title": finding.title,
        **{key: where.get(key) for key in ("round", "folder", "from", "tree")},
        "files": sorted(fix.before) if fix else [],
        "ruling": finding.ruling and plain(finding.ruling),
    }


def _masked(data: Any, mask: Callable[[str], str]) -> Any:
    """Replies are stored as received, and a model can repeat a secret that it had from elsewhere."""
    if isinstance(data, dict):
        return {key: _masked(value, mask) for key, value in data.items()}
    if isinstance(data, list):
        return [_masked(item, mask) for item in data]
    return mask(str(data)) if isinstance(data, Message | str) else data


def _bytes(content: Any) -> bytes:
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else f"{to_json(content, indent=2)}\n").encode(
        errors="backslashreplace"
    )
