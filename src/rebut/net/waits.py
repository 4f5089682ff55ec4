"""How long a service asks to be left alone, from the many places where services say so."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

_NUMBER = r"\d{1,16}(?:\.\d+)?"
_DURATION = rf"(?:{_NUMBER} ?(?:ms|[dhms]))+"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
_IN_MESSAGE = rf"(?i)(?:try again|retry|reset) (?:in|after) ({_DURATION})(?!illi)"
_DATE_IN_MESSAGE = r"\d{4}-\d\d-\d\d(?: at |[ T])\d\d:\d\d(?::\d\d)?(?:Z| UTC|[+-]\d\d:\d\d)?"


class Hint(NamedTuple):
    wait: float | None
    reset: str
    """In the service's own words."""


def hint_of(headers: Mapping[str, str], message: str, delay: str, now: float, *, limited: bool) -> Hint:
    """The windows of rate limits are in the headers of every response, and count only if it was `limited`."""
    said = re.search(_IN_MESSAGE, message)
    milliseconds = headers.get("retry-after-ms")
    told = (milliseconds and f"{milliseconds}ms", headers.get("retry-after"), delay, said and said[1])
    hints = [hint for text in told if text and (hint := _read(text, now))] + (_windows(headers, now) if limited else [])
    hint = hints[0] if hints else Hint(None, "")
    # Such a date may have no zone, so it is quoted and never waited for.
    date = re.search(_DATE_IN_MESSAGE, message) if re.search("reset|regain access|重置", message) else None
    return Hint(hint.wait, date[0]) if date else hint


def _windows(headers: Mapping[str, str], now: float) -> list[Hint]:
    """Those that may be used up, the last to reopen first."""
    names = [name for name in headers if "ratelimit" in name and "reset" in name]
    spent = [name for name in names if headers.get(name.replace("reset", "remaining"), "0") == "0"]
    return sorted((hint for name in spent or names if (hint := _read(headers[name], now))), reverse=True)


def _read(text: str, now: float) -> Hint | None:
    if re.fullmatch(_DURATION, text):
        parts = re.findall(rf"({_NUMBER}) ?(ms|[dhms])", text)
        return Hint(sum(float(number) * _SECONDS[unit] for number, unit in parts), f"in {text}")
    if re.fullmatch(_NUMBER, text):
        # Seconds from now, or a Unix time in seconds or milliseconds.
        if (number := float(text)) < 1e9:
            return Hint(number, f"in {text} s")
        return Hint(max(0, (number / 1_000 if number > 1e12 else number) - now), f"{text} (Unix time)")
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            return Hint(max(0, moment.timestamp() - now) if moment.tzinfo else 0, text)
    return None
