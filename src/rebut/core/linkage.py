"""Cosines and average-linkage clustering, fast enough for thousands of items without a numeric library."""

import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

NEVER = -math.inf
"""The score of a pair that no group may hold. It survives every average."""

_SCALE = 1 << 15
ONE = _SCALE**2
"""The cosine of a vector with itself."""
_LANE_BITS = 8 * array("I").itemsize


def cosines(vectors: Sequence[Mapping[str, float]]) -> Iterator[Sequence[int]]:
    """For each vector in turn, its cosine with each earlier one, in parts of ONE. Weights are positive."""
    # One long integer holds a term's weights in all vectors side by side, so one multiplication does a whole row.
    columns: defaultdict[str, int] = defaultdict(int)
    for index, vector in enumerate(vectors):
        scale = _SCALE / math.hypot(*vector.values())
        row = 0
        for term, weight in vector.items():
            fixed = round(weight * scale)
            row += fixed * columns[term]
            columns[term] |= fixed << (index * _LANE_BITS)
        lanes = array("I", row.to_bytes(index * _LANE_BITS // 8, "little"))
        if sys.byteorder == "big":
            lanes.byteswap()
        yield lanes


def cluster(rows: Iterable[Sequence[float]], count: int, threshold: float) -> list[list[int]]:
    """Join groups, best first, while their mean score reaches the threshold. Each row scores the earlier items."""
    scores = array("f", [NEVER]) * count**2

    def store(item: int, row: Sequence[float]) -> None:
        start, size = item * count, len(row)
        scores[start : start + size] = scores[item : size * count : count] = array("f", row)

    for item, row in enumerate(rows):
        store(item, row)
    groups = {item: [item] for item in range(count)}
    growing = list(groups)
    chain: list[int] = []
    # Follow nearest neighbours until two are each other's: that gives the same groups as best first, in square time.
    while growing:
        chain = chain or [growing[0]]
        item = chain[-1]
        ours = scores[item * count : (item + 1) * count]
        nearest = max(growing, key=ours.__getitem__)
        if ours[nearest] < threshold:
            growing.remove(chain.pop())
        elif len(chain) == 1 or ours[nearest] > ours[chain[-2]]:
            chain.append(nearest)
        else:
            *chain, other, _ = chain
            share = len(groups[item]) / (len(groups[item]) + len(groups[other]))
            rest = 1 - share
            theirs = scores[other * count : (other + 1) * count]
            for each in growing:
                ours[each] = ours[each] * share + theirs[each] * rest
            store(item, ours)
            groups[item] += groups.pop(other)
            growing.remove(other)
    return list(groups.values())
