"""JSON, TOML and YAML: the same values, of the same types and in the same order."""

import json
import re
import tomllib

from rebut.gate.harmless.comments import directives


def same(suffix: str, old: str, new: str) -> bool:
    if suffix == ".json":
        return _json(old) == _json(new)
    read = _toml if suffix == ".toml" else _yaml
    return read(old) == read(new) and _directives(old) == _directives(new)


def _number(written: str) -> tuple[str]:
    """As it is written, since readers differ in how they round."""
    return (written,)


def _json(text: str) -> str:
    return repr(json.loads(text, object_pairs_hook=lambda pairs: {0: pairs}, parse_int=_number, parse_float=_number))


def _toml(text: str) -> str:
    return repr(tomllib.loads(text, parse_float=_number))


def _yaml(text: str) -> list[object]:
    """Whether a scalar is quoted counts, since readers differ in what they make of a plain `no` or `010`."""
    import yaml

    if re.search(r"(?<!\$)\{\{|\{%", text):
        raise ValueError("a template")
    try:
        events = list(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    names = ("anchor", "tag", "value", "version", "tags")
    return [
        (type(event), [getattr(event, name, None) for name in names], bool(getattr(event, "style", None)))
        for event in events
    ]


def _directives(text: str) -> list[object]:
    """A `#` in a string of several lines is taken for a comment too, which only makes the rule stricter."""
    pieces = re.finditer(r"""(?<![^\s=\[{,])("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|#.*""", text)
    return directives(text, [found.span() for found in pieces if not found[1]])
