"""A static probe. `static.PROBES` lists them all."""

from collections.abc import Callable, Container, Iterable

from rebut.core.record import dataclass
from rebut.core.signal import Signal
from rebut.languages.context import ProbeContext


@dataclass(frozen=True)
class Probe:
    name: str
    """Findings name their source as `probe/NAME`."""
    languages: Container[str]
    """As `core.paths.language` names them. It runs when a file of one changed; with none, always."""
    check: Callable[[ProbeContext], Iterable[Signal]]
    reads: Callable[[str], bool] | None = None
    """Whether a changed path gives it anything to check, where `languages` does not say."""
