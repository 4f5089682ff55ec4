"""Walk through what users do, and hold the gate against an oracle on the way. See tests/support/walk.py."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests/support")]

from scripted import Model  # noqa: E402
from walk import Walk  # noqa: E402

STEPS = 50


def walk(seed):
    """Each in a repository and a home of its own."""
    model = Model()
    with tempfile.TemporaryDirectory() as name:
        Path(name, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        kept = {key: os.environ[key] for key in ("PATH", "TMPDIR") if key in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=name, REBUT_HOME=f"{name}/rebut", REBUT_DEBUG="1", GIT_CONFIG_NOSYSTEM="1")
        walker = Walk(Path(name), model, seed)
        try:
            for _ in range(STEPS):
                walker.step()
        except Exception as error:
            print(f"Seed {seed}: {error!r}", flush=True)
            walker.counts["failed"] += 1
    model.close()
    return walker.counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options, began, counts = parser.parse_args(), time.monotonic(), Counter()
    seeds = range(options.first_seed, options.first_seed + options.steps // STEPS)
    with Pool(options.jobs, maxtasksperchild=50) as pool:
        for done, each in enumerate(pool.imap_unordered(walk, seeds), 1):
            counts += each
            print(f"{done * STEPS:,} steps: {dict(counts)}", file=sys.stderr) if done % 100 == 0 else None
    may_open = counts["open"] + counts["shut needlessly"]
    print(f"{counts['steps']:,} steps in {time.monotonic() - began:,.0f} s; {counts['failed']} walks failed.")
    print(f"Open {counts['open']:,}, rightly shut {counts['shut']:,}, needlessly shut {counts['shut needlessly']:,}")
    print(f"({counts['shut needlessly'] / max(may_open, 1):.1%} of the times at which the oracle would open it).")
    sys.exit(bool(counts["failed"]))


if __name__ == "__main__":
    main()
