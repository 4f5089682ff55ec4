"""From what the user named to the two trees that are reviewed."""

from dataclasses import field
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from rebut.config.policy import POLICY_FILE, Policy, parse_policy
from rebut.core import paths, reasons
from rebut.core.change import Covered
from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.core.text import text_of
from rebut.git.base import NoMergeBaseError, Pin, UnknownBaseError, merge_base, shared_base, stacked_on
from rebut.git.command import Git
from rebut.git.freeze import freeze_index, freeze_work_tree, with_files
from rebut.git.repo import Repo
from rebut.messages import Message, Text

REPOSITORY = "repository"
WORK_TREE, INDEX = "work tree", "index"


class Document(NamedTuple):
    path: Path | None
    """None for standard input."""
    data: bytes

    @property
    def name(self) -> str:
        return str(self.label)

    @property
    def label(self) -> Text:
        return str(self.path) if self.path else Message("target.standard-input")


@dataclass
class Selector:
    base: str | None = None
    uncommitted: bool = False
    staged: bool = False
    range: str | None = None
    patch: Document | None = None
    code: list[Document] = field(default_factory=list)
    plan: Document | None = None
    content: Document | None = None


@dataclass
class Target:
    kind: str
    """`change`, or the option that named the files: `code`, `plan`, `content`."""
    label: Text
    base: str
    head: str
    shared: str
    """The tree that policy and line counts come from. It differs from `base` where only part of the work is named."""
    thread: str
    """The line of work whose rounds this continues."""
    scope: str = REPOSITORY
    """Targets with the same scope share their findings."""
    live: str | None = None
    """`WORK_TREE` or `INDEX`, if `head` was frozen from there."""
    purpose: str | None = None
    between: list[str] = field(default_factory=list)
    left_out: list[Covered] = field(default_factory=list)
    history: bool = False
    """It lies before `shared`, and is no part of the work since."""
    unknown_base: Text | None = None
    """Why `base` is only the last commit, and not where the work starts."""
    base_commit: str | None = None
    """The commit whose tree `base` is, where that is known."""
    tip: str | None = None
    """The full name of the ref at which a range ends, if it ends at one."""


def refuse_empty(options: dict[str, object]) -> None:
    """An empty value often comes from a shell variable that is not set, and must not pass for the default."""
    if empty := [name for name, value in options.items() if value == ""]:
        raise UserError(Message("target.empty-option", name=empty[0]))


def select(repo: Repo, selector: Selector, pin: Pin) -> Target:
    refuse_empty(vars(selector))
    given: list[Text] = [f"--{name}" for name, value in vars(selector).items() if value]
    if len(given) > 1 and given != ["--base", "--patch"]:
        options = reduce(lambda one, other: Message("target.both", one=one, other=other), given)
        raise UserError(Message("target.several-options", options=options))
    if selector.code:
        return _files(repo, pin, "code", selector.code)
    if document := selector.plan or selector.content:
        text_of(document.data, document.name)
        return _files(repo, pin, "plan" if selector.plan else "content", [document])
    if selector.patch:
        from rebut.git.patch import patch_trees

        base, head = patch_trees(repo, selector.patch.label, selector.patch.data, selector.base)
        name, label = selector.patch.name, Message("target.patch", name=selector.patch.label)
        return Target("change", label, base, head, policy_tree(repo, pin), f"patch:{name!a}")
    repo.require_git()
    if selector.range:
        return _range(repo, pin, selector.range)
    if selector.uncommitted or selector.staged:
        live = INDEX if selector.staged else WORK_TREE
        head, left_out = freeze_index(repo) if selector.staged else freeze_work_tree(repo)
        label = Message("target.staged") if selector.staged else Message("target.uncommitted")
        base, shared = repo.tree_of(repo.head), policy_tree(repo, pin)
        purpose = _branch_purpose(repo)
        target = Target("change", label, base, head, shared, thread_of(repo), REPOSITORY, live, purpose, [], left_out)
        target.base_commit = repo.head
        return target
    return _all_work(repo, pin, selector.base)


def _all_work(repo: Repo, pin: Pin, named: str | None) -> Target:
    (head, left_out), unknown = freeze_work_tree(repo), None
    try:
        start = shared_base(repo, pin, named, idle=lambda: repo.is_head(head))
    except UnknownBaseError as error:
        start, unknown = repo.head, error.text
    shared = repo.tree_of(start)
    label = Message("target.all-work-since", commit=start[:8]) if start else Message("target.all-work")
    if unknown:
        label = Message("target.uncommitted")
    elif not named and (parent := stacked_on(repo, start, head)):
        start, label = parent.commit, Message("target.on-top-of", branch=parent.name)
    base = repo.tree_of(start)
    between, subjects = commits_between(repo.git, start, repo.head)
    purpose = subjects or _branch_purpose(repo)
    target = Target("change", label, base, head, shared, thread_of(repo), REPOSITORY, WORK_TREE, purpose, between)
    target.left_out, target.unknown_base, target.base_commit = left_out, unknown, start
    return target


