"""A program at a terminal: keys go in through a pty, and an emulator shows what a person would see."""

import re
import sys
import time
from collections.abc import Callable
from typing import Any

import pexpect
import pyte

from .outlet import at_end, environment

_WAIT_SECONDS, _QUIET_SECONDS = 10, 0.1
_KEYS = {"enter": "\r", "tab": "\t", "space": " ", "backspace": "\x7f", "escape": "\x1b", "esc": "\x1b"}
_KEYS |= {"shift+tab": "\x1b[Z", "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}
_KEYS |= {name: f"\x1b[{n}~" for n, name in enumerate(("home", "insert", "delete", "end", "pageup", "pagedown"), 1)}
_KEYS |= {f"f{n}": f"\x1b[[{letter}" for n, letter in enumerate("ABCDE", 1)}
_KEYS |= {f"f{n}": f"\x1b[{code}~" for n, code in enumerate((17, 18, 19, 20, 21, 23, 24), 6)}
_KEYS |= {f"ctrl+{chr(code + 96)}": chr(code) for code in range(1, 27)}
# As pyte numbers a private mode.
_APPLICATION_ARROWS = 1 << 5


class _Screen(pyte.Screen):
    def __init__(self, columns: int, rows: int, answer: Callable[[str], object]) -> None:
        super().__init__(columns, rows)
        self._answer = answer
        self.scrolled: list[str] = []

    def row(self, number: int) -> str:
        return "".join(self.buffer[number][column].data for column in range(self.columns)).rstrip()

    def index(self) -> None:
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.row(0))
        super().index()

    def write_process_input(self, data: str) -> None:
        self._answer(data)

    # pyte raises for the private forms of these two, which programs send to find out what a terminal can do.
    def select_graphic_rendition(self, *attrs: int, **private: Any) -> None:
        pass

    def report_device_status(self, mode: int = 0, **private: Any) -> None:
        super().report_device_status(mode)


class Terminal:
    def __init__(
        self,
        command: str | list[str],
        *,
        rows: int = 24,
        columns: int = 100,
        env: dict[str, object] | None = None,
        cwd: str | None = None,
    ) -> None:
        program, *arguments = ["bash", "-c", command] if isinstance(command, str) else command
        # The one that pyte emulates.
        variables = environment({"TERM": "linux", **(env or {})})
        self._child = pexpect.spawn(program, arguments, cwd=cwd, env=variables, dimensions=(rows, columns))
        self._screen = _Screen(columns, rows, self._child.send)
        self._stream = pyte.ByteStream(self._screen)
        at_end.append(self._end)

    @property
    def screen(self) -> str:
        self._settle()
        return self._shown()

    def send(self, text: str) -> None:
        self._settle()
        self._screen.scrolled.clear()
        self._child.send(text.replace("\r\n", "\r").replace("\n", "\r"))

    def press(self, *keys: str) -> None:
        for key in keys:
            name = key.lower().removeprefix("arrow").replace("control", "ctrl").replace("-", "+")
            if len(key) > 1 and name not in _KEYS:
                raise ValueError(f"no key is called {key!r}; use names such as Enter, Down and Ctrl+C")
            sent = _KEYS.get(name, key)
            if _APPLICATION_ARROWS in self._screen.mode and name in ("up", "down", "right", "left"):
                sent = sent.replace("[", "O")
            self.send(sent)

    def wait_for(self, wanted: str | re.Pattern[str], timeout: float = _WAIT_SECONDS) -> None:
        """On the screen, or in what has scrolled off it since the last key."""
        pattern = wanted if isinstance(wanted, re.Pattern) else re.compile(re.escape(wanted.rstrip()))
        deadline = time.monotonic() + timeout
        while not pattern.search("\n".join([*self._screen.scrolled, self._shown()])):
            if self._child.flag_eof or time.monotonic() > deadline:
                ended = "the program ended, and " if self._child.flag_eof else ""
                raise AssertionError(f"{ended}the terminal did not show {wanted!r}")
            self._read(_QUIET_SECONDS)

    def exit_code(self, timeout: float = _WAIT_SECONDS) -> int:
        """As a shell gives it: 130 after Ctrl+C."""
        deadline = time.monotonic() + timeout
        while self._child.isalive():
            if time.monotonic() > deadline:
                raise AssertionError(f"the program still runs after {timeout:g} s")
            if not self._read(_QUIET_SECONDS):
                time.sleep(0.005)
        self._settle()
        return int(128 + self._child.signalstatus if self._child.signalstatus else self._child.exitstatus)

    def _shown(self) -> str:
        return "\n".join(map(self._screen.row, range(self._screen.lines))).rstrip()

    def _read(self, seconds: float) -> bool:
        try:
            self._stream.feed(self._child.read_nonblocking(65_536, seconds))
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        return True

    def _settle(self) -> None:
        """A spinner never rests, so only for a second."""
        deadline = time.monotonic() + 1
        while self._read(_QUIET_SECONDS) and time.monotonic() < deadline:
            pass

    def _end(self, failed: bool) -> None:
        if failed:
            print(*(f"[terminal] {row}".rstrip() for row in self.screen.split("\n")), sep="\n", file=sys.stderr)
        self._child.close(force=True)
