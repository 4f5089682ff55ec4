"""The read-only tools that a reviewer has on the frozen trees. No shell, no git, and every answer is bounded."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any

from rebut.core.record import dataclass
from rebut.core.run import Picture
from rebut.core.text import count
from rebut.git.change import Change
from rebut.git.command import GitError
from rebut.git.partial import NotFetchedError
from rebut.git.view import View
from rebut.llm.shapes import word

PAGE_CHARS = 16_000
MAX_READ_CHARS = 400_000
READ_LIMIT_REACHED = "error: this review has read all that it may. Give your answer now."
# What other agents' tools call these parameters, and so what models have learnt.
_OTHER_NAMES = {
    "path": ("file", "file_path", "filepath", "filename", "directory", "dir", "folder"),
    "line": ("start_line", "line_start", "from_line", "offset"),
    "pattern": ("query", "regex"),
    "name": ("symbol",),
    "script": ("code",),
}


class ToolError(Exception):
    """Told to the reviewer, who may try again."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    required: dict[str, str]
    optional: dict[str, str]
    """Both map a parameter's name to its JSON type."""
    run: Callable[..., str]
    for_programs: bool = True
    """False where only a conversation that rebut holds itself may call it."""
    pictures: dict[str, Picture] = field(default_factory=dict)
    """By id, those that its runs have taken."""

    def pictures_in(self, result: str) -> list[Picture]:
        return [picture for picture in list(self.pictures.values()) if picture.id in result]

    @property
    def kinds(self) -> dict[str, str]:
        return self.required | self.optional

    @property
    def parameters(self) -> dict[str, Any]:
        properties = {name: {"type": kind} for name, kind in self.kinds.items()}
        return {"type": "object", "properties": properties, "required": list(self.required)}

    def call(self, arguments: str) -> str:
        try:
            said = json.loads(arguments or "{}", strict=False)
            said = json.loads(said, strict=False) if isinstance(said, str) else said
            given = {word(name): value for name, value in said.items() if value is not None}
        except (ValueError, AttributeError, RecursionError):
            raise ToolError("the arguments must be one JSON object") from None
        taken = {}
        for name, kind in self.kinds.items():
            key = next((key for key in (name, *_OTHER_NAMES.get(name, ())) if key in given), None)
            if key and ((value := given.pop(key)) != "" or name in self.required):
                is_number = kind == "integer" and re.fullmatch(r"\d{1,9}(\.0)?", str(value))
                taken[name] = int(float(value)) if is_number else value
        fits = all(isinstance(value, int if self.kinds[name] == "integer" else str) for name, value in taken.items())
        if not fits or self.required.keys() - taken.keys():
            raise ToolError(f"the arguments must fit {json.dumps(self.parameters)}")
        ignored = f"(no such parameter, so ignored: {', '.join(given)[:200]})\n" if given else ""
        return ignored + self.run(**taken)


def named(tools: Sequence[Tool], name: str) -> Tool:
    # Some servers leave the namespace or a control token of the model's template on it.
    bare = word(name.partition("<|")[0].rpartition(".")[2])
    if found := next((tool for tool in tools if tool.name in (name, bare)), None):
        return found
    raise ToolError(f"the tools are {', '.join(tool.name for tool in tools)}")


def call_tool(tools: Sequence[Tool], name: str, arguments: str) -> tuple[bool, str]:
    """Whether it worked, and what the reviewer is told."""
    try:
        return True, named(tools, name).call(arguments)
    except ToolError as error:
        return False, f"error: {error}"


def reading_tools(change: Change) -> list[Tool]:
    reader = _Reader(change)
    pages, sided = {"page": "integer"}, {"side": "string"}
    sides = 'side is "head" (default) or "base".'
    return [
        Tool("diff", "The diff of one changed file, or of all.", {}, {"path": "string"} | pages, reader.diff),
        Tool("read", f"A file from a line on. {sides}", {"path": "string"}, {"line": "integer"} | sided, reader.read),
        Tool(
            "grep",
            f"Lines that match a POSIX extended regular expression, under a path or glob. {sides}",
            {"pattern": "string"},
            {"path": "string"} | sided | pages,
            reader.grep,
        ),
        Tool("list", f"The files under a folder. {sides}", {}, {"path": "string"} | sided | pages, reader.list_files),
        Tool("find_references", f"Every use of a name. {sides}", {"name": "string"}, sided | pages, reader.references),
    ]


class _Reader:
    def __init__(self, change: Change) -> None:
        self._change = change

    def diff(self, path: str = "", page: int = 1) -> str:
        files = [file for file in self._change.files if clean_path(path) in ("", file.path, file.old_path)]
        if not files:
            raise ToolError(f"{path} is not among the changed files under review")
        return paged([piece for file in files for piece in self._change.pieces(file, PAGE_CHARS)], page)

    def read(self, path: str, line: int = 1, side: str = "head") -> str:
        lines = self._view(side).lines(clean_path(path))
        if lines is None:
            raise ToolError(f"{path} is no readable file in {side}: it is missing, secret, excluded, binary or a link")
        return from_line(lines, line)

    def grep(self, pattern: str, path: str = "", side: str = "head", page: int = 1) -> str:
        return self._search(side, page, pattern, "-I", under=clean_path(path))

    def references(self, name: str, side: str = "head", page: int = 1) -> str:
        return self._search(side, page, name, "-I", "-F", "-w")

    def list_files(self, path: str = "", side: str = "head", page: int = 1) -> str:
        prefix = f"{clean_path(path)}/".lstrip("/")
        found = [f"{name}\n" for name in self._view(side).paths if name.startswith(prefix)]
        if not found:
            raise ToolError(f"{side} has no files under {path}")
        return paged(found, page)

    def _search(self, side: str, page: int, pattern: str, *flags: str, under: str = "") -> str:
        most = 2_000
        try:
            hits = self._view(side).grep(pattern, *flags, under=under, most=most)
        except NotFetchedError:
            raise ToolError("this partial clone lacks some of these files; search under a narrower path") from None
        except (GitError, ValueError):
            raise ToolError("that is not a valid pattern or path") from None
        rows = [f"{path}:{number}: {text.strip()[:300]}\n" for path, number, text in hits]
        return paged([*rows, "(more matches; narrow the search)"] if len(rows) == most else rows, page) or "(no match)"

    def _view(self, side: str) -> View:
        if (side := side.lower()) not in ("head", "base"):
            raise ToolError('side is "head" or "base"')
        return self._change.head if side == "head" else self._change.base


def clean_path(path: str) -> str:
    return "" if (clean := posixpath.normpath(path).strip("/")) == "." else clean


def from_line(lines: list[str], line: int) -> str:
    text = ""
    for number in range(max(1, line), len(lines) + 1):
        row = _row(f"{number}: {lines[number - 1]}")
        if text and len(text) + len(row) > PAGE_CHARS:
            return f"{text}({len(lines)} lines in all; go on with line={number})"
        text += row
    return text or f"(the file has {len(lines)} lines)"


def _row(text: str) -> str:
    return f"{text}\n" if len(text) < PAGE_CHARS else f"{text[:PAGE_CHARS]}(the line goes on)\n"


def paged(rows: list[str], page: int, size: int = PAGE_CHARS) -> str:
    pages = [""]
    for row in rows:
        if pages[-1] and len(pages[-1]) + len(row) > size:
            pages.append("")
        pages[-1] += row
    if not 1 <= page <= len(pages):
        raise ToolError(f"the answer has {count(len(pages), 'page')}")
    return pages[page - 1] + (f"(page {page} of {len(pages)})" if len(pages) > 1 else "")
