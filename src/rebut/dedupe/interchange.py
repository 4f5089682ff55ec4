"""Read other tools' findings: SARIF, reviewdog's rdjson and rdjsonl, rebut's reports, and JSON Lines."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from rebut.core.errors import UserError
from rebut.core.nesting import TooDeepError, value_at
from rebut.core.secrets import mask
from rebut.dedupe.foreign import Foreign, Origin, severity_of
from rebut.dedupe.places import is_absolute
from rebut.messages import Message

_FORMATS = Message("findings-file.formats")
_SPACE = re.compile(r"\s*")


class _FormatError(UserError):
    """Its text is a clause, which `parse_findings` puts into a sentence."""


def parse_findings(text: str, name: str) -> list[Foreign]:
    """In the order given. The content tells the format. Where no source is named, the file's name stands in."""
    unnamed = posixpath.splitext(posixpath.basename(name.replace("\\", "/")))[0]
    found: list[Foreign] = []
    for start, value in _values(text, name):
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            try:
                found += _read(item, unnamed)
            except _FormatError as fault:
                where = Message("findings-file.line", line=text.count("\n", 0, start) + 1)
                if isinstance(value, list):
                    where = Message("findings-file.item", number=number)
                misfit = Message("findings-file.misfit", name=name, where=where, fault=fault.text, remedy=_FORMATS)
                raise UserError(misfit) from None
    return [replace(each, origin=Origin(_path(name) or "", each.origin.folder)) for each in found]


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        try:
            value, end = value_at(decoder, text, start)
        except TooDeepError as error:
            fault = Message("findings-file.too-deep", name=name, error=error.args[0], remedy=_FORMATS)
            raise UserError(fault) from None
        except json.JSONDecodeError as error:
            fault = Message("findings-file.not-json-at", name=name, line=error.lineno, error=error.msg, remedy=_FORMATS)
            raise UserError(fault) from None
        except ValueError:
            raise UserError(Message("findings-file.not-json", name=name, remedy=_FORMATS)) from None
        yield start, value


def _read(item: Any, unnamed: str) -> list[Foreign]:
    if not isinstance(item, dict):
        raise _FormatError(Message("findings-file.no-object"))
    if "text" in item:
        return [_plain(item, unnamed)]
    if "runs" in item:
        return [found for run in _list(item, "runs") for found in _sarif(run, unnamed)]
    if "findings" in item:
        return [_reported(finding, unnamed) for finding in _list(item, "findings")]
    if "message" in item:
        return [_diagnostic(item, {}, unnamed)]
    # Protocol buffers leave an empty list out.
    if "diagnostics" in item or (isinstance(item.get("source"), dict) and item.keys() <= {"source", "severity"}):
        return [_diagnostic(each, item, unnamed) for each in _list(item, "diagnostics")]
    raise _FormatError(Message("findings-file.no-text"))


def _plain(item: Any, unnamed: str) -> Foreign:
    place = _path(_text(item, "file")), _line(item, "line"), _text(item, "quote")
    source = _text(item, "source").strip() or unnamed
    return Foreign((source,), _said(item, "text"), *place, severity_of(str(item.get("severity") or "")))


def _reported(finding: Any, unnamed: str) -> Foreign:
    text = f"{_said(finding, 'title')}\n{_text(finding, 'description')}".strip()
    sources = tuple(map(str, _list(finding, "sources")))
    return replace(_plain(finding | {"text": text}, unnamed), sources=sources or (unnamed,))


def _diagnostic(item: Any, result: Any, unnamed: str) -> Foreign:
    source = _text(item, "source.name") or _text(result, "source.name") or unnamed
    level = str(_at(item, "severity") or _at(result, "severity") or "")
    place = _path(_text(item, "location.path")), _line(item, "location.range.start.line"), ""
    severity = severity_of({"1": "error", "3": "info"}.get(level, level))
    return Foreign((source,), _said(item, "message"), *place, severity, _text(item, "code.value"))


