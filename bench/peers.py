"""rebut, gito.bot and pr-agent side by side: wall time, peak memory and bytes sent for some commits.

    python bench/peers.py REPO COMMIT... --rebut ENV --gito ENV --pr-agent ENV [--runs 5]

Each ENV is a virtual environment with an ordinary install of that tool. The tools take turns, each run with an empty
home, against one endpoint that finds nothing at once. It needs Linux, with `unshare` and `ip`.
"""

import argparse
import re
import tempfile
from collections import namedtuple
from pathlib import Path

from measuring import Endpoint, commit, empty_home, git, load, medians, megabytes, offline, rebut_home, seconds

Figures = namedtuple("Figures", "memory wall cpu sent rules requests")
SHARES = "time {:.2f} (aim: 0.15), CPU {:.2f}, memory {:.2f} (aim: 0.40), bytes {:.2f} (aim: 1.00)"
# rebut also sends the project's rule files, such as AGENTS.md. They are counted apart.
RULE_FILE = re.compile(rb"<<rules (\w+)>>.*?<</rules \1>>")


def prepare(root, repo, name):
    """A repository with the commit's parent on `main` and its change on `work`."""
    git(root.parent, "clone", "-q", "--no-checkout", repo.resolve(), root)
    base, head = git(repo, "rev-parse", f"{name}~", name).decode().split()
    git(root, "checkout", "-qB", "main", base)
    git(root, "update-ref", "refs/remotes/origin/main", base)
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    git(root, "checkout", "-qb", "work")
    git(root, "apply", stdin=git(root, "diff", "--binary", base, head))
    commit(root, "Work")
    git(root, "diff", "main", "work", f"--output={root.parent / 'change.diff'}")


def contenders(args, folder, endpoint):
    """For each, its command and a function that makes its environment."""
    tokenizers = next(args.pr_agent.resolve().glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))
    shared = {"TIKTOKEN_CACHE_DIR": str(tokenizers)}
    gito = {"LLM_API_TYPE": "openai", "LLM_API_BASE": endpoint.url("gito"), "LLM_API_KEY": "none", "MODEL": "gpt-4o"}
    agent = {"OPENAI__API_BASE": endpoint.url("pr-agent"), "OPENAI__KEY": "none", "CONFIG__MODEL": "gpt-4o"}
    agent["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    review = [args.rebut.resolve() / "bin/rebut", "review", "--no-run", "--allow", "main"]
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


def compare(args, name, folder, endpoint):
    """rebut's share of the best peer's time, CPU time and memory, and of pr-agent's bytes."""
    prepare(root := folder / "repo", args.repo, name)
    print(name, git(root, "diff", "--shortstat", "main").decode().strip())
    tools = contenders(args, folder, endpoint)

    def codes(command):
        # A probe may block.
        return (0, 1) if command[0].name == "rebut" else (0,)

    def timed(command, env):
        endpoint.bodies.clear()
        wall, cpu = seconds(command, root, env(), codes(command))
        if not endpoint.bodies:
            raise SystemExit(f"{command[0]} asked nothing.")
        rules = sum(len(block[0]) for body in endpoint.bodies for block in RULE_FILE.finditer(body))
        return wall, cpu, sum(map(len, endpoint.bodies)) - rules, rules, len(endpoint.bodies)

    # These turns also fill the system's caches.
    peaks = medians(
        [megabytes(each, root, env(), codes(each)) for each, env in tools.values()] for _ in range(args.watched)
    )
    turns = [[timed(*tool) for tool in tools.values()] for _ in range(args.runs)]
    figures = [Figures(peak, *medians(runs)) for peak, runs in zip(peaks, zip(*turns, strict=True), strict=True)]
    for tool, (memory, wall, cpu, sent, rules, requests) in zip(tools, figures, strict=True):
        asked = f"{requests:.0f} asked, {sent:7,.0f} bytes" + f" and {rules:,.0f} of rule files" * bool(rules)
        print(f"  {tool:14} {wall:6.2f} s, CPU {cpu:5.2f} s, {memory:4.0f} MB, {asked}")
    ours, packet, gito, agent = figures
    best = Figures(*map(min, gito, agent))
    shares = ours.wall / best.wall, ours.cpu / best.cpu, ours.memory / best.memory, packet.sent / agent.sent
    print(f"  {SHARES.format(*shares)}; {load()}", flush=True)
    return shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("commits", nargs="+")
    for tool in ("--rebut", "--gito", "--pr-agent"):
        parser.add_argument(tool, type=Path, required=True, metavar="ENV")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--watched", type=int, default=3, help="further runs, in which memory is measured")
    arguments = parser.parse_args()
    offline()
    with tempfile.TemporaryDirectory() as temporary:
        server = Endpoint()
        rows = [compare(arguments, name, Path(tempfile.mkdtemp(dir=temporary)), server) for name in arguments.commits]
    print(f"The median of the commits: {SHARES.format(*medians(rows))}")
