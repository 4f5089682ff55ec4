"""The test of whether a reply counts: it ended properly, and it validates."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from rebut.core.nesting import TooDeepError, shallow, value_at
from rebut.llm.replies import Output, Prose, StageReply
from rebut.llm.shapes import holds_finding, keeping_repeats, names_for, word
from rebut.messages import Message, Text

END_MARKER = "=== END OF REVIEW ==="
R = TypeVar("R", bound=StageReply)

_INVALID = Message("reply.invalid-json")
# What opens and closes a model's thinking, where its server leaves that in the text.
_THINKING = {f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")} | {
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_OPENS, _CLOSES = ("|".join(map(re.escape, tags)) for tags in (_THINKING, _THINKING.values()))
_OBJECT = re.compile(r"""\{(?=\s*(?:["'}]|\Z))""")
_LANDMARK = re.compile(rf"{_OPENS}|{_CLOSES}|{_OBJECT.pattern}")
_BRACE_OR_STRING = re.compile(r"""(?s)[{}]|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?""")
_PAIR = re.compile(r"""(?<!\\)["']([\w -]+)["']\s*:\s*(?=["']([^"'\n]+)|)""")
_CODE_OR_TAG = re.compile(
    rf"(?s)```.*?```|`[^`\n]*`|(?P<opens>{_OPENS})"
    # A tag that stands as a word in a sentence is only spoken of.
    rf"|(?P<closes>(?<![ \"'])(?:{_CLOSES})|(?:{_CLOSES})(?=\r?\n))"
)


class _ReplyError(Exception):
    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


class CutOff(_ReplyError):
    """Nothing in such a reply is ever taken as a finding."""


class Malformed(_ReplyError):
    """Complete, and not what was asked for."""


class _Object(NamedTuple):
    value: dict[str, Any] | None
    """None for a broken one."""
    end: int


def parse_reply(text: str, kind: type[R]) -> R:
    if kind in (Prose, Output):
        return kind.validate({"text": _prose(text, or_json=kind is Output)})
    objects, answer = _scan(text)
    objects = [each._replace(value=_unwrapped(each.value, kind)) if each.value else each for each in objects]
    closed = [each for each in objects if each.value and _is_closed(each.value, kind)]
    broken = [each for each in objects if each.value is None]
    # A broken object may hold sound ones, so what was decoded last says nothing about how the reply ends.
    rest = text[closed[-1].end :] if closed else answer
    closing = rf"(?i)\b{kind.closing}[\"']?\s*:\s*([\"'][\w -]+[\"']|true)\s*,?\s*\}}[^{{]*$"
    if (broken or not objects) and re.search(closing, rest[-400:]):
        raise Malformed(_INVALID)
    trails = closed and broken and broken[-1].end > closed[-1].end
    if not closed or (trails and _ends_in_object(rest)):
        if answer.rstrip().endswith(END_MARKER):
            raise Malformed(_INVALID)
        raise CutOff(Message("reply.no-closing-field", name=kind.closing) if text.strip() else Message("reply.empty"))
    if trails and _lists_something({key: [value] for key, value in _PAIR.findall(rest)}, kind):
        raise Malformed(_INVALID)
    last = closed[-1].value or {}
    rivals = closed + [each for each in objects if each.end > closed[-1].end]
    # Findings before an answer that has none were left out of it.
    rivals += [] if _lists_something(last, kind) else objects
    if any(other and other != last and _lists_something(other, kind) for other, _ in rivals):
        raise Malformed(Message("reply.several-answers"))
    if broken and not _lists_something(last, kind) and _findings_in(answer):
        raise Malformed(_INVALID)
    try:
        return kind.validate(last)
    except ValueError as error:
        raise Malformed(str(error)) from None


def parse_repaired(text: str, malformed: str, kind: type[R]) -> R:
    """A repair may not lose a finding: the model that makes it does not see the change."""
    reply = parse_reply(text, kind)
    if "findings" in kind.names() and len(vars(reply)["findings"] or []) < _findings_in(after_thinking(malformed)):
        raise Malformed(Message("reply.lost-findings"))
    return reply


def json_in(text: str) -> Any:
    """The one JSON value that the text is, with or without a code fence. Raises `ValueError`."""

    def refuse(name: str) -> None:
        raise ValueError(f"{name} is no JSON value")

    bare = re.sub(r"(?s)\A```\w*\n(.*)\n```\Z", r"\1", text.strip())
    return shallow(lambda: json.loads(bare, parse_constant=refuse))


def _lists_something(found: dict[str, Any], kind: type[StageReply]) -> bool:
    lists = any(isinstance(value, list) and value for key, value in found.items() if word(key) in kind.names())
    return lists or ("findings" in kind.names() and holds_finding(found))


def _ends_in_object(text: str) -> bool:
    depth = at = 0
    while match := (_BRACE_OR_STRING if depth else _OBJECT).search(text, at):
        depth, at = depth + (match[0] == "{") - (match[0] == "}"), match.end()
    return depth > 0


def _findings_in(text: str) -> int:
    """The least that a text holds, whatever is wrong with its JSON."""
    pairs = [(word(key), value) for key, value in _PAIR.findall(text)]
    distinct = Counter(key for key, value in set(pairs) if value)
    # Other records use these names too, so only as many count as have a severity.
    untitled = min(
        max(distinct[name] for name in (*names_for("title"), *names_for("description"))),
        sum(key in names_for("severity") for key, _ in pairs),
    )
    listed = re.search(r"""(?i)(findings|issues|bugs|defects|problems)["']?\s*:\s*\[\s*(\{\s*)?["'\w]""", text)
    graded = re.search(r"""(?i)severity["']\s*:""", text) and "rulings" not in text.lower()
    return max(distinct["title"], untitled, 1) if listed or graded else 0


def _is_closed(found: dict[str, Any], kind: type[StageReply]) -> bool:
    return any(word(key) == kind.closing and value not in (None, False) for key, value in found.items())


def _unwrapped(found: dict[str, Any], kind: type[StageReply]) -> dict[str, Any]:
    """Some models put the answer under the name of the schema."""
    inner = next(iter(found.values()))
    return inner if len(found) == 1 and isinstance(inner, dict) and _is_closed(inner, kind) else found


def _prose(text: str, *, or_json: bool) -> str:
    answer = after_thinking(text).strip()
    for form in (text.strip(), answer) if or_json else ():
        with suppress(ValueError):
            if isinstance(json_in(form), dict | list):
                return form
    body, _, last = answer.rpartition("\n")
    if last.strip(" *`") != END_MARKER or not body.strip():
        raise CutOff(Message("reply.no-end-line", marker=END_MARKER))
    return body.strip()


def after_thinking(text: str) -> str:
    if opening := re.match(rf"\s*({_OPENS})", text):
        return text.partition(_THINKING[opening[1]])[2]
    tag = next((match for match in _CODE_OR_TAG.finditer(text) if match.lastgroup), None)
    return text[tag.end() :] if tag and tag["closes"] else text


def _scan(text: str) -> tuple[list[_Object], str]:
    """The JSON objects outside the model's thinking, and the text that they stand in."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=keeping_repeats)
    objects: list[_Object] = []
    at = start = 0
    while match := _LANDMARK.search(text, at):
        at = match.end()
        if match[0] in _THINKING.values():
            # Some servers' templates supply the opening tag themselves.
            objects, start = [], at
        elif closes := _THINKING.get(match[0]):
            end = text.find(closes, at)
            if end < 0:
                return [], ""
            at = end + len(closes)
            start = start if objects else at
        else:
            try:
                found, at = value_at(decoder, text, match.start())
            except json.JSONDecodeError as error:
                # What follows a broken object's start is its inside, and no answer of its own.
                found, at = None, max(at, error.pos)
            except TooDeepError as error:
                raise Malformed(error.args[0]) from None
            except ValueError:
                return [_Object(None, at)], text[start:]
            objects.append(_Object(found, at))
    return objects, text[start:]
