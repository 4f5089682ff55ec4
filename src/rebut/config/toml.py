import tomllib
from typing import TypeVar

from rebut.core.errors import UserError
from rebut.core.plain import MisfitError, build

T = TypeVar("T")


def parse(kind: type[T], text: str, name: str, remedy: str) -> T:
    try:
        return build(kind, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}; {remedy}.") from None
    except MisfitError as error:
        raise UserError(f"In {name}, {error}; {remedy}.") from None
