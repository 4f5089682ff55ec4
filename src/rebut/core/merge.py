"""When two findings are the same defect."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebut.core.wording import terms


@dataclass(frozen=True)
class Remark:
    source: str
    text: str
    file: str | None = None
    line: int | None = None
    quote: str = ""


def group(remarks: Sequence[Remark]) -> list[list[int]]:
    """Partition the indices by defect. The order of the remarks does not matter."""
    groups: list[list[int]] = []
    for index in sorted(range(len(remarks)), key=lambda i: repr(remarks[i])):
        found = best_match(remarks[index], [remarks[members[0]] for members in groups])
        if found is None:
            groups.append([index])
        else:
            groups[found].append(index)
    return sorted(sorted(members) for members in groups)


def best_match(remark: Remark, known: Sequence[Remark]) -> int | None:
    """The known finding that this one restates."""
    scores = [_likeness(remark, other) for other in known]
    return scores.index(max(scores)) if scores and max(scores) >= 0.3 else None


def _likeness(a: Remark, b: Remark) -> float:
    if a.file and b.file and a.file != b.file:
        return 0
    if a.line and b.line and abs(a.line - b.line) > 10 and not (a.quote and a.quote == b.quote):
        return 0
    ours, theirs = terms(a.text), terms(b.text)
    return len(ours & theirs) / (len(ours | theirs) or 1)
