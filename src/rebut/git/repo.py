"""The user's repository, seen through rebut's own object folder so that nothing is written to it."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.plain import digest
from rebut.git.command import Git, GitError
from rebut.git.diff import Diff
from rebut.git.objects import Objects
from rebut.git.partial import Lacking
from rebut.git.tree import Tree
from rebut.messages import Message, Text

_PLACES = ("--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-path", "index")
# With `--revs-only`, git passes over these in silence before the first commit.
_HEAD = ("--revs-only", "HEAD^{commit}", "HEAD^{tree}", "--symbolic-full-name", "HEAD")
_ID = r"[0-9a-f]{40,64}"


class _Head(NamedTuple):
    commit: str
    tree: str
    ref: str


class Repo:
    """`key` names the project; linked work trees share it. Outside git, the project is the current folder."""

    def __init__(self, cwd: Path, state: Path) -> None:
        self.cwd, self.state = cwd, state
        try:
            places, self._head = _survey(cwd)
            root, common, index = map(Path, places)
        except GitError as error:
            if "must be run in a work tree" in error.detail:
                raise UserError(Message("git.no-work-tree", folder=cwd)) from None
            if "not a git repository" not in error.detail:
                raise
            root, common, index, self._head = cwd, None, None, None
        self.root, self.index = root, index
        self.key = digest(str((common or root).resolve()))
        self.folder = state / "projects" / self.key
        own = self.folder / "objects"
        (own / "pack").mkdir(parents=True, exist_ok=True)
        env = {"GIT_OBJECT_DIRECTORY": str(own)}
        if common:
            borrowed = str(common / "objects").replace("\\", "\\\\").replace('"', '\\"')
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{borrowed}"'
        else:
            env["GIT_DIR"] = self.own_git_dir()
        self.git = Git(root, env, (f"lfs.storage={self.folder / 'lfs'}",))
        self.is_partial = bool(common and any((common / "objects/pack").glob("*.promisor")))
        self.objects = Objects(self.git, Lacking(self.git) if self.is_partial else None)
        self._tree_ids = {self._head.commit: self._head.tree} if self._head else {}
        self._trees: dict[str, Tree] = {}
        self._diffs: dict[tuple[str, str], Diff] = {}

    @property
    def in_git(self) -> bool:
        return self.index is not None

    def require_git(self) -> None:
        if not self.in_git:
            raise UserError(Message("git.no-repository", folder=self.cwd))

    def tree(self, oid: str) -> Tree:
        new = Tree(self.git, self.objects, oid)
        if (tree := self._trees.setdefault(oid, new)) is new and self.objects.lacking:
            self.objects.lacking.watch(oid, lambda: tree.entries)
        return tree

    def diff(self, base: str, head: str) -> Diff:
        return self._diffs.setdefault((base, head), Diff(self.tree(base), self.tree(head)))

    @cached_property
    def empty_tree(self) -> str:
        return self.git.line("mktree")

    @cached_property
    def branch(self) -> str | None:
        if self._head:
            return self._head.ref.removeprefix("refs/heads/")
        ref = self.git.maybe("symbolic-ref", "-q", "HEAD") if self.in_git else None
        return ref and ref.removeprefix("refs/heads/")

    @cached_property
    def head(self) -> str | None:
        """The current commit; None before the first."""
        return self._head.commit if self._head else self.git.maybe("rev-parse", "-q", "--verify", "HEAD^{commit}")

    def commit(self, ref: str) -> str:
        found = self.git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if not found or found.startswith("^"):
            raise UserError(Message("git.unknown-commit", name=ref))
        return found

    def tree_of(self, commit: str | None) -> str:
        if not commit:
            return self.empty_tree
        if commit in self._tree_ids:
            return self._tree_ids[commit]
        tree = self.git.line("rev-parse", f"{commit}^{{tree}}")
        if len(commit) == len(tree) and re.fullmatch(_ID, commit):
            self._tree_ids[commit] = tree
        return tree

    def is_head(self, tree: str) -> bool:
        return tree == self.tree_of(self.head)

    def has(self, tree: str) -> bool:
        """Whether a tree from an earlier review can still be read: `git gc` may have taken what it borrowed."""
        return self.git.maybe("rev-list", "--objects", "--quiet", *self._as_it_is, tree) is not None

    def keep(self, base: str, head: str) -> None:
        """Copy what `head` adds to `base`, so that it outlives a `git gc` in the user's repository."""
        if base != head:
            wanted = self.git.run("rev-list", "--objects", "--no-object-names", *self._as_it_is, head, f"^{base}")
            self.git.run("pack-objects", "-q", "--non-empty", str(self.folder / "objects/pack/pack"), stdin=wanted)

    def not_fetched(self) -> list[Text]:
        """For a report: what a partial clone was asked for and lacked."""
        unread = sorted(self.objects.lacking.unread) if self.objects.lacking else []
        return [Message("git.unread-files", files=unread)] if unread else []

    @property
    def _as_it_is(self) -> list[str]:
        """Keeps `rev-list` from fetching each file that a partial clone lacks."""
        return ["--missing=allow-any"] * self.is_partial

    def relative(self, path: Path) -> str | None:
        """A path of the user's as the trees name it; None outside the project."""
        absolute = (self.cwd / path).parent.resolve() / path.name
        root = self.root.resolve()
        return absolute.relative_to(root).as_posix() if absolute.is_relative_to(root) else None

    def close(self) -> None:
        self.objects.close()

    def own_git_dir(self, name: str = "git") -> str:
        bare = self.folder / name
        if not (bare / "HEAD").exists():
            Git(self.folder).run("init", "-q", "--bare", "--template=", os.fspath(bare))
        return str(bare)


def _survey(cwd: Path) -> tuple[list[str], _Head | None]:
    """The repository's places and, where a branch with a commit is checked out, its head: all from one process."""
    said = Git(cwd).line("rev-parse", *_PLACES, *_HEAD)
    places, *head = re.split(rf"\n(?=(?:{_ID}|HEAD|refs/.+)$)", said, flags=re.MULTILINE)
    return places.split("\n"), _Head(*head) if len(head) == 3 and head[2].startswith("refs/heads/") else None
