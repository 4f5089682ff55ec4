"""Pass on speeches while they arrive: masked, and one speaker at a time, though all are asked at once."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Protocol

from rebut.advice.views import Speech
from rebut.core import secrets
from rebut.llm.parse import after_thinking

STANCE = re.compile(r"(?im)^[^\w\n]*AGREEMENT\W+(yes|no)\W*\Z")
_CLOSING = re.compile(r"(?im)^[^\w\n]*(AGREEMENT\W+(yes|no)\b|END OF REVIEW)")
_BLOCK = re.compile(r"(?s)```.*?(?:```|(\Z))")
_LINE_END = re.compile(r"[.!?。！？][*_\"')”]*\r?\n|\n\s*\n")
# A secret can hold a full stop, so a line is not cut inside quotes, nor once it has begun to assign.
_SENTENCES = re.compile(r"""(?:[^=:："'`|]|(?<=\w)'|`[^`]*`|"[^"]*")*(?:[.!?](?= )|[。！？])""")
_BREAK = re.compile(r"[ \n。！？]")
_SECRET_REACH = 100_000
"""Beyond this length, masking it all anew for each piece is too slow, and the rest waits for the end."""


class Audience(Protocol):
    def begin(self, speech: Speech) -> None: ...

    def more(self, text: str) -> None:
        """The next piece of the speech that has begun."""

    def end(self, *, whole: bool) -> None: ...


def without_stance(text: str) -> str:
    return STANCE.sub("", text).strip()


def settled(text: str, mask: Callable[[str], str]) -> str:
    """The start of an unfinished speech that can be shown: what follows will not turn any of it into a secret."""
    text = mask(after_thinking(text).lstrip())
    ends = [text.find(word) for word in secrets.suspects_in(text)]
    ends += [match.start() for match in _CLOSING.finditer(text)]
    ends += [match.start() for match in _BLOCK.finditer(text) if match[1] is not None]
    text = text[: min(ends, default=len(text))]
    done, start = max((match.end() for match in _LINE_END.finditer(text)), default=0), text.rfind("\n") + 1
    if sentences := _SENTENCES.match(text, start):
        done = sentences.end()
    return text[:done].rstrip()


@dataclass
class _Turn:
    """The listener of one question."""

    transcript: "Transcript"
    speech: Speech
    """Its text is what may be shown by now."""
    heard: str = ""
    whole: bool | None = None
    """None until it has ended."""

    def hear(self, text: str) -> None:
        with self.transcript.lock:
            fresh, self.heard = text[len(self.heard) :], text
            if self.whole is None and (not text or _BREAK.search(fresh)) and len(text) < _SECRET_REACH:
                ready = settled(text, self.transcript.mask)
                if not text or not self.speech.text.startswith(ready):
                    self.speech.text = ready
                    self.transcript.pass_on()

    def end(self, answer: str | None) -> None:
        with self.transcript.lock:
            self.whole = answer is not None
            if answer is not None:
                self.speech.text = without_stance(self.transcript.mask(answer))
            self.transcript.pass_on()


class Transcript:
    """Of one round."""

    def __init__(self, audience: Audience, mask: Callable[[str], str]) -> None:
        self._audience, self.mask, self.lock = audience, mask, Lock()
        self._turns: list[_Turn] = []
        self._shown = ""
        """Of the first turn, which has the floor."""

    def listener(self, speech: Speech) -> _Turn:
        self._turns.append(_Turn(self, speech))
        return self._turns[-1]

    def pass_on(self) -> None:
        while self._turns:
            turn = self._turns[0]
            if not (text := turn.speech.text).startswith(self._shown):
                # A new attempt, or the answer after a tool call.
                self._end(whole=False)
            if text != self._shown and turn.whole is not False:
                if not self._shown:
                    self._audience.begin(turn.speech)
                self._audience.more(text[len(self._shown) :])
                self._shown = text
            if turn.whole is None:
                return
            self._end(whole=turn.whole)
            del self._turns[0]

    def close(self) -> None:
        """Ends the turns that were interrupted, or whose question was never put."""
        with self.lock:
            for turn in self._turns:
                turn.whole = bool(turn.whole)
            self.pass_on()

    def _end(self, *, whole: bool) -> None:
        if self._shown:
            self._audience.end(whole=whole)
        self._shown = ""
