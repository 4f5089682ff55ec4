"""rebut, gito.bot and pr-agent side by side: wall time, peak memory and bytes sent for one change.

    python bench/peers.py REPO BASE HEAD [PATHSPEC...] --rebut ENV --gito ENV --pr-agent ENV [--runs 7]

Each ENV is a virtual environment with an ordinary install of that tool. The tools take turns, each run with an empty
home, against one endpoint that finds nothing at once. It needs Linux, with `unshare` and `ip`.
"""

import argparse
import tempfile
from collections import namedtuple
from pathlib import Path

from measuring import Endpoint, commit, empty_home, git, load, medians, megabytes, offline, rebut_home, seconds

Figures = namedtuple("Figures", "wall cpu memory sent requests")


def prepare(root, args):
    """A repository with the base on `main` and the change on `work`."""
    git(root.parent, "clone", "-q", "--no-checkout", args.repo.resolve(), root)
    base, head = git(args.repo, "rev-parse", args.base, args.head).decode().split()
    git(root, "checkout", "-qB", "main", base)
    git(root, "update-ref", "refs/remotes/origin/main", base)
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    git(root, "checkout", "-qb", "work")
    git(root, "apply", stdin=git(root, "diff", "--binary", base, head, "--", *args.paths))
    commit(root, "Work")
    git(root, "diff", "main", "work", f"--output={root.parent / 'change.diff'}")


def contenders(args, folder, endpoint):
    """For each, its command and a function that makes its environment."""
    tokenizers = next(args.pr_agent.resolve().glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))
    shared = {"TIKTOKEN_CACHE_DIR": str(tokenizers)}
    gito = {"LLM_API_TYPE": "openai", "LLM_API_BASE": endpoint.url("gito"), "LLM_API_KEY": "none", "MODEL": "gpt-4o"}
    agent = {"OPENAI__API_BASE": endpoint.url("pr-agent"), "OPENAI__KEY": "none", "CONFIG__MODEL": "gpt-4o"}
    agent["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    review = [args.rebut.resolve() / "bin/rebut", "review", "--allow", "main"]
    return {
        "rebut": (review, lambda: rebut_home(folder, endpoint)),
        "rebut, packet": (review, lambda: rebut_home(folder, endpoint, "packet")),
        "gito.bot": (
            [args.gito.resolve() / "bin/gito", "review", "--what", "work", "--against", "main", "--out", folder],
            lambda: empty_home(folder) | shared | gito,
        ),
        "pr-agent": (
            [args.pr_agent.resolve() / "bin/pr-agent", "--diff-file", folder / "change.diff", "review"],
            lambda: empty_home(folder) | shared | agent,
        ),
    }


def compare(args, folder):
    root, endpoint = folder / "repo", Endpoint()
    prepare(root, args)
    print(git(root, "diff", "--shortstat", "main").decode().strip())
    tools = contenders(args, folder, endpoint)
    runs = {name: [] for name in tools}
    # The first turn only fills the system's caches.
    for _ in range(args.runs + 1):
        for name, (command, env) in tools.items():
            memory = megabytes(command, root, env())
            endpoint.bodies.clear()
            wall, cpu = seconds(command, root, env())
            if not endpoint.bodies:
                raise SystemExit(f"{name} asked nothing.")
            runs[name].append((wall, cpu, memory, sum(map(len, endpoint.bodies)), len(endpoint.bodies)))
    figures = {name: Figures(*medians(rows[1:])) for name, rows in runs.items()}
    for name, (wall, cpu, memory, sent, requests) in figures.items():
        print(f"{name:14} {wall:6.2f} s, CPU {cpu:6.2f} s, {memory:4.0f} MB, {sent:7,.0f} bytes, {requests:.0f} asked")
    ours, packet, *peers = figures.values()
    print(f"time:   {ours.wall / min(peer.wall for peer in peers):.2f} of the faster peer's (aim: 0.20)")
    print(f"memory: {ours.memory / min(peer.memory for peer in peers):.2f} of the leaner peer's (aim: 0.50)")
    print(f"bytes:  {packet.sent / figures['pr-agent'].sent:.2f} of pr-agent's (aim: 1.00); {load()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("base")
    parser.add_argument("head")
    parser.add_argument("paths", nargs="*", help="take only these parts of the change")
    for tool in ("--rebut", "--gito", "--pr-agent"):
        parser.add_argument(tool, type=Path, required=True, metavar="ENV")
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    offline()
    with tempfile.TemporaryDirectory() as temporary:
        compare(arguments, Path(temporary))
