"""The tests in what `unittest -v` prints, and Django's runner with `-v 2`."""

import re

from rebut.git.tree import Tree
from rebut.languages.suite import ASSERTED, Case, places

_START = re.compile(r"(?m)^(\w\S*) \((\S+)\)(?:\n.*?)?? \.\.\. ")
_FAULT = re.compile(r"(?m)^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?:(\S+) \((\S+)\)|(.+))")
_SKIPPED = re.compile(r"(?m)(?:^| \.\.\. )(skipped ['\"].*|expected failure)$")
_END = re.compile(r"(?m)^-{70}\nRan \d+ tests? in ")
_NOT_LOADED = "unittest.loader."
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


def cases(tree: Tree, output: str) -> list[Case]:
    """None without `-v`, where the tests that passed have no names. What tests print may stand between the lines."""
    # What a test's own run of unittest printed comes earlier.
    end = max((match.start() for match in _END.finditer(output)), default=None)
    faults = list(_FAULT.finditer(output, 0, end)) if end is not None else []
    progress = output[: faults[0].start() if faults else end]
    starts, found = list(_START.finditer(progress)), dict[str, Case]()
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        name, is_unit = _name(start)
        said = progress[start.start() : following and following.start()]
        skipped = _SKIPPED.search(said)
        if end is None and re.search(r"(?m)\b(FAIL|ERROR)$", said):
            found[name] = Case(name, "failed", is_unit=is_unit)
        elif following or end is not None:
            found[name] = Case(name, "skipped" if skipped else "passed", is_unit=is_unit)
        else:
            found[name] = Case(name, "unfinished", is_unit=is_unit)
        for unit in () if is_unit or skipped else (name.rsplit(".", n)[0] for n in (1, 2)):
            found.setdefault(unit, Case(unit, "passed", is_unit=True))
    for fault, following in reversed(list(zip(faults, [*faults[1:], None], strict=False)) if starts else []):
        text = output[fault.end() : following.start() if following else end].rstrip()
        name, is_unit = _name(fault)
        last = re.search(r"(?m)^\w.*", text.rpartition('\n  File "')[2].partition("\n")[2])
        message = last[0][:400] if last else ""
        frames = places("\n".join(re.findall(r'(?m)^  File ".*', text.rpartition("Traceback (most")[2])))
        found[name] = Case(name, "failed", message, frames, bool(ASSERTED.match(message)), is_unit)
    return list(found.values())


def _name(match: re.Match[str]) -> tuple[str, bool]:
    """With whether it is a module or a class. Since Python 3.11, the brackets hold the method too."""
    own, group = match[1], match[2]
    if not group:
        return match[3], False
    if group.startswith(_NOT_LOADED):
        return own, True
    if own in _FIXTURES:
        return group, True
    return group if group.endswith(f".{own}") else f"{group}.{own}", False
