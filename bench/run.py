"""Review benchmark changes through rebut's command line, and score the reports.

    python bench/run.py faults  CASES.jsonl CASES_DIR RUN_DIR [--envs DIR]    [-- ARGUMENTS OF rebut review]
    python bench/run.py fixes   CASES.jsonl CASES_DIR RUN_DIR [--envs DIR]    [-- ...]
    python bench/run.py commits REPOSITORY  REVISIONS RUN_DIR [--python PATH] [-- ...]
    python bench/run.py features bench/features       RUN_DIR                 [-- ...]
    python bench/run.py rules   bench/rules           RUN_DIR                 [-- ...]
    python bench/run.py history COMMITS.jsonl CLONES  RUN_DIR [--install PROGRAM] [-- ...]
    python bench/run.py comments AACR_DATASET CLONES  RUN_DIR                 [-- ...]

A line of CASES.jsonl has `id`, `package`, the versions `bad` and `fixed`, and the fault's `file` and `lines`.
CASES_DIR/ID is a git repository with the tags good, bad and fixed. `fixes` and `commits` measure noise.

A line of COMMITS.jsonl has `id`, `repo`, `base` and `head`, and for a faulty commit `defect`, `file` and `lines`.
CLONES/OWNER/NAME is a clone of each repository. PROGRAM runs once in each project, with the id as its argument.

RUN_DIR holds rebut's home and every report. The same command, run again, goes on where it stopped. With
`--reviewer host` it lists the requests that wait; save each reply under the name given and run it again.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import score
from subjects import from_cases, from_comments, from_commits, from_features, from_history, from_rules, lay_out, trees

EXIT_CODES = {"pass": 0, "block": 1, "inconclusive": 3, "waiting": 4}


class Bench:
    def __init__(self, folder, arguments, timeout, install=None):
        self.folder, self.arguments, self.timeout, self.install = folder.resolve(), arguments, timeout, install
        self.waiting = {}
        for name in ("home", "results", "replies"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)

    def result_of(self, subject):
        stored = self.folder / "results" / f"{_neutral(subject.name, subject.head)}.json"
        project = self.project_of(subject)
        before = json.loads(stored.read_text(encoding="utf-8")) if stored.exists() else None
        if before and before["arguments"] != self.arguments:
            raise SystemExit(f"{self.folder} was run with {before['arguments']}; give the same, or another folder.")
        if before and before["outcome"] != "waiting":
            return before
        if not project.exists():
            lay_out(subject, project)
            if self.install:
                subprocess.run([self.install, subject.name], cwd=project, check=True)
        if any((self.folder / "replies").iterdir()):
            self.hand_in(project)
        result = {"name": subject.name, "fault": subject.fault, "comments": subject.comments, "rule": subject.rule}
        result["arguments"] = self.arguments
        started = time.monotonic()
        result |= self._review(subject, project)
        result["seconds"] = time.monotonic() - started + (before["seconds"] if before else 0)
        stored.with_suffix(".draft").write_text(json.dumps(result, indent=1), encoding="utf-8")
        stored.with_suffix(".draft").replace(stored)
        if result["outcome"] == "waiting":
            self.note_waiting(project)
        return result

    def project_of(self, subject):
        """Cases that lie in the same change share its review."""
        return self.folder / "work" / _neutral(trees(subject), subject.python) / "project"

    def note_waiting(self, project):
        self.waiting |= {request["id"]: request for request in self._pending(project)}

    def print_waiting(self):
        for request in self.waiting.values():
            print(f"\nWaiting ({request['stage']}): {request['path']}\n  reply in {request['reply']}")

    def _review(self, subject, project):
        more = ["--python", subject.python] if subject.python and "--run" in self.arguments else []
        if subject.comments:
            more += ["--import", project.with_name("comments.json")]
            unlabelled = [{key: c[key] for key in c if key != "right"} | {"severity": "P2"} for c in subject.comments]
            more[-1].write_text(json.dumps(unlabelled), encoding="utf-8")
        try:
            done = self.rebut(project, "review", "--base", "main", "--format", "json", *more, *self.arguments)
            report = json.loads(done.stdout)
        except subprocess.TimeoutExpired:
            return {"outcome": "time-out", "report": None}
        except json.JSONDecodeError:
            if done.returncode == 2:
                raise SystemExit(done.stderr.strip()) from None
            report = {}
        if EXIT_CODES.get(report.get("verdict")) != done.returncode:
            return {"outcome": "crash", "report": None, "error": done.stderr[-4000:]}
        return {"outcome": report["verdict"], "report": report}

    def _pending(self, project):
        requests = json.loads(self.rebut(project, "pending", "--format", "json").stdout)
        return [request | {"reply": self.folder / "replies" / f"{request['id']}.json"} for request in requests]

    def hand_in(self, project):
        for request in self._pending(project):
            if request["reply"].exists():
                done = self.rebut(project, "answer", request["id"], request["reply"])
                if done.returncode:
                    print(f"{request['reply']}: {done.stderr.strip()}", file=sys.stderr)

    def rebut(self, project, *arguments):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "timeout": self.timeout}
        environment = os.environ | {"REBUT_HOME": str(self.folder / "home")}
        return subprocess.run(
            [sys.executable, "-P", "-m", "rebut", *arguments], cwd=project, env=environment, **options
        )


def _neutral(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def parse(argv):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    for name in ("faults", "fixes", "commits", "features", "rules", "history", "comments"):
        mode = modes.add_parser(name)
        if name == "commits":
            mode.add_argument("repository", type=Path)
            mode.add_argument("revisions", help="as for git log, such as HEAD~20..HEAD")
            mode.add_argument("--python", type=lambda path: Path(path).absolute(), help="runs the project's tests")
        elif name in ("features", "rules"):
            mode.add_argument("cases", type=Path)
        elif name in ("history", "comments"):
            mode.add_argument("data", type=Path)
            mode.add_argument("clones", type=Path)
        else:
            mode.add_argument("data", type=Path)
            mode.add_argument("cases", type=Path)
            mode.add_argument("--envs", type=Path, help="what bench/environments.py built")
        mode.add_argument("folder", type=Path)
        mode.add_argument("--only", action="append", default=[], help="a part of an id; may be repeated")
        mode.add_argument("--settings", type=Path, help="a config.toml that names the providers")
        mode.add_argument("--install", type=lambda path: Path(path).absolute(), help="installs each project's packages")
        mode.add_argument("--timeout", type=float, default=1800, help="seconds for one review")
    return parser.parse_args(argv)


def main():
    argv = sys.argv[1:]
    split = argv.index("--") if "--" in argv else len(argv)
    args = parse(argv[:split])
    scratch = tempfile.TemporaryDirectory()
    if args.mode == "commits":
        subjects = from_commits(args.repository, args.revisions, args.python)
    elif args.mode == "features":
        subjects = from_features(args.cases, Path(scratch.name))
    elif args.mode == "rules":
        subjects = from_rules(args.cases, Path(scratch.name))
    elif args.mode == "history":
        subjects = from_history(args.data, args.clones, Path(scratch.name), args.only or [""])
    elif args.mode == "comments":
        subjects = from_comments(args.data, args.clones, Path(scratch.name))
    else:
        subjects = from_cases(args.data, args.cases, args.envs, fixes=args.mode == "fixes")
    subjects = [subject for subject in subjects if any(part in subject.name for part in args.only or [""])]
    if not subjects:
        raise SystemExit("No change matches, so there is nothing to review.")
    bench = Bench(args.folder, argv[split + 1 :], args.timeout, args.install)
    if args.settings:
        shutil.copyfile(args.settings, bench.folder / "home" / "config.toml")
    results = []
    for subject in subjects:
        results.append(bench.result_of(subject))
        print(score.describe(results[-1]), flush=True)
    print("", *score.summary(results), sep="\n")
    bench.print_waiting()
    return EXIT_CODES["waiting"] if bench.waiting else 0


if __name__ == "__main__":
    sys.exit(main())
