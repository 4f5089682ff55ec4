"""Turn a log or a set of files into items."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rebut.batch.causes import Places, items_of
from rebut.batch.logs import failures_in
from rebut.batch.oracle import FILE, Oracle
from rebut.batch.records import Item, PassedOver, Spec
from rebut.config.policy import Policy
from rebut.core import paths
from rebut.core.errors import UserError
from rebut.core.text import text_of
from rebut.git.freeze import freeze_work_tree
from rebut.git.target import Document, policy_tree, read_policy
from rebut.messages import Message, Text
from rebut.project.changes import load_change
from rebut.project.workspace import Workspace, unread
from rebut.sandbox.options import RunOptions, runner_for
from rebut.sandbox.runner import Runner

_RISKY_NAMES = ("auth", "login", "session", "secur", "crypt", "token", "permission", "pay", "billing", "migrat")
_RISKY_CODE = ("subprocess", "eval(", "exec(", "execute(", "pickle", "password", "innerHTML", "unsafe", "rmtree")


@dataclass
class Source:
    spec: Spec
    items: list[Item]


def own_policy(ws: Workspace) -> Policy:
    return read_policy(ws.repo, policy_tree(ws.repo, ws.reviews.pin))


def tree_for(ws: Workspace, *, shared: bool) -> str:
    """Other machines can have only what is committed."""
    if not ws.repo.in_git:
        raise UserError(Message("batch.not-in-git", folder=ws.repo.cwd))
    return ws.repo.tree_of(ws.repo.head) if shared else freeze_work_tree(ws.repo).tree


def sandbox_for(ws: Workspace, run: RunOptions) -> Runner:
    runner = runner_for(ws, own_policy(ws), replace(run, no_sandbox=False))
    if runner.unavailable:
        raise UserError(Message("batch.needs-sandbox", obstacle=runner.unavailable))
    return runner


def oracle_for(ws: Workspace, run: RunOptions, tree: str, command: str) -> Oracle:
    return Oracle(sandbox_for(ws, run), command, ws.view(tree, own_policy(ws)).shows)


def from_failures(ws: Workspace, tree: str, log: Document | None, command: str, run: RunOptions) -> Source:
    if FILE in command:
        raise UserError(Message("batch.file-in-oracle", placeholder=FILE))
    view = ws.view(tree, own_policy(ws))
    left_out: list[Text] = []
    if log:
        found = failures_in(ws.mask(text_of(log.data, log.label)), log.label)
        places = Places(view.tree.entries, view.shows, _here(ws))
        failures = places.placed(found)
        left_out += [Message("batch.ambiguous-file", path=path) for path in places.ambiguous(found)]
    elif command:
        reading = oracle_for(ws, run, tree, command).read(tree)
        if not (failures := reading.failures):
            raise UserError(Message("batch.nothing-to-mend") if reading.passed else reading.no_failure_named)
    else:
        raise UserError(Message("batch.no-source"))
    if not failures:
        assert log
        raise UserError(Message("batch.no-failure-in-log", log=log.label))
    hidden = {failure.frames[0][0] for failure in failures if not failure.name and not view.shows(failure.frames[0][0])}
    failures = [failure for failure in failures if failure.name or failure.frames[0][0] not in hidden]
    # Again, as XML's escapes may have hidden a secret.
    failures = [replace(f, name=ws.mask(f.name), message=ws.mask(f.message), text=ws.mask(f.text)) for f in failures]
    if not (items := items_of(failures, view)):
        raise UserError(Message("batch.all-failures-hidden"))
    label = Message("batch.label-failures", failures=len(failures), causes=len(items))
    left_out += [Message("batch.hidden-file", path=path) for path in sorted(hidden)]
    return Source(Spec("failures", label, tree, oracle=command, unread=left_out), items)


def spec_for_files(
    ws: Workspace, tree: str, migrate: str | None, oracle: str, focus: str, role: str | None, *, verify: bool
) -> Spec:
    """An audit, or with `migrate` a migration."""
    if migrate is None and oracle:
        raise UserError(Message("batch-output.audit-options"))
    if migrate is not None and (not migrate.strip() or focus or role or not verify):
        raise UserError(Message("batch-output.migration-options"))
    spec = Spec("migration" if migrate else "audit", "", tree, migrate or focus, oracle, verify=verify)
    if (reader := ws.roster[role or spec.role]).access == "edit":
        raise UserError(Message("batch-output.auditor-edits", role=reader.id))
    return replace(spec, role=reader.id)


def from_files(ws: Workspace, spec: Spec, patterns: Sequence[str], containing: str | None) -> Source:
    """With no pattern, every source file."""
    repo, tree = ws.repo, ws.repo.tree(spec.tree)
    here = _here(ws)
    matches = paths.matcher([_from_root(pattern, here) for pattern in patterns]) if patterns else paths.language
    holding = set(tree.files_with([containing])) if containing else tree.entries
    _, coverage = load_change(ws, own_policy(ws), spec.tree, repo.empty_tree, spec.tree)
    coverage = [entry for entry in coverage if matches(entry.path) and entry.path in holding]
    sizes = {e.path: repo.objects.size(tree.entries[e.path].oid) for e in coverage if e.status == "reviewed"}
    if not (files := [path for path, size in sizes.items() if size]):
        raise UserError(Message("batch.no-file-matches"))
    spec.unread = [Message("batch.unread-file", path=entry.path, reason=entry.reason) for entry in unread(coverage)]
    skipped = Counter(entry.reason or "" for entry in coverage if entry.status == "skipped")
    spec.passed_over = [PassedOver(reason, number) for reason, number in skipped.items()]
    spec.label = Message("batch.label-audit" if spec.kind == "audit" else "batch.label-migration", n=len(files))
    changes = Counter(repo.git.fields("log", "-500", "--format=", "--name-only", "-z") if repo.head else [])
    risky = set(tree.files_with(_RISKY_CODE))

    def risk(path: str) -> int:
        points = 10 * math.log2(1 + changes[path]) + 3 * math.log2(1 + sizes[path] / 1_000)
        points += 30 * any(word in path.lower() for word in _RISKY_NAMES) + 20 * (path in risky)
        return round(points / (4 if paths.is_test(path) or paths.is_docs(path) else 1))

    return Source(spec, [Item(path, [path], risk=risk(path)) for path in files])


def _here(ws: Workspace) -> str:
    return ws.repo.cwd.resolve().relative_to(ws.repo.root.resolve()).as_posix()


def _from_root(pattern: str, here: str) -> str:
    """Only a bare name matches at any depth."""
    sign, pattern = "!" * pattern.startswith("!"), pattern.removeprefix("!")
    name, folder = pattern.rstrip("/"), re.sub(r"[][*?\\]", r"\\\g<0>", here)
    is_bare = "/" not in name and name not in ("", ".", "..")
    path = posixpath.normpath(f"{folder}/{'**/' * is_bare}{name}")
    return sign + ("*" if path == "." else f"/{path}{'/' * pattern.endswith('/')}")
