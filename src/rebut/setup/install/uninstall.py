"""Remove what the ledger lists, where it is still as rebut wrote it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from rebut.config.pieces import Piece, presence, removed
from rebut.core.errors import UserError
from rebut.git.repo import Repo
from rebut.messages import Message, Text
from rebut.setup.install import git, ledger
from rebut.setup.install.drafts import Draft
from rebut.setup.install.ledger import Change, Outcome
from rebut.store import folders

# By name, as $REBUT_HOME may be a folder that holds other things too.
_RECORDS = ("rebut.db", "rebut.db-journal", "projects", "turns", "update", "update.lock", ledger.FILE)


def uninstall(cwd: Path, target: str | None, *, project: bool, purge: bool, dry_run: bool) -> Outcome:
    """With neither a target nor `project`: everything, in every project."""
    if purge and (target or project):
        raise UserError(Message("install.purge-alone"))
    key = Repo(cwd, folders.state_folder()).key if project or target == "git" else None
    with ledger.lock():
        known = ledger.load()
        chosen = [p for p in known if not (target or project) or (p.project == key and target in (None, p.target))]
        for piece in chosen:
            piece.path = git.present_path(piece)
        drafts = {piece.path: Draft(Path(piece.path)) for piece in chosen}
        changes = [_take(piece, drafts[piece.path]) for piece in reversed(chosen)][::-1]
        for draft in drafts.values():
            draft.require_writable()
        if not dry_run:
            for draft in drafts.values():
                draft.write()
            for piece in reversed(chosen):
                _tidy(piece, drafts[piece.path])
            ledger.save([piece for piece in known if piece not in chosen])
    notes: list[Text] = (
        [] if chosen else [Message("install.no-record") if target or project else Message("install.nothing-set-up")]
    )
    if purge:
        return Outcome(changes + _purge(dry_run=dry_run), notes, dry_run)
    return Outcome(changes, [*notes, Message("install.records-kept")], dry_run)


def _take(piece: Piece, draft: Draft) -> Change:
    state = presence(piece, draft.text) if draft.text.strip() else "absent"
    if state == "changed":
        return Change("leave", piece.what, piece.path, Message("install.changed-since"))
    if state == "absent":
        return Change("skip", piece.what, piece.path, Message("install.gone-already"))
    draft.text = removed(piece, draft.text)
    return Change("remove", piece.what, piece.path)


def _tidy(piece: Piece, draft: Draft) -> None:
    if aside := git.moved_aside(Path(piece.path), draft.text):
        aside.replace(draft.path)
    elif piece.made_paths and draft.text.strip() in ("", piece.blank.strip()):
        draft.path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in piece.made_paths[1:]:
                Path(folder).rmdir()


def _purge(*, dry_run: bool) -> list[Change]:
    settings, state = folders.settings_file(), folders.state_folder()
    named = {settings: Message("install.settings"), settings.parent / "roles": Message("install.roles")}
    named |= {state / name: Message("install.records") for name in _RECORDS}
    cache = folders.cache_folder()
    named |= dict.fromkeys(sorted(cache.glob("[0-9a-f]" * 20)), Message("install.cache"))
    found = {path: what for path, what in named.items() if os.path.lexists(path)}
    if not dry_run:
        for path in [*found, state / ledger.LOCK]:
            _delete(path)
        for folder in (cache, cache.parent, settings.parent, state):
            with suppress(OSError):
                folder.rmdir()
    return [Change("delete", what, str(path)) for path, what in found.items()]


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # The copies that reviewers read are read-only.
    for folder, _, _ in os.walk(path):
        Path(folder).chmod(0o700)
    shutil.rmtree(path)
