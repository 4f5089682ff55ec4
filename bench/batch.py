"""Batches of growing size, with a scripted model.

python bench/batch.py [COUNT...]    An audit on two workers and PostgreSQL, with one worker killed midway
python bench/batch.py edits [COUNT] A migration with no oracle, of COUNT files and of ten times as many. It fails if
                                    that takes over twelve times as long, by the clock or in CPU time.
"""

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

import crew
import postgres
from cli import Rebut, configure
from gitrepo import GitRepo
from scripted import Model, edits

MOST_GROWTH = 12


def migration(count):
    """The seconds by the clock, and of CPU time in rebut and its children."""

    def fix(request):
        return edits((re.search(r"<<file \w+>>\n(.+)", request["prompt"])[1], "old(x)", "abs(x)"))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        os.environ.update(HOME=folder, REBUT_HOME=f"{folder}/rebut")
        repo, model = GitRepo.create(Path(folder, "project")), Model()
        repo.commit({f"pkg{n // 50}/m{n}.py": f"def f(x):\n    return old(x) + {n}\n" for n in range(count)})
        model.fix = fix
        configure({"main": model.settings("openai")})
        words = "batch", "files", "--migrate", "Call abs.", "--yes", "--allow", "main", "--format", "json"
        began, before = time.monotonic(), os.times()
        out, err = Rebut(repo.root).start(*words).communicate()
        seconds, after = time.monotonic() - began, os.times()
        model.close()
        state = json.loads(out)
        assert state["done"] == len(model.requests) == Path(state["patch"]).read_text().count("abs(x)") == count, err
    return seconds, after.children_user + after.children_system - before.children_user - before.children_system


def growth(count=100):
    print("| Edits | Time | CPU |\n|---|---|---|")
    figures = []
    for size in (count, 10 * count):
        figures.append(migration(size))
        print(f"| {size:,} | {figures[-1][0]:.1f} s | {figures[-1][1]:.1f} s |", flush=True)
    ratios = [large / small for small, large in zip(*figures, strict=True)]
    print(f"| Ratio | {ratios[0]:.1f} | {ratios[1]:.1f} |")
    return max(ratios) > MOST_GROWTH


def main(counts):
    print("| Items | Results | Sent twice | Time | CPU | A worker's peak memory | Load before, after |")
    print("|---" * 7 + "|")
    for count in counts:
        with tempfile.TemporaryDirectory() as folder, postgres.server() as address:
            Path(folder, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
            os.environ["HOME"], before = folder, os.getloadavg()[0]
            shift = crew.audit_with_a_loss(Path(folder), address, count)
        crew.check(shift, count)
        twice = sum(sum(sent.values()) for sent in shift.asked.values()) - count
        figures = f"{shift.seconds:.1f} s | {shift.cpu_seconds:.1f} s | {shift.peak_bytes / 1e6:.0f} MB"
        figures += f" | {before:.1f}, {os.getloadavg()[0]:.1f}"
        print(f"| {count:,} | {shift.state['done']:,} | {twice} | {figures} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["edits"]:
        sys.exit(growth(*map(int, sys.argv[2:])))
    main([int(count) for count in sys.argv[1:]] or [100, 1_000])
