"""A dataclass as the form of a reply: its JSON Schema, and the check of what a model wrote.

pydantic's validator does the checking. Its models are left out, as they are slow to load and to build.
"""

from collections.abc import Collection
from dataclasses import MISSING, fields
from functools import cache
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Union, get_args, get_origin

from rebut.core.record import dataclass
from rebut.llm import shapes

if TYPE_CHECKING:
    from pydantic_core import SchemaValidator

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", NoneType: "null"}
_JSON_LIMITS = {"ge": "minimum", "le": "maximum"}


@dataclass
class Form:
    """A field's metadata holds its limits. `Annotated[str, function]` is one of the names that the function gives."""

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def validate(cls, said: dict[str, Any]) -> Self:
        """Raises `ValueError` with the first fault and its place."""
        from pydantic_core import ValidationError

        kind: type = cls
        try:
            valid: Self = _validator(kind).validate_python(said)
        except ValidationError as error:
            first = error.errors()[0]
            where, what = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
            raise ValueError(f"`{where}`: {what}" if where else what) from None
        return valid

    @classmethod
    def _in_form(cls, said: Any) -> Any:
        if not isinstance(said, dict):
            return said
        said = cls._rearranged(shapes.by_field(said, cls.names()))
        values = {}
        for field in fields(cls):
            if (value := said.get(field.name)) is not None and field.name in shapes.BY_NAME:
                value = shapes.BY_NAME[field.name](value)
            if value is not None:
                values[field.name] = shapes.choice(value, _choices(field.type))
        return values

    @classmethod
    def _rearranged(cls, said: dict[str, Any]) -> dict[str, Any]:
        return said


def json_schema(kind: Any, without: Collection[str]) -> dict[str, Any]:
    """In the subset that servers can constrain a reply to: no references, and every key required."""
    origin, args = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return {"anyOf": [json_schema(each, without) for each in args]}
    if origin is list:
        return {"type": "array", "items": json_schema(args[0], without)}
    if choices := _choices(kind):
        return {"type": _JSON_TYPES[type(choices[0])]} | ({"enum": list(choices)} if choices[1:] else {})
    if kind in _JSON_TYPES:
        return {"type": _JSON_TYPES[kind]}
    properties = {
        field.name: json_schema(field.type, without)
        | {_JSON_LIMITS[name]: limit for name, limit in field.metadata.items() if name in _JSON_LIMITS}
        for field in fields(kind)
        if field.name not in without
    }
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _choices(kind: Any) -> tuple[Any, ...]:
    origin, args = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _choices(args[0])
    return tuple(args[1]()) if origin is Annotated else args if origin is Literal else ()


@cache
def _validator(kind: Any) -> "SchemaValidator":
    from pydantic_core import SchemaValidator

    return SchemaValidator(_core_schema(kind))


def _core_schema(kind: Any) -> Any:
    from pydantic_core import core_schema as core

    origin, args = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        # A null is taken as a missing key.
        return _core_schema(args[0])
    if origin is list:
        return core.list_schema(_core_schema(args[0]))
    if origin is Literal:
        return core.literal_schema(list(args))
    if origin is Annotated:
        return core.no_info_plain_validator_function(lambda said: _one_of(said, _choices(kind)))
    if kind in _JSON_TYPES:
        return {"type": kind.__name__}
    keys = {
        field.name: core.typed_dict_field(
            _core_schema(field.type) | dict(field.metadata), required=field.default is field.default_factory is MISSING
        )
        for field in fields(kind)
    }
    values = core.no_info_before_validator_function(kind._in_form, core.typed_dict_schema(keys))
    return core.no_info_after_validator_function(lambda valid: kind(**valid), values)


def _one_of(said: Any, choices: tuple[Any, ...]) -> Any:
    if said not in choices:
        raise ValueError(f"Input should be {', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}")
    return said
