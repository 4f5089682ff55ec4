"""Cosines and centroid clustering, fast enough for thousands of items without a numeric library."""

import heapq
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
    """Join groups, best first, while their score reaches the threshold. Each row scores the earlier items.

    Scores are taken for cosines, and a group for the sum of its members. What they share then adds up, and what each
    says alone fades, which a mean of the scores would go on counting against them.
    """
    scores = array("f", [NEVER]) * count**2
    groups = {item: [item] for item in range(count)}
    lengths = [1.0] * count
    offers: list[tuple[float, int, int, int]] = []

    def row_of(item: int) -> "array[float]":
        return scores[item * count : (item + 1) * count]

    def offer(item: int, row: "array[float]") -> None:
        if (best := max(row, default=NEVER)) >= threshold:
            heapq.heappush(offers, (-best, item, row.index(best), len(groups[item])))

    def store(item: int, values: Sequence[float]) -> None:
        row, start = array("f", values), item * count
        scores[start : start + len(row)] = scores[item : len(row) * count : count] = row
        offer(item, row)

    for item, values in enumerate(rows):
        store(item, values)
    gone = array("f", [NEVER]) * count
    while offers:
        loss, item, other, size = heapq.heappop(offers)
        if len(groups.get(item, ())) != size:
            continue
        ours = row_of(item)
        if ours[other] != -loss:
            offer(item, ours)
            continue
        length = math.sqrt(lengths[item] ** 2 + lengths[other] ** 2 - 2 * loss * lengths[item] * lengths[other])
        share, rest, theirs = lengths[item] / length, lengths[other] / length, row_of(other)
        for each in groups:
            ours[each] = ours[each] * share + theirs[each] * rest
        groups[item] += groups.pop(other)
        lengths[item], scores[other::count] = length, gone
        store(item, ours)
    return list(groups.values())