def _sarif(run: Any, unnamed: str) -> Iterator[Foreign]:
    source, rules = _text(run, "tool.driver.name") or unnamed, _list(run, "tool.driver.rules")
    extensions = [rule for part in _list(run, "tool.extensions") for rule in _list(part, "rules")]
    by_id = {_text(rule, "id"): rule for rule in (*extensions, *rules)}
    for result in _list(run, "results"):
        if _text(result, "kind") in ("pass", "notApplicable") or _text(result, "baselineState") == "absent":
            continue
        # One that is under review or was rejected does not hold.
        if any(_text(each, "status") in ("", "accepted") for each in _list(result, "suppressions")):
            continue
        name = _text(result, "ruleId") or _text(result, "rule.id")
        rule = by_id.get(name) if name else _item(rules, _at(result, "ruleIndex"))
        place = _at(_item(_list(result, "locations"), 0), "physicalLocation")
        folder, path = _located(run, _at(place, "artifactLocation"))
        level = _text(result, "level") or _text(rule, "defaultConfiguration.level")
        where = path, _line(place, "region.startLine"), _text(place, "region.snippet.text")
        about = severity_of(level), name or _text(rule, "id"), Origin(folder=folder)
        yield Foreign((source,), _message(result, rule), *where, *about)


def _located(run: Any, location: Any) -> tuple[str, str | None]:
    """The absolute folder that a path starts from, if the run tells it, and the path."""
    if not _text(location, "uri"):
        location = _at(_item(_list(run, "artifacts"), _at(location, "index")), "location")
    if not (path := _uri_path(_text(location, "uri"))):
        return "", None
    bases = dict(given) if isinstance(given := _at(run, "originalUriBaseIds"), dict) else {}
    # A base may have a base of its own. Each is taken once, since they can form a circle.
    while not is_absolute(path) and (location := bases.pop(_text(location, "uriBaseId"), None)):
        if is_absolute(base := _uri_path(_text(location, "uri"))):
            return base, path
        path = posixpath.normpath(posixpath.join(base, path))
    started_in = _uri_path(_text(_item(_list(run, "invocations"), 0), "workingDirectory.uri"))
    return started_in if is_absolute(started_in) and not is_absolute(path) else "", path


def _uri_path(uri: str) -> str:
    # Tools also write `file://C:/a.py` and `file://src/a.py`, where a host's name would stand.
    path = unquote(re.sub(r"(?i)^file:(?://localhost(?=/))?(/?)/*", r"\1", uri.replace("\\", "/")))
    return _path(re.sub(r"^/(?=[A-Za-z]:)", "", path)) or ""


def _message(result: Any, rule: Any) -> str:
    template = (_at(rule, "messageStrings") or {}) if _text(result, "message.id") else {}
    named = template.get(_text(result, "message.id")) if isinstance(template, dict) else None
    text = _text(result, "message.text") or _text(result, "message.markdown") or _text(named, "text")
    if arguments := {str(n): str(value) for n, value in enumerate(_list(result, "message.arguments"))}:
        text = re.sub(r"\{\{|\}\}|\{(\d+)\}", lambda m: arguments.get(m[1], m[0]) if m[1] else m[0][0], text)
    if text := text.strip() or _text(rule, "shortDescription.text").strip() or _text(result, "ruleId").strip():
        return text
    raise _FormatError(Message("findings-file.no-message"))


def _at(data: Any, path: str) -> Any:
    for key in path.split("."):
        if data is not None and not isinstance(data, dict):
            raise _FormatError(Message("findings-file.not-in-object", path=path))
        data = None if data is None else data.get(key)
    return data


def _text(data: Any, path: str) -> str:
    if not isinstance(value := _at(data, path), str | None):
        raise _FormatError(Message("findings-file.not-text", path=path))
    # JSON can spell half of a surrogate pair, which no later encoding accepts.
    return (value or "").encode(errors="replace").decode()


def _said(data: Any, path: str) -> str:
    if not (text := _text(data, path).strip()):
        raise _FormatError(Message("findings-file.empty", path=path))
    return text


def _list(data: Any, path: str) -> list[Any]:
    if not isinstance(value := _at(data, path), list | None):
        raise _FormatError(Message("findings-file.not-a-list", path=path))
    return value or []


def _item(items: list[Any], index: Any) -> Any:
    return items[index] if isinstance(index, int) and 0 <= index < len(items) else None


def _line(data: Any, path: str) -> int | None:
    if (value := _at(data, path)) in (None, ""):
        return None
    if not (digits := re.fullmatch(r"(\d{1,9})(\.0*)?", str(value).strip())):
        raise _FormatError(Message("findings-file.not-a-line", path=path, value=repr(mask(str(value))[:40])))
    return int(digits[1]) or None


def _path(text: str) -> str | None:
    return posixpath.normpath(text.strip().replace("\\", "/")) if text.strip() else None
