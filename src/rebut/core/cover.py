"""Which trees the finished reviews reach."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field

from rebut.core.profiles import meets
from rebut.core.record import dataclass


@dataclass
class Cover:
    """Every reviewer read the whole way from `base` to `head`."""

    base: str
    head: str
    level: str
    passed: bool
    review: str
    between: list[str] = field(default_factory=list)
    """The trees of the commits on that way: pushing some of them moves the base and must not lose the pass."""
    thread: str = ""
    reviewers: list[str] = field(default_factory=list)
    by_host: bool = False
    by_author: bool = False
    """The author's own model took part."""
    in_relay: bool = False
    """One of its reviewers took over from another, so that neither read all."""
    carried: bool = False
    signals: list[str] = field(default_factory=list)


def acceptable(covers: Iterable[Cover], level: str, *, independent: bool, exact: bool) -> list[Cover]:
    return [
        cover
        for cover in covers
        if meets(cover.level, level) and not (independent and cover.by_host) and not (exact and cover.carried)
    ]


def ways(base: str, covers: Sequence[Cover]) -> dict[str, list[Cover]]:
    """For each tree that the covers reach from `base`, a shortest chain that leads there."""
    onward: dict[str, list[Cover]] = {}
    for cover in sorted(covers, key=lambda cover: (cover.by_host, cover.carried)):
        for start in (cover.base, *cover.between):
            onward.setdefault(start, []).append(cover)
    found: dict[str, list[Cover]] = {base: []}
    queue = [base]
    for tree in queue:
        for cover in onward.get(tree, []):
            if cover.head not in found:
                found[cover.head] = [*found[tree], cover]
                queue.append(cover.head)
    return found


def differing(now: Mapping[str, str], passed: Mapping[str, str]) -> list[str]:
    """The changed files whose old or new content is not as it was in a pass. With none, the pass can be carried."""
    return sorted(path for path, contents in now.items() if passed.get(path) != contents)
