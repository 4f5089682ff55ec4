"""The baseline: the same model, asked plainly to review each diff.

    python bench/plain.py CASES.jsonl CASES_DIR RUN_DIR [--only PART]...

It writes a request per change, shaped like those of the `host` channel, and lists the ones without a reply. Save each
reply under the name given and run it again. bench/score.py scores RUN_DIR like any other.
"""

import argparse
import json
import subprocess
from pathlib import Path

import score
from subjects import from_cases, lay_out

ASK = """Review this diff and report the bugs that you find. `base_dir` and `head_dir` hold the code before and after.
Answer in JSON: {"findings": [{"title": "", "description": "", "file": "", "line": 0}]}, with lines as they are after.

"""


def write_request(subject, folder):
    base, head = folder / "base", folder / "head"
    lay_out(subject, head)
    subprocess.run(["git", "-C", head, "worktree", "add", "-q", base, "main"], check=True)
    diff = subprocess.run(["git", "-C", head, "diff", "main"], check=True, capture_output=True).stdout
    request = {
        "system": "",
        "prompt": ASK + diff.decode(errors="replace"),
        "base_dir": str(base),
        "head_dir": str(head),
    }
    (folder / "request.json").write_text(json.dumps(request, indent=1), encoding="utf-8")


def result_of(subject, reply):
    shown = {"severity": "", "sources": ["plain"], "status": "unverified", "shelf": "shown", "proven": False}
    said = json.loads(reply.read_text(encoding="utf-8"))["findings"]
    findings = [found | shown | {"anchored": bool(found.get("line")), "side": "head"} for found in said]
    outcome = "block" if findings else "pass"
    return {
        "name": subject.name,
        "fault": subject.fault,
        "outcome": outcome,
        "seconds": 0,
        "report": {"findings": findings},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "cases", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", action="append", help="a part of an id; may be repeated")
    args = parser.parse_args()
    run = args.folder.resolve()
    (run / "results").mkdir(parents=True, exist_ok=True)
    for subject in from_cases(args.data, args.cases, None, fixes=False):
        if not any(part in subject.name for part in args.only or [""]):
            continue
        tree = subprocess.check_output(["git", "-C", subject.source, "rev-parse", "bad^{tree}"], encoding="utf-8")
        folder = run / tree[:8]
        if not (folder / "request.json").exists():
            write_request(subject, folder)
        if not (reply := run / f"{folder.name}.json").exists():
            print(f"Waiting: {folder / 'request.json'}\n  reply in {reply}")
            continue
        result = result_of(subject, reply)
        (run / "results" / f"{subject.name}.json").write_text(json.dumps(result, indent=1), encoding="utf-8")
        print(score.describe(result))


if __name__ == "__main__":
    main()
