"""The base's `log` and `blame`. Later commits would show the author's reasoning, and are never looked at."""

import re
from collections.abc import Iterator
from functools import cached_property

from rebut.git.command import GitError
from rebut.git.repo import Repo
from rebut.git.view import View
from rebut.llm.tools import Tool, ToolError, clean_path, paged

_MOST_COMMITS = 300
_MESSAGE_CHARS = 1_500
_LOG_PAGE_CHARS = 6_000
_MOST_LINES = 200
_NO_COMMIT = "(no history: the base is the tree of no commit in this repository)"
_LOG = "log -z --no-merges --no-notes --no-renames --no-follow --root --name-only --format=%x00%H%x20%as%x20%B"
_BLAME = "blame --line-porcelain --no-textconv --no-ignore-revs-file"


def history_tools(repo: Repo, base: View, commit: str | None) -> list[Tool]:
    """`commit` is the base's, where that is known."""
    history, lines = _History(repo, base, commit), {"line": "integer", "end": "integer"}
    return [
        Tool(
            "log", "Commit messages up to the base, for a path.", {}, {"path": "string", "page": "integer"}, history.log
        ),
        Tool("blame", "The commit behind each line of a base file.", {"path": "string"}, lines, history.blame),
    ]


class _History:
    def __init__(self, repo: Repo, base: View, commit: str | None) -> None:
        # A partial clone would fetch what it lacks from its remote.
        self._git = repo.git.with_env(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="", GIT_LITERAL_PATHSPECS="1")
        self._base, self._known = base, commit

    def log(self, path: str = "", page: int = 1) -> str:
        if not self._commit:
            return _NO_COMMIT
        said = self._ask(*_LOG.split(), f"-n{_MOST_COMMITS}", self._commit, "--", clean_path(path) or ".")
        commits = list(_commits(said))
        rows = [self._row(message) for message, files in commits if any(map(self._base.shows, files))]
        more = ["(older commits are left out; narrow the path)\n"] * (len(commits) == _MOST_COMMITS)
        return paged([*(rows or ["(no commit)\n"]), *more, *self._cut], page, _LOG_PAGE_CHARS)

    def blame(self, path: str, line: int = 1, end: int = 0) -> str:
        if (lines := self._base.lines(clean_path(path))) is None:
            raise ToolError(f"{path} is no readable file in base: it is missing, secret, excluded, binary or a link")
        if not self._commit:
            return _NO_COMMIT
        wanted = min(end or len(lines), len(lines))
        if not 1 <= line <= (last := min(wanted, line + _MOST_LINES - 1)):
            raise ToolError(f"the file has {len(lines)} lines, and end may not lie before line")
        said = self._ask(*_BLAME.split(), f"-L{line},{last}", self._commit, "--", clean_path(path))
        # The text comes from the masked file: a secret may span more lines than were asked for.
        rows, before = [], ""
        for commit, number, subject in re.findall(r"(?m)^([0-9a-f]{40,}) \d+ (\d+).*\n(?:.*\n)*?summary (.*)", said):
            rows += [f"{commit[:10]} {self._base.mask(subject)[:200]}\n"] * (commit != before)
            rows.append(f"  {number}: {lines[int(number) - 1][:200]}\n")
            before = commit
        return "".join([*rows, *self._cut, f"(go on with line={last + 1})" * (last < wanted)])

    @cached_property
    def _commit(self) -> str | None:
        """Else the oldest with the base's tree: a later one, such as a revert, has later work behind it."""
        if self._known:
            return self._known
        for tips in (["HEAD"], ["--branches", "--remotes", "--tags"]):
            listed = self._git.maybe("rev-list", "--topo-order", "--no-commit-header", "--format=%H %T", *tips, "--")
            if found := re.findall(rf"(?m)^(\w+) {self._base.tree.id}$", listed or ""):
                return str(found[-1])
        return None

    @cached_property
    def _cut(self) -> list[str]:
        is_shallow = self._git.maybe("rev-parse", "--is-shallow-repository") == "true"
        return ["(the clone is shallow, so its oldest commit may stand for all before it)\n"] * is_shallow

    def _row(self, message: str) -> str:
        commit, _, text = message.partition(" ")
        text = self._base.mask(text).strip()
        text = text if len(text) <= _MESSAGE_CHARS else f"{text[:_MESSAGE_CHARS]}(the message goes on)"
        return "\n    ".join(filter(None, f"{commit[:10]} {text}".split("\n"))) + "\n"

    def _ask(self, *words: str) -> str:
        try:
            return self._git.run(*words).decode(errors="replace")
        except (GitError, ValueError):
            raise ToolError("that is not a valid path, or this clone lacks the history") from None


def _commits(log: str) -> Iterator[tuple[str, list[str]]]:
    """Each message with the files of its commit. No message or name is empty, or holds a NUL."""
    for entry in filter(None, log.split("\0\0")):
        message, _, names = entry.strip("\0").partition("\0")
        yield message, [name for name in names.removeprefix("\n").split("\0") if name]
