"""The probes for languages other than Python, which ast-grep parses."""

from rebut.probes.syntax import only_tested, stale_caller, stub, weakened
from rebut.probes.syntax.table import NAMES

__all__ = ["NAMES", "only_tested", "stale_caller", "stub", "weakened"]
