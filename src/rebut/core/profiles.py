"""How thorough a review is."""

LEVELS = ("probes", "quick", "strict", "bugfix", "full")
PROFILES: dict[str, tuple[str, ...]] = {"probes": (), "quick": ("general",)}
"""The roles that review under each profile."""


def meets(level: str, required: str) -> bool:
    return LEVELS.index(level) >= LEVELS.index(required)


def required_level(require: str, full_above: int | None, lines: int) -> str:
    return "full" if full_above is not None and lines > full_above else require
