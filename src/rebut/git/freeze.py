"""Turn the work tree, the index or loose files into a git tree, through a temporary index."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Thread
from typing import NamedTuple

from rebut.core.change import Covered
from rebut.core.errors import UserError
from rebut.git.command import Git, GitError, nul_joined
from rebut.git.repo import Repo
from rebut.git.unfrozen import ignored_folder, list_files, unseen_edits, untracked, withheld
from rebut.messages import Message


class Frozen(NamedTuple):
    tree: str
    left_out: list[Covered]
    """What is in the work tree and not in the frozen tree."""


def freeze_work_tree(repo: Repo) -> Frozen:
    with scratch_index(repo) as git:
        git.run("add", "--update", "--sparse")
        listing = list_files(git)
        taken, left_out = [], []
        own = repo.relative(repo.state)
        for path in untracked(listing):
            if own and path.startswith(f"{own}/"):
                continue
            if reason := withheld(repo, path):
                left_out.append(reason)
            else:
                taken.append(path)
        if taken:
            git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(taken))
        return Frozen(
            git.line("write-tree"), left_out + unseen_edits(repo, git, listing) + ignored_folder(repo, listing)
        )


def freeze_meanwhile(repo: Repo) -> Callable[[], Frozen]:
    """Begin to freeze the work tree. The function waits for the result."""
    outcome: list[Frozen | Exception] = []

    def work() -> None:
        try:
            outcome.append(freeze_work_tree(repo))
        except Exception as error:
            outcome.append(error)

    def result() -> Frozen:
        thread.join()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    # Not `concurrent.futures`, which takes as long to load as this saves.
    thread = Thread(target=work)
    thread.start()
    return result


def freeze_index(repo: Repo) -> Frozen:
    with scratch_index(repo) as git:
        if git.run("ls-files", "--unmerged"):
            raise UserError(Message("git.conflicts"))
        return Frozen(git.line("write-tree"), [])


def with_files(repo: Repo, tree: str, files: Mapping[str, bytes | None]) -> str:
    """`tree` with these files written, or removed where the content is None."""
    entries, rows = repo.tree(tree).entries, []
    for path, data in files.items():
        if data is None:
            rows.append(f"0 {'0' * len(tree)}\t{path}")
            continue
        mode = entry.mode if (entry := entries.get(path)) and entry.is_file else "100644"
        rows.append(f"{mode} {repo.git.line('hash-object', '-w', '--no-filters', '--stdin', stdin=data)}\t{path}")
    with scratch_index(repo, tree) as git:
        git.run("update-index", "-z", "--index-info", stdin=nul_joined(rows))
        # A partial clone would fetch every file to see that it exists.
        return git.line("write-tree", "--missing-ok")


@contextmanager
def scratch_index(repo: Repo, tree: str | None = None) -> Iterator[Git]:
    """git with an index of its own, which holds `tree` or else a copy of the user's."""
    index = repo.folder / f"index-{os.urandom(8).hex()}"
    git = repo.git.with_env(GIT_INDEX_FILE=str(index))
    try:
        if tree:
            git.run("read-tree", "--no-sparse-checkout", tree)
        elif repo.index and repo.index.exists():
            # git tells an edit of the same size in the same second by the index's own mtime, which copy2 keeps.
            shutil.copy2(repo.index, index)
        yield git
    except GitError as error:
        if not tree and any(sign in error.detail for sign in ("index file smaller", "bad signature")):
            raise UserError(Message("git.index-damaged", path=repo.index)) from None
        raise
    finally:
        index.unlink(missing_ok=True)
