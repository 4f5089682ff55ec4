"""The changes that a benchmark reviews, each as a repository that gives nothing away."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

_IDENTITY = {"NAME": "bench", "EMAIL": "bench@example.invalid", "DATE": "2000-01-01T00:00:00Z"}


@dataclass
class Subject:
    name: str
    source: Path
    base: str
    head: str
    python: Path | None = None
    purpose: str = "Update"
    fault: dict | None = None
    """Its `file` and `lines`. None for a change that is taken to be sound."""


def from_cases(data: Path, cases: Path, environments: Path | None, *, fixes: bool) -> list[Subject]:
    """The changes that brought each fault in or, with `fixes`, took it out. Cases that share a fix count once."""
    subjects = {}
    for case in map(json.loads, filter(str.strip, data.read_text(encoding="utf-8-sig").splitlines())):
        name = case["id"]
        # The link is named for the case, and where it leads is not.
        python = environments and (environments / name).resolve() / "bin" / "python"
        if fixes:
            release = case["package"], case["bad"], case["fixed"]
            subjects.setdefault(release, Subject(name, cases / name, "bad", "fixed", python))
        else:
            fault = {"file": case["file"], "lines": case["lines"]}
            subjects[name] = Subject(name, cases / name, "good", "bad", python, fault=fault)
    return list(subjects.values())


def from_commits(repo: Path, revisions: str, python: Path | None) -> list[Subject]:
    rows = _git(repo, "log", "--reverse", "--min-parents=1", "--max-parents=1", "--format=%H %s", revisions, "--")
    commits = (row.partition(" ") for row in rows.decode(errors="replace").split("\n") if row)
    return [Subject(oid[:10], repo, f"{oid}^", oid, python, subject or "Update") for oid, _, subject in commits]


def from_features(cases: Path, scratch: Path) -> list[Subject]:
    """Each folder holds a project in `base`, and in `broken` and `working` the files of two versions of one feature."""
    subjects = []
    for case in sorted(file.parent for file in cases.glob("*/case.json")):
        purpose = json.loads((case / "case.json").read_text(encoding="utf-8"))["purpose"]
        for twin in ("broken", "working"):
            repo, versions = scratch / f"{case.name}-{twin}", []
            _git(scratch, "init", "-q", repo)
            for layer in ("base", twin):
                shutil.copytree(case / layer, repo, dirs_exist_ok=True, copy_function=shutil.copy)
                _git(repo, "add", "-A")
                versions.append(_git(repo, "write-tree").decode().strip())
            subjects.append(Subject(repo.name, repo, *versions, purpose=purpose))
    return subjects


def trees(subject: Subject) -> bytes:
    return _git(subject.source, "rev-parse", f"{subject.base}^{{tree}}", f"{subject.head}^{{tree}}")


def lay_out(subject: Subject, project: Path) -> None:
    """Two commits that hold the two trees: no tag, no later history and no name of the case."""
    draft = project.with_name("draft")
    draft.mkdir(parents=True, exist_ok=True)
    _git(draft, "init", "-q", "-b", "main")
    both = trees(subject)
    _git(draft, "index-pack", "--stdin", stdin=_git(subject.source, "pack-objects", "--revs", "--stdout", stdin=both))
    old, new = both.decode().split()
    base = _git(draft, "commit-tree", "-m", "Begin", old).decode().strip()
    head = _git(draft, "commit-tree", "-m", subject.purpose, "-p", base, new).decode().strip()
    _git(draft, "update-ref", "refs/heads/main", base)
    _git(draft, "checkout", "-q", "-f", "-B", "work", head)
    draft.rename(project)


def _git(folder, *arguments, stdin=b""):
    people = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in _IDENTITY.items()}
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **people}
    done = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, env=environment)
    if done.returncode:
        raise SystemExit(f"git {arguments[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
