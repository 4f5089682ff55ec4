"""Fetch the files that a partial clone lacks. git would do that too, but with one request for each."""

import posixpath
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from rebut.core.change import Entry
from rebut.core.errors import UserError
from rebut.git.command import Git, GitError
from rebut.messages import Message, Text

_FETCH = "fetch -q --no-tags --no-write-fetch-head --no-auto-maintenance --no-recurse-submodules --filter=blob:none"


class NotFetchedError(GitError):
    def __init__(self, paths: list[str], said: Text) -> None:
        self.detail = str(said)
        UserError.__init__(self, Message("git.files-not-fetched", files=paths, said=said))


class Lacking:
    """They go into rebut's own object folder, and only when a file of their kind is read."""

    def __init__(self, git: Git) -> None:
        self._git, self._lock = git, threading.Lock()
        self._unsearched: dict[str, Callable[[], Mapping[str, Entry]]] = {}
        self._paths: dict[str, str] = {}
        self._failure: Text | None = None
        self.unread: set[str] = set()
        """The paths that were asked for and could not be fetched."""

    def watch(self, tree: str, entries: Callable[[], Mapping[str, Entry]]) -> None:
        self._unsearched[tree] = entries

    def require(self, blobs: Iterable[str]) -> None:
        with self._lock:
            while self._unsearched:
                # `git gc` may have taken the tree of an earlier review.
                with suppress(GitError):
                    self._search(*self._unsearched.popitem())
            if not (paths := sorted({self._paths[oid] for oid in blobs if oid in self._paths})):
                return
            # Whoever reads one file of a language reads more.
            suffixes = set(map(_suffix, paths))
            wanted = [oid for oid, path in self._paths.items() if _suffix(path) in suffixes]
            self._failure = self._failure or self._fetch(wanted)
            if self._failure:
                self.unread.update(paths)
                raise NotFetchedError(paths, self._failure)
            for oid in wanted:
                del self._paths[oid]

    def _search(self, tree: str, entries: Callable[[], Mapping[str, Entry]]) -> None:
        # A treeless clone gets the tree here, which the listing below would only call missing.
        files = entries()
        rows = self._git.line("rev-list", "--objects", "--quiet", "--missing=print", tree).split()
        missing = {row.removeprefix("?") for row in rows}
        self._paths |= {entry.oid: path for path, entry in files.items() if entry.oid in missing}

    def _fetch(self, blobs: list[str]) -> Text | None:
        """Why it failed, if it did."""
        said: Text = Message("git.no-promisor")
        git = self._git.with_settings("fetch.negotiationAlgorithm=noop")
        for remote in self._remotes:
            try:
                git.run(*_FETCH.split(), "--stdin", "--", remote, stdin="".join(f"{oid}\n" for oid in blobs).encode())
            except GitError as error:
                said = error.detail
            else:
                return None
        return said

    @cached_property
    def _remotes(self) -> list[str]:
        rows = self._git.maybe("config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
        named = [row[len("remote.") : -len(".promisor true")] for row in rows.split("\n") if row.endswith(" true")]
        return named or list(filter(None, [self._git.maybe("config", "extensions.partialClone")]))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]
