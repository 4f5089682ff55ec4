"""Kill a review at each of its writes to the store, and run it again: python bench/kills.py

The review has a tool turn, a stand-in, a finding and a ruling. Each kill is a SIGKILL, in a new home folder.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

from cli import SOURCE, Rebut, configure
from gitrepo import GitRepo
from scripted import Model, Stream, says
from shop import BASE, BUG, BUGGY, statuses

ALLOW = ("--allow", "main", "--allow", "spare")
QUALITY = {"quality": 2}
DOOMED = """
import itertools, os, sys
from rebut.cli.main import main
from rebut.store.database import Database

fatal, points, rows = int(sys.argv.pop(1)), itertools.count(), Database.rows

def point(sql):
    if sql.split()[0] in ("INSERT", "UPDATE", "DELETE", "REPLACE", "CREATE") and next(points) == fatal:
        os.kill(os.getpid(), 9)

def watched(db, sql, *values):
    point(sql)
    found = rows(db, sql, *values)
    point(sql)
    return found

Database.rows = watched
main()
"""


def run(folder):
    repo, main, spare = GitRepo.create(folder / "kills"), Model(), Model()
    repo.commit({"app.py": BASE})
    repo.write({"app.py": BUGGY})
    main.review = lambda request: Stream(status=404) if request["results"] else Stream(tools=[("list", {})])
    spare.review = says(BUG)
    result = Counter(dict.fromkeys(("kills", "other_endings", "finished_calls_paid_again", "not_in_ledger"), 0))
    for point in count():
        os.environ["REBUT_HOME"] = str(home := folder / str(point))
        configure({"main": main.settings("openai") | QUALITY, "spare": spare.settings("anthropic") | QUALITY})
        main.requests.clear(), spare.requests.clear()
        command = [sys.executable, "-c", DOOMED, str(point), "review", *ALLOW]
        done = subprocess.run(command, cwd=repo.root, env=os.environ | {"PYTHONPATH": SOURCE}, capture_output=True)
        if done.returncode >= 0:
            break
        report = Rebut(repo.root).review(*ALLOW)
        with closing(sqlite3.connect(home / "rebut.db")) as db:
            ledger = db.execute("SELECT request, outcome FROM attempts").fetchall()
        finished, sent = [name for name, outcome in ledger if outcome == "ok"], len(main.requests + spare.requests)
        result["kills"] += 1
        ending = report["verdict"], report["round"], statuses(report)
        result["other_endings"] += ending != ("block", 1, {"F-001": "confirmed"})
        result["finished_calls_paid_again"] += len(finished) - len(set(finished))
        result["not_in_ledger"] += max(0, sent - len(ledger))
        result[f"with_{sent}_requests"] += 1
    return dict(result) | {"unkilled_exit_code": done.returncode}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        os.environ["HOME"] = home
        print(json.dumps(run(Path(home)), indent=1))
