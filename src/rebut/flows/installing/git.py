"""The pre-push hook. It goes inside an existing shell hook, as hook managers find their work by its name and place."""

import os
import re
import shlex
from pathlib import Path

from rebut.config.pieces import SHEBANG, Piece
from rebut.core.errors import UserError
from rebut.flows.installing.agents import launcher
from rebut.target.repo import Repo

ASIDE = ".before-rebut"
CHAIN = f'{SHEBANG}[ ! -x "$0{ASIDE}" ] || exec "$0{ASIDE}" "$@"\n'
_MARK = "# rebut's gate"
_BLOCK = """\
{mark}: `rebut uninstall git` removes it. What follows still gets git's input.
rebut_refs=$(cat)
if [ -n "$rebut_refs" ]; then
  printf '%s\\n' "$rebut_refs" | {command} hook git "$@" || exit
  exec <<REBUT_REFS
$rebut_refs
REBUT_REFS
fi
"""


def push_piece(repo: Repo) -> tuple[Piece, list[str]]:
    """With what the user should know about its place."""
    # The last one is rebut's own, which keeps hooks from running under it.
    *given, _, _ = repo.git.fields("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    common = Path(repo.git.line("rev-parse", "--path-format=absolute", "--git-common-dir"))
    folder = Path(os.path.normpath(repo.root / given[-1])) if given else common / "hooks"
    if (given and not given[-1]) or (folder.exists() and not folder.is_dir()):
        raise UserError(f"core.hooksPath is '{given[-1] if given else folder}', which turns hooks off; unset it first.")
    path = folder / "pre-push"
    command = shlex.join(launcher(shared=shows_as_change(repo, path)))
    everywhere = given and given[-2] in ("global", "system") and not folder.is_relative_to(repo.root)
    notes = [f"core.hooksPath is set for all your repositories, so the hook in {folder} gates each of them."]
    piece = Piece("the pre-push hook", str(path), "script", _BLOCK.format(mark=_MARK, command=command), mark=_MARK)
    return piece, notes if everywhere else []


def must_step_aside(path: Path) -> bool:
    """A link, a hook that is switched off and one in another language are not edited: the new hook calls them."""
    if not os.path.lexists(path):
        return False
    content = path.read_bytes() if path.exists() else b""
    if _MARK.encode() in content:
        return False
    in_shell = re.match(rb"#![^\n]*[/ ](ba|da|k|z)?sh( [^\n]*)?\n", content)
    return path.is_symlink() or not os.access(path, os.X_OK) or not in_shell


def shows_as_change(repo: Repo, path: Path) -> bool:
    name = repo.relative(path) if repo.in_git else None
    return name is not None and not name.startswith(".git/") and not repo.git.maybe("check-ignore", "--", name)
