"""Bring the difference between two trees into the work tree. Nothing else in rebut writes there."""

import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from rebut.core.change import Entry
from rebut.core.errors import UserError
from rebut.git.edits import patch_between
from rebut.git.repo import Repo
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.store.files import drafted, write_whole

_EXECUTABLE = "100755"


class ConflictError(UserError):
    """A file to be written has changed since the edit was made."""


def write_patch(ws: Workspace, old: str, new: str) -> Path:
    ws.repo.keep(old, new)
    path = ws.repo.folder / "patches" / f"{old[:8]}-{new[:8]}.patch"
    write_whole(path, patch_between(ws.repo, old, new))
    return path


def apply(ws: Workspace, old: str, new: str) -> bool:
    """All files or none; False if they were as in `new` already. After a crash, it writes those that are left."""
    repo = ws.repo
    before, after = repo.tree(old).entries, repo.tree(new).entries
    with ws.lock("work tree"):
        found = {path: _blobs_at(repo, path) for path in repo.diff(old, new).contents()}
        due = [path for path, blobs in found.items() if not _is_done(repo, path, blobs, before.get(path), after)]
        if moved := [path for path in due if _oid(before.get(path)) not in found[path]]:
            raise ConflictError(Message("fix.conflict", paths=moved))
        contents = {path: _content(repo, path, before.get(path), after.get(path), found[path]) for path in due}
        executable = {path: _turns_executable(before.get(path), after.get(path)) for path in due}
        _write_all(repo.root, contents, executable)
    return bool(due)


def _oid(entry: Entry | None) -> str | None:
    return entry.oid if entry else None


def _is_done(repo: Repo, path: str, blobs: list[str | None], was: Entry | None, after: dict[str, Entry]) -> bool:
    entry = after.get(path)
    if _oid(entry) not in blobs:
        return False
    wanted = _turns_executable(was, entry)
    return wanted is None or wanted == bool((repo.root / path).stat().st_mode & stat.S_IXUSR)


def _turns_executable(was: Entry | None, entry: Entry | None) -> bool | None:
    """False where the file stops being so, and None where that does not change."""
    before, after = (bool(each and each.mode == _EXECUTABLE) for each in (was, entry))
    return after if entry and before != after else None


def _blobs_at(repo: Repo, path: str) -> list[str | None]:
    """The file's blob id as it is on disk, and after git's filters. The index may be stale, so it is not used."""
    file = repo.root / path
    if file.resolve() != repo.root.resolve() / path or any(folder.is_file() for folder in file.parents):
        return []
    if not file.is_file():
        return [] if file.exists() else [None]
    return [repo.git.line("hash-object", *how, "--", path) for how in (["--no-filters"], [])]


def _content(repo: Repo, path: str, was: Entry | None, entry: Entry | None, blobs: list[str | None]) -> bytes | None:
    if entry is None:
        return None
    as_stored = was and blobs[0] == was.oid
    how = ["blob"] if as_stored else ["--filters", f"--path={path}"]
    return repo.git.run("cat-file", *how, entry.oid)


def _write_all(root: Path, contents: dict[str, bytes | None], executable: dict[str, bool | None]) -> None:
    """Old and new contents go to temporary files first, so that a full disk can stop neither writing nor undoing."""
    drafts: dict[str, tuple[Path | None, Path | None]] = {}
    try:
        with ExitStack() as tidy, ExitStack() as undo:
            for path, data in contents.items():
                file = root / path
                for folder in reversed([folder for folder in file.parents if not folder.exists()]):
                    tidy.callback(_remove_if_empty, folder)
                old = tidy.enter_context(drafted(file, file.read_bytes())) if file.exists() else None
                new = None if data is None else tidy.enter_context(drafted(file, data))
                if new and executable[path] is not None:
                    mode = new.stat().st_mode
                    new.chmod(mode | 0o111 if executable[path] else mode & ~0o111)
                drafts[path] = old, new
            # Removals come last: after a crash, a renamed file then exists under both names and is not lost.
            for path in sorted(drafts, key=lambda path: contents[path] is None):
                old, new = drafts[path]
                _put(root / path, new)
                undo.callback(_put, root / path, old)
            undo.pop_all()
    except OSError as error:
        raise UserError(Message("fix.unwritable", path=path, error=error.strerror)) from None


def _put(file: Path, draft: Path | None) -> None:
    if draft:
        draft.replace(file)
    else:
        file.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
