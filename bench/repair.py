"""Review each case with --run, have `rebut fix` mend all that was proven, and run the case's own script on the result.

    python bench/repair.py CASES.jsonl CASES_DIR ENVS RUN_DIR [--only PART]... [-- --reviewer NAME]

The folders are as for bench/run.py, and so is the way to answer for `host`. No model sees the case's script.
"""

import argparse
import json
import sys
from pathlib import Path

from run import EXIT_CODES, Bench
from subjects import from_cases


def outcome_of(bench, subject, repro, reviewer):
    result = bench.result_of(subject)
    if result["outcome"] not in ("pass", "block"):
        return f"the review: {result['outcome']}"
    proven = [finding["id"] for finding in result["report"]["findings"] if finding["proven"]]
    if not proven:
        return "nothing was proven"
    project = bench.project_of(subject)
    bench.hand_in(project)
    done = bench.rebut(project, "fix", *proven, "--apply", "--format", "json", *reviewer)
    if not done.stdout:
        return done.stderr.strip()
    repair = json.loads(done.stdout)
    bench.note_waiting(project)
    if not repair["applied"]:
        return f"{repair['status']}: {repair['reasons'][0]}"
    script = bench.folder / "repro.py"
    script.write_text(repro, encoding="utf-8")
    tried = bench.rebut(project, "try", script, "--uncommitted", "--python", subject.python, "--format", "json")
    script.unlink()
    before, after = (json.loads(tried.stdout)[side]["outcome"] for side in ("base", "head"))
    kept = f"{len(proven)} proven and fixed, {len(repair['tests'])} kept as tests"
    return f"{kept}; the case's script {before} before the patch and {after} with it"


def main():
    argv = sys.argv[1:]
    split = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "cases", "envs", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", action="append", help="a part of an id; may be repeated")
    args, reviewer = parser.parse_args(argv[:split]), argv[split + 1 :]
    rows = map(json.loads, filter(str.strip, args.data.read_text(encoding="utf-8-sig").splitlines()))
    repros = {case["id"]: case["repro"] for case in rows}
    bench = Bench(args.folder, ["--run", *reviewer], 1800)
    for subject in from_cases(args.data, args.cases, args.envs, fixes=False):
        if any(part in subject.name for part in args.only or [""]):
            print(f"{subject.name}: {outcome_of(bench, subject, repros[subject.name], reviewer)}", flush=True)
    bench.print_waiting()
    return EXIT_CODES["waiting"] if bench.waiting else 0


if __name__ == "__main__":
    sys.exit(main())
