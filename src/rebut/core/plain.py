"""Records to and from plain data. The gate reads policy and findings, and must start without pydantic."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast

from rebut.messages import Message

T = TypeVar("T")

_SCALARS = frozenset({str, int, float, bool})
_NAMES = {
    str: Message("misfit.text"),
    int: Message("misfit.whole-number"),
    float: Message("misfit.number"),
    bool: Message("misfit.boolean"),
    list: Message("misfit.list"),
    dict: Message("misfit.table"),
}


class MisfitError(ValueError):
    """Data does not fit its record. The message names the key."""


def build(kind: type[T], data: object) -> T:
    return cast(T, _build(kind, data, ""))


def plain(record: Any) -> dict[str, Any]:
    """As programs and models get it: messages are in English."""
    return dict(_plain(record, str))


def stored(record: Any) -> dict[str, Any]:
    """As `build` reads it back: messages keep their ids."""
    return dict(_plain(record, _message_data))


def merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables that both have are merged in turn; any other value of `over` wins."""
    both = [key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)]
    return under | over | {key: merged(under[key], over[key]) for key in both}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_message_data).encode()).hexdigest()[:20]


def _plain(value: Any, message: Callable[[Message], object]) -> Any:
    if isinstance(value, Message):
        return message(value)
    if isinstance(value, list | tuple):
        return [_plain(item, message) for item in value]
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {key: _plain(item, message) for key, item in value.items()} if isinstance(value, dict) else value


def _message_data(message: Message) -> object:
    return {"id": message.id, "args": _plain(message.args, _message_data)}


def _message(data: Any) -> Any:
    if isinstance(data, dict):
        return Message(data["id"], **{name: _message(value) for name, value in data["args"].items()})
    return [_message(item) for item in data] if isinstance(data, list) else data


def _build(kind: Any, data: Any, where: str) -> Any:
    if kind is Any or (kind is type(data) and kind in _SCALARS):
        return data
    origin, args = _parts(kind)
    if origin is Union:
        if Message in args and isinstance(data, dict) and data.keys() == {"id", "args"}:
            return _message(data)
        if data is None or (type(data) in args and type(data) in _SCALARS):
            return data
        (only,) = (arg for arg in args if arg not in (NoneType, Message))
        return _build(only, data, where)
    if origin is Literal:
        if data not in args:
            raise MisfitError(Message("misfit.not-a-choice", key=where, choices=args, value=repr(data)))
        return data
    if origin is list:
        return [_build(args[0], item, f"{where}[{n}]") for n, item in enumerate(_checked(list, data, where))]
    if origin is dict:
        return {key: _build(args[1], item, f"{where}.{key}") for key, item in _checked(dict, data, where).items()}
    if dataclasses.is_dataclass(kind):
        return _record(kind, _checked(dict, data, where), where)
    return _checked(kind, data, where)


def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    """`get_origin` and `get_args`, which are too slow for each value of hundreds of findings."""
    return Union if type(kind) is UnionType else getattr(kind, "__origin__", None), getattr(kind, "__args__", ())


@cache
def _fields(kind: Any) -> tuple[dict[str, Any], list[str]]:
    """The type of each, and the names of those with no default."""
    fields = dataclasses.fields(kind)
    required = [field.name for field in fields if field.default is field.default_factory is dataclasses.MISSING]
    return {field.name: field.type for field in fields}, required


def _checked(kind: type, data: Any, where: str) -> Any:
    if type(data) is not kind and (kind, type(data)) != (float, int):
        raise MisfitError(Message("misfit.wrong-type", key=where, type=_NAMES[kind]))
    return data


def _record(kind: Any, data: dict[str, Any], where: str) -> Any:
    fields, required = _fields(kind)
    prefix = f"{where}." if where else ""
    for name in data:
        if name not in fields:
            raise MisfitError(Message("misfit.unknown-key", key=prefix + name, known=list(fields)))
    for name in required:
        if name not in data:
            raise MisfitError(Message("misfit.missing", key=prefix + name))
    return kind(**{name: _build(fields[name], value, prefix + name) for name, value in data.items()})
