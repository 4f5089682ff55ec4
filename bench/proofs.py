"""Give each case's own `repro` script to the prove stage, and print what its runs amount to.

    python bench/proofs.py CASES.jsonl CASES_DIR ENVS

A scripted reviewer raises the labelled fault and hands in the script. This measures the sandbox, and no review.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTED = """
import json, sys
case, request = json.load(open("case.json")), json.load(sys.stdin)
ids = [found["id"] for found in request.get("findings", []) if found["title"] == "The labelled fault"]
fault = {"title": "The labelled fault", "severity": "P1", "confidence": 9, "file": case["file"]}
print(json.dumps({
    "findings": [fault] * (request["stage"] == "review"),
    "proofs": [{"id": name, "language": "python", "script": case["repro"]} for name in ids],
    "rulings": [{"id": name, "status": "confirmed", "reason": "Labelled.", "fix": "See the fix."} for name in ids],
    "complete": True,
    "verdict": "needs_changes",
}))
"""


def proof_of(case, repository, python):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "case.json").write_text(json.dumps(case), encoding="utf-8")
        Path(home, "config.toml").write_text(
            'unattended = true\n[providers.script]\nkind = "command"\naccess = "packet"\nmax_prompt_chars = 9000000\n'
            f"command = {json.dumps([sys.executable, '-c', SCRIPTED])}\n"
        )
        command = [sys.executable, "-P", "-m", "rebut", "review", "--range", "good..bad", "--allow", "script"]
        command += ["--run", "--python", python, "--test-command", "true", "--format", "json"]
        done = subprocess.run(command, cwd=repository, env=os.environ | {"REBUT_HOME": home}, capture_output=True)
    if not done.stdout:
        return {"outcome": "none", "reason": done.stderr.decode(errors="replace").strip()}
    return next(f["proof"] for f in json.loads(done.stdout)["findings"] if "script/general" in f["sources"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "cases", "envs"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    outcomes = []
    for case in map(json.loads, filter(str.strip, args.data.read_text(encoding="utf-8-sig").splitlines())):
        proof = proof_of(case, args.cases / case["id"], args.envs.resolve() / case["id"])
        outcomes.append(proof["outcome"])
        print(f"{case['id']:<42} {proof['outcome']}: {proof['reason']}", flush=True)
    print(f"\nFailed twice on head and passed on base: {outcomes.count('reproduced')} of {len(outcomes)}")


if __name__ == "__main__":
    main()
