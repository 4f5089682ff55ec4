"""npm's ranges of versions."""

import re

_PART = re.compile(r"(<=|>=|[<>=^~]?)>?v?((?:\d{1,20}|[xX*])(?:\.(?:\d{1,20}|[xX*])){0,2})(?:[-+][\w.+-]+)?")


def satisfies(version: str, wanted: str) -> bool | None:
    """None where it is no range, such as a tag. What follows the numbers counts only in an exact version."""
    if not (found := re.match(r"v?(\d{1,20})\.(\d{1,20})\.(\d{1,20})", version)):
        return None
    if re.fullmatch(r"\d+\.\d+\.\d+(-[\w.-]+)?", wanted):
        return wanted == version.partition("+")[0]
    spelt = re.sub(r"([<>=^~]) +", r"\1", re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", wanted))
    choices = [[_PART.fullmatch(word) for word in choice.split()] for choice in spelt.split("||")]
    if not all(part for choice in choices for part in choice):
        return None
    numbers = [int(number) for number in found.groups()]
    return any(all(_holds(numbers, part[1], part[2]) for part in choice if part) for choice in choices)


def _holds(version: list[int], sign: str, bound: str) -> bool:
    numbers = [int(number) for number in re.findall(r"\d+", re.split("[xX*]", bound)[0])]
    start = version[: len(numbers)]
    if sign in ("^", "~"):
        fixed = 2 if sign == "~" else next((n + 1 for n, number in enumerate(numbers) if number), 3)
        return start[:fixed] == numbers[:fixed] and start >= numbers
    return {"<": start < numbers, "<=": start <= numbers, ">": start > numbers, ">=": start >= numbers}.get(
        sign, start == numbers
    )
