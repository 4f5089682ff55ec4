"""`dataclass`, applied when a class is first used. Making one takes a millisecond, and the gate uses few of them."""

import dataclasses
from threading import RLock
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass"]

_making = RLock()


class _Fields:
    """Stands in for a class's fields, which is what `dataclasses` looks at first."""

    def __init__(self, kind: type, options: dict[str, bool]) -> None:
        self._kind, self._options, self._made = kind, options, False

    def __get__(self, *_: object) -> Any:
        self.make()
        return vars(self._kind)["__dataclass_fields__"]

    def make(self) -> None:
        if not self._made:
            with _making:
                if vars(self._kind)["__dataclass_fields__"] is self:
                    dataclasses.dataclass(self._kind, **self._options)
                    self._made = True


if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(kind=None, /, **options):
        if kind is None:
            return lambda kind: dataclass(kind, **options)
        kind.__dataclass_fields__ = fields = _Fields(kind, options)
        # Without one, `dataclasses` would spell out the signature.
        kind.__doc__ = kind.__doc__ or kind.__name__

        def new(made, /, *args, **named):
            fields.make()
            return object.__new__(made)

        kind.__new__ = staticmethod(new)
        return kind
