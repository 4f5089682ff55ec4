"""The baseline: the same model, told only to review each change and try it.

    python bench/plain.py COMMITS.jsonl CLONES RUN_DIR [--install PROGRAM] [--only PART]...

The arguments are those of `bench/run.py history`. It writes a request per change, shaped like those of the `host`
channel, and lists the ones without a reply. Save each reply under the name given and run it again. bench/judge.py
scores RUN_DIR like any other. The model works in the project itself, with no sandbox.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from subjects import from_history, lay_out

ASK = """Review this change and try it. It is the last commit in `project_dir`.
Answer in JSON: {"findings": [{"title": "", "description": "", "blocks_merging": true}]}"""


def result_of(subject, reply):
    shown = {"sources": ["plain"], "status": "confirmed", "shelf": "shown", "proven": False}
    said = json.loads(reply.read_text(encoding="utf-8"))["findings"]
    findings = [found | shown | {"severity": "P1" if found["blocks_merging"] else "P2"} for found in said]
    outcome = "block" if any(found["blocks_merging"] for found in said) else "pass"
    return {"name": subject.name, "fault": subject.fault, "outcome": outcome, "report": {"findings": findings}}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "clones", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--install", type=lambda path: Path(path).absolute())
    parser.add_argument("--only", action="append", help="a part of an id; may be repeated")
    args = parser.parse_args()
    run, scratch = args.folder.resolve(), tempfile.TemporaryDirectory()
    (run / "results").mkdir(parents=True, exist_ok=True)
    for subject in from_history(args.data, args.clones, Path(scratch.name), args.only or [""]):
        folder = run / subject.head[:8]
        if not (request := folder / "request.json").exists():
            lay_out(subject, project := folder / "project")
            if args.install:
                subprocess.run([args.install, subject.name], cwd=project, check=True)
            request.write_text(json.dumps({"system": "", "prompt": ASK, "project_dir": str(project)}), encoding="utf-8")
        if not (reply := folder / "reply.json").exists():
            print(f"Waiting: {request}\n  reply in {reply}")
            continue
        result = result_of(subject, reply)
        (run / "results" / f"{subject.name}.json").write_text(json.dumps(result, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
