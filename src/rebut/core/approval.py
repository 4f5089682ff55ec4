"""Approvals, and the chains of them that lead from a base to a tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import Literal

from rebut.core.profiles import meets
from rebut.core.record import dataclass

Assurance = Literal["read", "tested", "demonstrated"]
"""The level of a pass. `demonstrated`: no test broke, and a run showed each promise of the change. `tested`: the
project's tests ran the changed code, and are green. `read`: anything less."""
ASSURANCES: tuple[Assurance, ...] = ("read", "tested", "demonstrated")


@dataclass
class Approval:
    """Every reviewer read the whole way from `base` to `head`."""

    base: str
    head: str
    level: str
    passed: bool
    review: str
    between: list[str] = field(default_factory=list)
    """The trees of the commits on that chain: pushing some of them moves the base and must not lose the pass."""
    thread: str = ""
    reviewers: list[str] = field(default_factory=list)
    by_host: bool = False
    by_author: bool = False
    """The author's own model took part."""
    in_relay: bool = False
    """One of its reviewers took over from another, so that neither read all."""
    carried: bool = False
    signals: list[str] = field(default_factory=list)
    assurance: Assurance | None = None
    """What reports call its `level`. None in a pass that was stored without one."""
    tested_on: str = ""
    """The tree on which the tests ran. A pass that is carried to another tree is only `read` there."""
    exercised: bool = False
    """Its reviewers could run the code, and were asked for claims."""
    withdrawn: bool = False
    """A later `--run` of its tree did not take place, so it counts for nothing."""
    over: list[str] = field(default_factory=list)
    """The files over whose harmless edits it was carried. No reviewer has read those edits."""
    reviewed: str = ""
    """The tree from which those edits were measured. Empty after a rebase, as no such tree exists."""


def acceptable(approvals: Iterable[Approval], level: str, *, independent: bool, exact: bool) -> list[Approval]:
    return [
        approval
        for approval in approvals
        if meets(approval.level, level)
        and not (approval.withdrawn or (independent and approval.by_host) or (exact and approval.carried))
    ]


def chains(base: str, approvals: Sequence[Approval]) -> dict[str, list[Approval]]:
    """For each tree that the approvals reach from `base`, a shortest chain that leads there."""
    onward: dict[str, list[Approval]] = {}
    for approval in sorted(
        approvals,
        key=lambda each: (each.by_host, each.carried, -ASSURANCES.index(each.assurance or "read"), bool(each.over)),
    ):
        for start in (approval.base, *approval.between):
            onward.setdefault(start, []).append(approval)
    found: dict[str, list[Approval]] = {base: []}
    queue = [base]
    for tree in queue:
        for approval in onward.get(tree, []):
            if approval.head not in found:
                found[approval.head] = [*found[tree], approval]
                queue.append(approval.head)
    return found


def assurance_of(chain: Sequence[Approval]) -> Assurance | None:
    """The level of a chain of passes is that of the weakest. None where that depends on one which recorded no level."""
    levels = {
        "read" if approval.assurance and approval.tested_on != approval.head else approval.assurance
        for approval in chain
    }
    if "read" in levels or not levels:
        return "read"
    return None if None in levels else "tested" if "tested" in levels else "demonstrated"


def differing(now: Mapping[str, str], passed: Mapping[str, str]) -> list[str]:
    """The changed files whose old or new content is not as it was in a pass. With none, the pass can be carried."""
    return sorted(path for path, contents in now.items() if passed.get(path) != contents)
