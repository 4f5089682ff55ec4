"""Files that are handed in with a request. A person may name any; an agent only what reviewers could read."""

from collections.abc import Callable
from pathlib import Path

from rebut.core import paths
from rebut.core.errors import UserError
from rebut.core.text import text_of
from rebut.git.target import Document, policy_tree, read_policy
from rebut.messages import Message
from rebut.project.workspace import Workspace, excluded_by
from rebut.store import folders

MAX_INPUT_BYTES = 50_000_000

Reader = Callable[[str], Document]


def bounded(path: Path | None, read: Callable[[int], bytes]) -> Document:
    found = Document(path, read(MAX_INPUT_BYTES + 1))
    if len(found.data) > MAX_INPUT_BYTES:
        raise UserError(Message("input.too-large", name=found.name, megabytes=MAX_INPUT_BYTES // 1000000))
    return found


def text_in(document: Document) -> str:
    return text_of(document.data, document.name)


def criteria_in(document: Document) -> str:
    if not (text := text_in(document).strip()):
        raise UserError(Message("input.no-criteria", name=document.name))
    return text


def project_file(ws: Workspace, name: str) -> Document:
    repo = ws.repo
    if not repo.in_git:
        # The folder could be a home folder, or the root.
        raise UserError(Message("input.no-repository", folder=repo.cwd))
    if not name.strip() or "\0" in name:
        raise UserError(Message("input.bad-name"))
    path = repo.cwd / name
    if path.is_symlink():
        raise UserError(Message("input.link", name=name))
    real = path.resolve()
    inside = repo.relative(real)
    own = any(map(real.is_relative_to, (repo.state.resolve(), folders.settings_file().parent.resolve())))
    if inside is None or own or ".git" in inside.lower().split("/"):
        raise UserError(Message("input.outside", name=name))
    if paths.is_secret(inside):
        raise UserError(Message("input.secret-file", name=name))
    if excluded_by(read_policy(repo, policy_tree(repo, ws.reviews.pin)))(inside):
        raise UserError(Message("input.excluded", name=name))
    if real.exists() and not real.is_file():
        raise UserError(Message("input.irregular-file", name=name))
    with real.open("rb") as file:
        return bounded(Path(name), file.read)
