"""Score a folder that bench/run.py has filled, with no model call: python bench/score.py RUN_DIR

A finding counts if the user is shown it: open, and in the report's main part. It points at a fault if its own file
and line lie within three lines of the labelled ones. Other lines that its text names do not count. A review that
timed out, crashed or still waits is never a hit, and counts as blocking a sound change.

A finding cites a broken rule if its `rule` names the labelled file, and its quote shares five words in a row with the
labelled text. A quote of three or four words must lie wholly in that text.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import median

SLACK = 3
FINISHED = ("pass", "block", "inconclusive")


def shown(result):
    findings = result["report"]["findings"] if result["outcome"] in FINISHED else []
    return [f for f in findings if f["status"] in ("unverified", "confirmed", "partial") and _is_prominent(f)]


def blocks(finding):
    return finding["severity"] == "P1" and finding["status"] in ("confirmed", "partial")


def hits(result, slack=SLACK):
    fault = result["fault"]
    first, last = fault["lines"]
    placed = [f for f in shown(result) if f["file"] == fault["file"] and f["anchored"] and f["side"] == "head"]
    return [f for f in placed if first - slack <= f["line"] <= last + slack]


def citations(result):
    rule = result["rule"]
    citing = [f for f in shown(result) if f.get("rule") and f["rule"]["file"] == rule["file"]]
    return [f for f in citing if _overlaps(f["rule"]["quote"], rule["text"])]


def _overlaps(quote, text):
    quoted, labelled = (re.findall(r"\w+", words.casefold()) for words in (quote, text))
    size = max(3, min(5, len(quoted)))
    runs = [labelled[start : start + size] for start in range(len(labelled) - size + 1)]
    return any(quoted[start : start + size] in runs for start in range(len(quoted)))


def rulings(result):
    """Each imported comment, with the finding that it became. Comments that were merged share one."""
    findings = result["report"]["findings"] if result["outcome"] in FINISHED else []
    by_source = {source: finding for finding in findings for source in finding["sources"]}
    return [(comment, by_source.get(f"import/{comment['source']}")) for comment in result.get("comments", ())]


def _is_prominent(finding):
    return finding["shelf"] in ("shown", "please_verify")


def _outcome(result):
    """A pass goes by its level."""
    return (result["outcome"] == "pass" and result["report"].get("level")) or result["outcome"]


def _by_source(groups):
    counts = Counter(source for group in groups for source in group)
    return ", ".join(f"{source} {number}" for source, number in counts.most_common()) or "none"


def describe(result, slack=SLACK):
    found = hits(result, slack) if result["fault"] else citations(result) if result.get("rule") else []
    pointing = "; ".join(f"{f['severity']} {'+'.join(f['sources'])} at line {f['line']}" for f in found)
    row = f"{result['name']:<42} {_outcome(result):<12} {result['seconds']:>5.0f} s {len(shown(result)):>3} shown"
    return f"{row}  hit: {pointing}" if found else row


def _stopped(results):
    return sum(result["outcome"] not in ("pass", "inconclusive") for result in results)


def _rule_rows(results):
    rows = []
    if breaking := [citations(result) for result in results if result.get("rule")]:
        rows.append(f"Cited the broken rule: {sum(map(bool, breaking))} of {len(breaking)}")
        rows.append(f"  in a finding that blocks: {sum(any(map(blocks, found)) for found in breaking)}")
    if twins := [result for result in results if result["name"].endswith("-keeping")]:
        rows.append(f"Twins that keep the rules, blocked or not finished: {_stopped(twins)} of {len(twins)}")
    return rows


def summary(results, slack=SLACK):
    findings = [finding for result in results for finding in shown(result)]
    counts = [len(shown(result)) for result in results if result["outcome"] in FINISHED] or [0]
    rows = [f"Reviews: {len(results)} ({_by_source([result['outcome']] for result in results)})"]
    if faulty := [hits(result, slack) for result in results if result["fault"]]:
        rows.append(f"Pointed at the fault: {sum(map(bool, faulty))} of {len(faulty)}")
        rows.append(f"  by {_by_source({source for f in found for source in f['sources']} for found in faulty)}")
    for twin in ("broken", "working"):
        if features := [[_outcome(result)] for result in results if result["name"].endswith(f"-{twin}")]:
            rows.append(f"Features that are {twin}: {_by_source(features)}")
    rows += _rule_rows(results)
    ruled = [pair for result in results for pair in rulings(result)]
    for right, label in ((True, "right"), (False, "wrong")) if ruled else ():
        statuses = ([finding["status"] if finding else "not ruled"] for c, finding in ruled if c["right"] == right)
        rows.append(f"Comments labelled {label}: {_by_source(statuses)}")
    sound = [
        r for r in results if not (r["fault"] or r.get("comments") or r.get("rule") or r["name"].endswith("-broken"))
    ]
    if sound:
        rows.append(f"Sound changes blocked or not finished: {_stopped(sound)} of {len(sound)}")
    rows.append(f"Findings shown: {len(findings)}; a median of {median(counts):g} a review, {max(counts)} at most")
    rows.append(f"  by {_by_source(finding['sources'] for finding in findings)}")
    rows.append(f"  proven by a script: {sum(finding['proven'] for finding in findings)}")
    blocking = [finding for finding in findings if blocks(finding)]
    rows.append(f"  blocking: {len(blocking)}, of which proven: {sum(finding['proven'] for finding in blocking)}")
    rows.append(f"Seconds a review: median {median(result['seconds'] for result in results):.0f}")
    return rows


def load(folder):
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("results/*.json"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="RUN_DIR")
    parser.add_argument("--slack", type=int, default=SLACK, help="how many lines off a hit may be")
    args = parser.parse_args()
    results = [result for folder in args.folders for result in load(folder)]
    if not results:
        parser.error("there are no results in that folder; give one that bench/run.py wrote")
    print(*(describe(result, args.slack) for result in results), "", *summary(results, args.slack), sep="\n")


if __name__ == "__main__":
    main()
