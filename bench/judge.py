"""Have a fresh model say which findings describe each labelled defect, as a place alone misleads.

    python bench/judge.py RUN_DIR

It writes RUN_DIR/judge/request.json, shaped like a request of the `host` channel. Save the reply beside it as
reply.json, and run it again for the score. The judge is told neither severities nor who found what.
"""

import argparse
import json
from pathlib import Path

import score

ASK = """Each case has a known defect, and the findings of a review. Which findings describe that very defect: the same
cause, and a symptom of it? One that is merely nearby, or about the same feature, does not.
Answer with one JSON object, from each case's name to a list of finding numbers, which may be empty.

"""


def request_for(results):
    cases = [
        {
            "name": result["name"],
            "defect": result["fault"]["defect"],
            "findings": {n: f"{f['title']}: {f['description']}" for n, f in enumerate(score.shown(result), 1)},
        }
        for result in results
    ]
    return {"system": "", "prompt": ASK + json.dumps(cases, indent=1, ensure_ascii=False)}


def summary(results, matches):
    rows, found, blocks = [], 0, 0
    for result in results:
        hits = [score.shown(result)[int(n) - 1] for n in matches[result["name"]]]
        found += bool(hits)
        blocks += any(map(score.blocks, hits))
        rows.append(f"{result['name']:<8} {result['outcome']:<13} {' '.join(f['severity'] for f in hits) or 'missed'}")
    return [*rows, "", f"Of {len(results)} defects, {found} were found and {blocks} block."]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    run = parser.parse_args().folder
    results = sorted((result for result in score.load(run) if result["fault"]), key=lambda result: result["name"])
    (run / "judge").mkdir(exist_ok=True)
    request, reply, text = run / "judge/request.json", run / "judge/reply.json", json.dumps(request_for(results))
    if not reply.exists():
        request.write_text(text, encoding="utf-8")
        raise SystemExit(f"Waiting: {request}\n  reply in {reply}")
    if request.read_text(encoding="utf-8") != text:
        raise SystemExit(f"The results have changed since {reply} was written. Remove it.")
    print(*summary(results, json.loads(reply.read_text(encoding="utf-8"))), sep="\n")


if __name__ == "__main__":
    main()