def read_policy(repo: Repo, tree: str) -> Policy:
    # Asked of git by name: listing a large tree for one file would slow the gate.
    row = repo.git.line("ls-tree", "--full-tree", tree, POLICY_FILE).split()
    try:
        data = repo.objects.read(row[2]) if row and row[1] == "blob" else b""
    except UserError:
        if not repo.is_partial:
            raise
        # This way, the error names the file and why it was not fetched.
        data = repo.tree(tree).raw(POLICY_FILE) or b""
    return parse_policy(data)


def thread_of(repo: Repo) -> str:
    return branch_thread(repo.branch) if repo.branch else f"detached:{str(repo.root)!a}"


def branch_thread(name: str) -> str:
    return f"branch:{name!a}"


def _range(repo: Repo, pin: Pin, spec: str) -> Target:
    first, dots, last = spec.replace("...", "..").partition("..")
    if not dots or not first:
        raise UserError(Message("target.bad-range", range=spec))
    start, end = repo.commit(first), repo.commit(last or "HEAD")
    start = merge_base(repo, start, end, first)
    base = repo.tree_of(start)
    between, subjects = commits_between(repo.git, start, end)
    thread = thread_of(repo) if end == repo.head and repo.branch else f"range:{start}"
    try:
        fork = shared_base(repo, pin, rev=end)
    except NoMergeBaseError:
        fork = start
    # What the default branch has taken in already is read under today's policy.
    shared = policy_tree(repo, pin) if fork == end else repo.tree_of(fork)
    head = repo.tree_of(end)
    target = Target("change", spec, base, head, shared, thread, purpose=subjects, between=between, history=fork == end)
    target.base_commit = start
    target.tip = repo.git.line("rev-parse", "--verify", "--symbolic-full-name", last or "HEAD") or None
    return target


def _files(repo: Repo, pin: Pin, kind: str, documents: list[Document]) -> Target:
    """The files count as added. Code and plans lie among the repository's other files, which reviewers may read."""
    files: dict[str, bytes] = {}
    left_out = []
    for document in documents:
        name = _name_in_tree(repo, kind, document)
        if files.get(name, document.data) != document.data:
            raise UserError(Message("target.same-name", name=name))
        if paths.is_secret(name):
            left_out.append(Covered(name, "skipped", reasons.SECRET_FILE))
        elif (repo.root / name).is_symlink() and document.path and repo.relative(document.path):
            left_out.append(Covered(name, "skipped", reasons.NOT_FOLLOWED))
        elif document.data.strip():
            files[name] = document.data
    around = freeze_work_tree(repo).tree if repo.in_git and kind != "content" else repo.empty_tree
    shared = policy_tree(repo, pin)
    if patterns := read_policy(repo, shared).exclude:
        # Naming a file overrides the exclusions for that file alone.
        around = with_files(repo, around, dict.fromkeys(filter(paths.matcher(patterns), repo.tree(around).entries)))
    base, head = with_files(repo, around, dict.fromkeys(files)), with_files(repo, around, files)
    scope = f"{kind}:{sorted(files)!a}"
    label = Message("target.files", files=sorted(files) or [document.label for document in documents])
    return Target(kind, label, base, head, shared, scope, scope, left_out=left_out)


def _name_in_tree(repo: Repo, kind: str, document: Document) -> str:
    if document.path is None:
        return "stdin" if kind == "code" else "stdin.md"
    inside = repo.relative(document.path)
    return inside if inside and ".git" not in inside.split("/") else document.path.name


def policy_tree(repo: Repo, pin: Pin) -> str:
    try:
        return repo.tree_of(shared_base(repo, pin) if repo.in_git else None)
    except NoMergeBaseError:
        return repo.tree_of(repo.head)


def commits_between(git: Git, start: str | None, end: str | None) -> tuple[list[str], str | None]:
    """The trees of the commits on the way, and their subjects."""
    if not end or start == end:
        return [], None
    span = f"{start}..{end}" if start else end
    rows = git.line("rev-list", "--first-parent", "-1000", "--no-commit-header", "--format=%T %s", span)
    commits = [row.partition(" ") for row in rows.split("\n") if row]
    subjects = dict.fromkeys(subject for _, _, subject in reversed(commits[:30]))
    return [tree for tree, _, _ in commits], "\n".join(subjects) or None


def purpose_from(branch: str) -> str:
    return f"The branch is named {branch}."


def _branch_purpose(repo: Repo) -> str | None:
    plain = repo.branch in (None, "main", "master", "trunk", "develop", "dev")
    return None if plain else purpose_from(repo.branch or "")
