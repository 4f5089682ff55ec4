"""What rebut selects for a reviewer that cannot read the trees: enclosing definitions, callers and related tests."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rebut.core import paths
from rebut.git.change import Change
from rebut.git.partial import NotFetchedError
from rebut.git.unified import CONTEXT

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|pub|public|private|protected|static|final)\s+)*"
    r"(?:(?:def|class|function\*?|fn|fun|func(?: \([^)]*\))?|interface|struct|impl)\s+(\w+)"
    r"|(?:const|let)\s+(\w+)\s*=.*=>"
    r"|(?!(?:if|for|while|switch|catch|else|return)\b)(?:[\w<>\[\]*]+\s+){0,3}(\w+)\s*\([^;]*\)[^;=]*\{\s*$)"
)
_LONGEST_DEFINITION = 120
_MOST_NAMES, _MOST_USES = 30, 4


def surroundings(change: Change, part_paths: list[str], limit: int) -> str:
    """As much as fits in `limit` characters, the closest first. What did not fit is counted at the end."""
    blocks, left = [], 0
    for block in _blocks(change, part_paths):
        if len(block) <= limit:
            blocks.append(block)
            limit -= len(block)
        else:
            left += 1
    return "".join(blocks) + (f"({left} more excerpts did not fit.)\n" if left else "")


def numbered(path: str, lines: list[str], span: Iterable[int], why: str = "") -> str:
    rows = "".join(f"{number}: {lines[number - 1][:400]}\n" for number in span if 1 <= number <= len(lines))
    return f"{path}{why}\n{rows}"


def _blocks(change: Change, part_paths: list[str]) -> Iterator[str]:
    names: dict[str, None] = {}
    shown: dict[str, set[int]] = {}
    for path in (path for path in part_paths if paths.language(path) and path not in change.summed_up):
        file, lines = change.diff.by_path[path], change.head.lines(path) or []
        hunks, old = change.diff.hunks(path), change.base.lines(file.old_path) or []
        shown[path] = {n for hunk in hunks for n in range(hunk.new.start - CONTEXT, hunk.new.stop + CONTEXT)}
        names |= dict.fromkeys(name for n in sorted(change.diff.removed(path)) if (name := _defines(old, n)))
        for hunk in hunks if file.old else []:
            if found := enclosing(lines, hunk.new.start):
                names[found[0]] = None
                if rest := [number for number in found[1] if number not in shown[path]]:
                    shown[path].update(rest)
                    yield numbered(path, lines, rest, f", what the diff leaves out of {found[0]}")
    for name in [name for name in names if len(name) > 2 and not name.startswith("__")][:_MOST_NAMES]:
        with suppress(NotFetchedError):
            yield from _uses(change, name, shown)


def _uses(change: Change, name: str, shown: dict[str, set[int]]) -> Iterator[str]:
    taken = {False: 0, True: 0}
    for path, number, _ in change.head.grep(name, "-w", most=100):
        test = paths.is_test(path)
        if paths.language(path) and number not in shown.setdefault(path, set()) and taken[test] < _MOST_USES:
            taken[test] += 1
            span = range(number - 2, number + 4)
            shown[path].update(span)
            yield numbered(path, change.head.lines(path) or [], span, f", a {'test' if test else 'use'} of {name}")


def _defines(lines: list[str], number: int) -> str | None:
    match = _DEFINITION.match(lines[number - 1][:300]) if number <= len(lines) else None
    return match[match.lastindex or 0] if match else None


def enclosing(lines: list[str], line: int) -> tuple[str, range] | None:
    """Indentation tells where a definition ends in nearly every language."""
    depth = 1 << 16
    for start in range(min(line, len(lines)), 0, -1):
        text = lines[start - 1]
        if not text.strip() or text.lstrip().startswith(")") or _indent(text) >= depth:
            continue
        depth = _indent(text)
        if name := _defines(lines, start):
            after = range(start + 1, len(lines) + 1)
            outside = (n for n in after if re.match(r"\s*[^\s)}\]]", lines[n - 1]) and _indent(lines[n - 1]) <= depth)
            end = next(outside, len(lines) + 1)
            while not lines[end - 2].strip():
                end -= 1
            half = _LONGEST_DEFINITION // 2
            return name, range(max(start, line - half), min(end, line + half))
    return None


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
