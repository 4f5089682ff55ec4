"""The tool that finds, lists, reads and searches the source of installed dependencies."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rebut.core import paths
from rebut.core.job import CannotRunError
from rebut.core.secrets import MASK
from rebut.git.command import Git
from rebut.git.tree import MAX_FILE_BYTES, decode, split_lines
from rebut.llm.tools import Tool, ToolError, clean_path, from_line, paged

if TYPE_CHECKING:
    from rebut.review.package_folders import Found, PackageFolders

_MOST_HITS, _MOST_ALIKE = 300, 20
# Other hidden folders hold settings, or what the user's own runs made of the live files.
_HIDDEN = re.compile(r"\.(?!(pnpm|store|bun)$).*|__pycache__|direct_url\.json|npmrc", re.DOTALL)
_GREP = "grep --no-index --no-exclude-standard --no-textconv --no-color --no-column --no-full-name -I -E -z -n -o -e"


class _Place(NamedTuple):
    name: str
    path: Path


def dependency_tool(packages: Callable[[], "PackageFolders"], mask: Callable[[str], str]) -> Tool:
    def run(path: str, pattern: str = "", line: int = 1, page: int = 1) -> str:
        try:
            with packages().held() as found:
                return _Reader(found, mask).answer(clean_path(path), pattern, line, page)
        except CannotRunError as error:
            raise ToolError(mask(str(error.detail))) from None
        except (OSError, ValueError):
            raise ToolError(f"{path} cannot be read") from None

    description = (
        "Source of installed packages. path is a package, or a folder or file in one, as `yaml/loader.py`; "
        "`.` lists the package folders. With pattern, it greps there."
    )
    optional = {"pattern": "string", "line": "integer", "page": "integer"}
    return Tool("dependency", description, {"path": "string"}, optional, run)


class _Reader:
    def __init__(self, found: "Found", mask: Callable[[str], str]) -> None:
        self._roots = [_Place(*pair) for pair in found.folders.items()]
        self._hidden, self._mask = found.hidden, mask

    def answer(self, path: str, pattern: str, line: int, page: int) -> str:
        if not self._roots:
            return "(no installed packages were found for this change)"
        if pattern and not path:
            raise ToolError("name a package to search")
        if not (places := self._find(path, _same)[:1] or self._find(path, _versioned) if path else self._roots):
            alike = ", ".join(place.name for place in self._find(path, _within)[:_MOST_ALIKE])
            hint = f"alike are {alike}" if alike else "`.` lists the package folders"
            raise ToolError(f"nothing that may be read is at {path}; {hint}")
        if len(places) > 1 or not path:
            return paged(["Name one of these:\n", *map(_listed, places)], page)
        (place,) = places
        if pattern:
            return paged(list(self._search(place, pattern)), page) or "(no match)"
        if place.path.is_dir():
            return paged([f"{place.name}/\n", *(_listed(one, place) for one in self._children(place))], page)
        if (lines := self._lines(place.path)) is None:
            raise ToolError(f"{place.name} is binary or too large")
        return f"{place.name}\n{from_line(lines, line)}"

    def _find(self, path: str, alike: Callable[[str, str], bool]) -> list[_Place]:
        """In the package folder that it starts with, else in any."""
        starts = [(root, path[len(root.name) + 1 :]) for root in self._roots if f"{path}/".startswith(f"{root.name}/")]
        starts = starts or [(root, path) for root in self._roots]
        return [place for root, rest in starts for place in self._walk(root, rest, alike)]

    def _walk(self, place: _Place, rest: str, alike: Callable[[str, str], bool]) -> Iterator[_Place]:
        first, _, rest = rest.partition("/")
        if not first:
            yield place
        elif place.path.is_dir():
            children = self._children(place, lambda name: alike(first, name))
            exact = [child for child in children if child.name.endswith(f"/{first}")]
            yield from (found for child in exact or children for found in self._walk(child, rest, alike))

    def _children(self, place: _Place, wanted: Callable[[str], bool] = bool) -> list[_Place]:
        entries = (entry for entry in sorted(place.path.iterdir()) if wanted(entry.name))
        return [_Place(f"{place.name}/{entry.name}", entry) for entry in entries if self._shows(entry)]

    def _shows(self, path: Path) -> bool:
        """Both by its name and by where its links lead. Those of a workspace lead into the live work tree."""
        real = Path(os.path.realpath(path))
        inside = [real.relative_to(root.path) for root in self._roots if real.is_relative_to(root.path)]
        if not inside or real in self._hidden or not (real.is_file() or real.is_dir()):
            return False
        is_secret = real.is_file() and (paths.is_secret(inside[0].as_posix()) or paths.is_secret(path.name))
        return not is_secret and not any(map(_HIDDEN.fullmatch, (path.name, *inside[0].parts)))

    def _lines(self, file: Path) -> list[str] | None:
        if file.stat().st_size > MAX_FILE_BYTES or b"\0" in (data := file.read_bytes()):
            return None
        return split_lines(self._mask(decode(data)))

    def _search(self, place: _Place, pattern: str) -> Iterator[str]:
        real = place.path.resolve()
        folder, last, hits = real if real.is_dir() else real.parent, "", 0
        lines: list[str] = []
        for name, number in _matches(folder, "." if real.is_dir() else real.name, pattern):
            if name != last:
                last, lines = name, (self._shows(folder / name) and self._lines(folder / name)) or []
            # A line that holds a secret never matches: a search could otherwise spell the secret out.
            if number <= len(lines) and MASK not in lines[number - 1]:
                if (hits := hits + 1) > _MOST_HITS:
                    yield "(more matches; narrow the search)"
                    return
                shown = f"{place.name}/{name}" if real.is_dir() else place.name
                yield f"{shown}:{number}: {lines[number - 1].strip()[:300]}\n"


def _matches(folder: Path, under: str, pattern: str) -> Iterator[tuple[str, int]]:
    """By git, which follows no link and searches in the order of the names."""
    git, last = Git(folder, {"GIT_DIR": os.devnull, "GIT_LITERAL_PATHSPECS": "1"}), None
    with git.start(*_GREP.split(), pattern, "--", under) as process:
        assert process.stdout
        try:
            for row in (line.split(b"\0", 2) for line in process.stdout):
                if len(row) == 3 and row[1].isdigit() and row[:2] != last:
                    last = row[:2]
                    yield os.fsdecode(row[0]), int(row[1])
            if process.wait() > 1:
                raise ToolError("that is not a valid pattern")
        finally:
            process.kill()


def _listed(place: _Place, within: _Place | None = None) -> str:
    name = place.name.removeprefix(f"{within.name}/") if within else place.name
    return f"{name}{'/' * place.path.is_dir()}\n"


def _plain(name: str) -> str:
    """Go writes a capital as `!` and its small letter."""
    return name.lower().replace("!", "").replace("_", "-")


def _same(asked: str, name: str) -> bool:
    return asked == name


def _versioned(asked: str, name: str) -> bool:
    pattern = rf"{re.escape(_plain(asked))}(\.py|(@v?|-)\d+\.\d.*(?<!-info))?"
    return bool(re.fullmatch(pattern, _plain(name)))


def _within(asked: str, name: str) -> bool:
    return _plain(asked) in _plain(name)
