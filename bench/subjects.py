"""The changes that a benchmark reviews, each as a repository that gives nothing away."""

import json
import os
import random
import shutil
import subprocess
from dataclasses import dataclass, field, replace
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
    """Its `file` and `lines`, and perhaps the `defect` in words. None for a change that is taken to be sound."""
    comments: list[dict] = field(default_factory=list)
    """For `--import`. Each also says whether it is `right`, which rebut is not told."""
    rule: dict | None = None
    """The `file` and `text` of the project's rule that the change breaks."""


def from_cases(data: Path, cases: Path, environments: Path | None, *, fixes: bool) -> list[Subject]:
    """The changes that brought each fault in or, with `fixes`, took it out. Cases that share a fix count once."""
    subjects = {}
    for case in _rows(data):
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
            subjects.append(_from_layers(f"{case.name}-{twin}", case / "base", case / twin, purpose, scratch))
    return subjects


def from_rules(projects: Path, scratch: Path) -> list[Subject]:
    """Each project has one `base`, and each of its cases a change in two versions: `breaking` a rule, and `keeping` it.

    The cases were written and labelled by a model.
    """
    subjects = []
    for file in sorted(projects.glob("*/*/case.json")):
        label, case, project = json.loads(file.read_text(encoding="utf-8")), file.parent, file.parent.parent
        for twin, rule in (("breaking", label["rule"]), ("keeping", None)):
            name = f"{project.name}-{case.name}-{twin}"
            subject = _from_layers(name, project / "base", case / twin, label["purpose"], scratch)
            subjects.append(replace(subject, rule=rule))
    return subjects


def _from_layers(name: str, base: Path, change: Path, purpose: str, scratch: Path) -> Subject:
    repo, versions = scratch / name, []
    _git(scratch, "init", "-q", repo)
    for layer in (base, change):
        shutil.copytree(layer, repo, dirs_exist_ok=True, copy_function=_copy)
        _git(repo, "add", "-A")
        versions.append(_git(repo, "write-tree").decode().strip())
    return Subject(name, repo, *versions, purpose=purpose)


def _copy(source: str, target: str) -> None:
    """Rule files are stored with `.txt` added, so that agents at work on rebut do not take them for their own."""
    shutil.copy(source, target.removesuffix(".txt") if target.endswith((".md.txt", ".mdc.txt")) else target)


def from_history(data: Path, clones: Path, scratch: Path, only: list[str]) -> list[Subject]:
    """Public commits. Each is reviewed with its subject as the purpose."""
    subjects = []
    for case in _rows(data):
        if not any(part in case["id"] for part in only):
            continue
        fault = {key: case[key] for key in ("file", "lines", "defect")} if "defect" in case else None
        subject = _from_clone(case["id"], clones / case["repo"], case["base"], case["head"], scratch)
        subjects.append(replace(subject, fault=fault))
    return subjects


def from_comments(dataset: Path, clones: Path, scratch: Path, each: int = 50) -> list[Subject]:
    """AACR-Bench's comments on defects: as many right as wrong, from the pull requests that have a wrong one."""
    pulls, pools = {}, {}
    for right, name in ((False, "negative_samples.json"), (True, "positive_samples.json")):
        pools[right] = []
        for pull in json.loads((dataset / name).read_text(encoding="utf-8")):
            url, ends = pull["githubPrUrl"], (pull["source_commit"], pull["target_commit"])
            clone = clones.joinpath(*url.split("/")[3:5])
            comments = [comment for comment in pull["comments"] if comment["category"] == "Code Defect"]
            if comments and (url in pulls if right else _holds(clone, ends)):
                pulls[url] = clone, ends
                pools[right] += [(url, comment | {"right": right}) for comment in comments]
    chance = random.Random(0)
    each = min(each, *map(len, pools.values()))
    chosen = [row for pool in pools.values() for row in chance.sample(pool, each)]
    chance.shuffle(chosen)
    subjects = []
    for url, (clone, (source, target)) in pulls.items():
        comments = [
            {"source": f"c{number}", "text": c["note"], "file": c["path"], "line": c["from_line"], "right": c["right"]}
            for number, (where, c) in enumerate(chosen)
            if where == url
        ]
        if comments:
            base = _git(clone, "merge-base", source, target).decode().strip()
            subject = _from_clone("-".join(url.split("/")[4::2]), clone, base, target, scratch)
            subjects.append(replace(subject, comments=comments))
    return subjects


def _rows(data: Path) -> list[dict]:
    return [json.loads(line) for line in data.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def _holds(clone: Path, commits: tuple[str, ...]) -> bool:
    return clone.exists() and b"missing" not in _git(
        clone, "cat-file", "--batch-check", stdin="\n".join(commits).encode()
    )


def _from_clone(name: str, clone: Path, base: str, head: str, scratch: Path) -> Subject:
    """Files whose content the clone lacks, such as large media, are left out of both trees."""
    repo, versions = scratch / name, []
    _git(scratch, "init", "-q", repo)
    objects = _git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (repo / ".git/objects/info/alternates").write_bytes(objects)
    for commit in (base, head):
        entries = _git(repo, "ls-tree", "-r", "-z", commit).split(b"\0")[:-1]
        found = _git(repo, "cat-file", "--batch-check", stdin=b"\n".join(entry.split()[2] for entry in entries))
        kept = [entry for entry, row in zip(entries, found.splitlines(), strict=True) if b"missing" not in row]
        _git(repo, "read-tree", "--empty")
        _git(repo, "update-index", "-z", "--index-info", stdin=b"".join(entry + b"\0" for entry in kept))
        versions.append(_git(repo, "write-tree").decode().strip())
    purpose = _git(repo, "log", "-1", "--format=%s", head).decode(errors="replace").strip()
    return Subject(name, repo, *versions, purpose=purpose or "Update")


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
