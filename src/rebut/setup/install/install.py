"""Add what is missing, renew what rebut wrote earlier, and leave all else."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from rebut.config.pieces import Piece, added, presence, removed
from rebut.config.settings import Settings
from rebut.core.errors import UserError
from rebut.git.base import shared_base
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.setup.agents import AGENTS
from rebut.setup.install import git, ledger
from rebut.setup.install.agents import agent_pieces
from rebut.setup.install.drafts import Draft
from rebut.setup.install.ledger import Change, Outcome
from rebut.store.files import write_whole


def install(ws: Workspace, target: str, *, project: bool, hook: bool, dry_run: bool) -> Outcome:
    repo, project = ws.repo, project or target == "git"
    if project and not repo.in_git:
        raise UserError(Message("install.no-repository", folder=repo.cwd))
    if target == "git":
        pieces, notes = git.push_pieces(repo)
    else:
        # A project's entry is shared, so it names nothing of this user's settings.
        settings = Settings() if project else ws.settings
        pieces = agent_pieces(target, repo.root if project else None, settings, hook=hook)
        notes = [AGENTS[target].trust] if hook and AGENTS[target].trust else []
    for piece in pieces:
        piece.target, piece.project = target, repo.key if project else None
    with ledger.lock():
        stepped = target == "git" and git.must_step_aside(Path(pieces[0].path))
        changes = _chain(pieces.pop(0), dry_run=dry_run) if stepped else []
        changes += _put(pieces, dry_run=dry_run)
    if target == "git" and not dry_run:
        # With no remote's branch to start from, work counts from rebut's first look, which must not be the push.
        with suppress(UserError):
            shared_base(repo, ws.reviews.pin)
    return Outcome(changes, [*_about_shared(ws, changes), *notes], dry_run)


def _put(pieces: list[Piece], *, dry_run: bool) -> list[Change]:
    known, drafts = ledger.load(), {piece.path: Draft(Path(piece.path)) for piece in pieces}
    changes = [_merge(piece, drafts[piece.path], known) for piece in pieces]
    for draft in drafts.values():
        draft.require_writable()
    if not dry_run:
        # First, so that whatever gets written can be removed.
        ledger.save(known)
        for draft in drafts.values():
            draft.write()
        for piece in pieces:
            path = Path(piece.path)
            theirs = not piece.made_paths and git.is_run_by_husky(path)
            if piece.form == "script" and not os.access(path, os.X_OK) and not theirs:
                path.chmod(0o755)
    return changes


def _merge(piece: Piece, draft: Draft, known: list[Piece]) -> Change:
    text = draft.text if draft.text.strip() else piece.blank
    earlier = next((old for old in known if (old.path, old.keys) == (piece.path, piece.keys)), None)
    state = presence(piece, text)
    if state == "same":
        return Change("keep", piece.what, piece.path, Message("install.there-already"))
    if state == "changed" and not (earlier and presence(earlier, text) == "same"):
        return Change("leave", piece.what, piece.path, Message("install.yours-differs"))
    piece.made_paths = [str(path) for path in (draft.path, *draft.path.parents) if not os.path.lexists(path)]
    draft.text = added(piece, removed(earlier, text) if earlier and state == "changed" else text)
    if earlier:
        piece.made_keys, piece.made_paths = earlier.made_keys, piece.made_paths or earlier.made_paths
        known[known.index(earlier)] = piece
    else:
        known.append(piece)
    return Change("add" if state == "absent" else "renew", piece.what, piece.path)


def _chain(piece: Piece, *, dry_run: bool) -> list[Change]:
    path, aside = Path(piece.path), Path(piece.path + git.ASIDE)
    if git.goes_by_its_name(path):
        raise UserError(Message("install.goes-by-name", path=path))
    if os.path.lexists(aside):
        raise UserError(Message("install.both-exist", path=path, aside=aside))
    if not dry_run:
        ledger.save([*(old for old in ledger.load() if old.path != piece.path), piece])
        path.rename(aside)
        write_whole(path, added(piece, git.chain(aside)).encode())
        path.chmod(0o755)
    return [
        Change("move", Message("install.your-hook"), str(aside), Message("install.called-after")),
        Change("add", piece.what, piece.path),
    ]


def _about_shared(ws: Workspace, changes: list[Change]) -> list[Text]:
    written = dict.fromkeys(Path(change.path) for change in changes if change.action not in ("keep", "leave"))
    names = [ws.repo.relative(path) or "" for path in written if git.shows_as_change(ws.repo, path)]
    if not names:
        return []
    needs = Message("install.needs-path") if shutil.which("rebut") else Message("install.needs-path-missing")
    return [Message("install.shows-as-change", files=names), needs]
