"""Turn a patch into two trees."""

import codecs
import re
from collections.abc import Callable

from rebut.core.errors import UserError
from rebut.git.command import GitError
from rebut.git.freeze import freeze_work_tree, scratch_index, with_files
from rebut.git.repo import Repo
from rebut.messages import Message, Text

# Only the first header is looked at: further down, a changed line can look like one.
_HEADER = re.compile(rb"^(diff --git .*|--- .*\n\+\+\+ .*)", re.MULTILINE)
_PREFIXED = re.compile(
    rb'diff --git "?([abiwco12])/.* "?(?!\1)[abiwco12]/|--- "?a/|--- .*\n\+\+\+ "?b/'
    rb"|--- ([^/\s]+)/([^\t\n]+)\t.*\n\+\+\+ (?!\2/)[^/\s]+/\3\t"  # diff -ru old new
)


def patch_trees(repo: Repo, name: Text, data: bytes, onto: str | None) -> tuple[str, str]:
    """Base and head. The patch may be waiting to be applied, or be in the work tree already."""
    patch = _as_git_wrote_it(data)
    if not _header(patch):
        raise UserError(Message("git.no-diff", name=name))
    tries = [(repo.tree_of(repo.commit(onto) if onto else repo.head), False)]
    if repo.in_git and not onto:
        work = freeze_work_tree(repo).tree
        tries += [(work, True), (work, False)]
    causes = []
    for leniency in ((), ("--ignore-whitespace",)):
        for tree, backwards in tries:
            try:
                other = _applied(repo, tree, patch, *leniency, *(["--reverse"] if backwards else []))
            except GitError as error:
                causes.append(error.detail)
            else:
                return (other, tree) if backwards else (tree, other)
    if causes[0].startswith("cannot apply binary patch"):
        raise UserError(Message("git.binary-patch", name=name))
    if causes[0].startswith("corrupt patch"):
        raise UserError(Message("git.corrupt-patch", name=name, cause=causes[0]))
    raise UserError(Message("git.patch-misfit", name=name, cause=causes[0]))


def patched(repo: Repo, tree: str, patch: str, shows: Callable[[str], bool]) -> str:
    """The tree with a model's patch applied. Models miscount a hunk's lines, so its header is not believed."""
    data = re.sub(rb"(?m)^@@(?: @@)?[ \t]*$", b"@@ -2 +2 @@", _as_git_wrote_it(patch.encode(errors="replace")))
    options = "--recount", "--ignore-whitespace", "--unidiff-zero", "-C1"
    if hidden := [path for path in repo.tree(tree).entries if not shows(path)]:
        # It has to apply without them too, or it could copy one to a name that is shown.
        _applied(repo, with_files(repo, tree, dict.fromkeys(hidden)), data, *options)
    return _applied(repo, tree, data, *options)


def _as_git_wrote_it(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8)
    # A carriage return on a header line came from the editor; on other lines alone, it belongs to the patched file.
    if _header(data).endswith(b"\r"):
        data = data.replace(b"\r\n", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def _header(patch: bytes) -> bytes:
    return found[0] if (found := _HEADER.search(patch)) else b""


def _applied(repo: Repo, tree: str, patch: bytes, *options: str) -> str:
    prefixed = _PREFIXED.match(_header(patch))
    with scratch_index(repo, tree) as git:
        git.run("apply", "--cached", "--whitespace=nowarn", "-p1" if prefixed else "-p0", *options, stdin=patch)
        return git.line("write-tree", "--missing-ok")
