import tomllib
from collections.abc import Callable
from typing import Any, TypeVar

from rebut.core.errors import UserError
from rebut.core.nesting import TooDeepError, shallow
from rebut.core.plain import MisfitError, build

T = TypeVar("T")


def parse(kind: type[T], text: str, name: str, remedy: str, prepare: Callable[[dict[str, Any]], object] = dict) -> T:
    try:
        return build(kind, prepare(shallow(lambda: tomllib.loads(text))))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}; {remedy}.") from None
    except TooDeepError as error:
        raise UserError(f"{name} cannot be read, as {error}; {remedy}.") from None
    except MisfitError as error:
        raise UserError(f"In {name}, {error}; {remedy}.") from None
