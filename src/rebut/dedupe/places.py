"""Which file of the project another tool means. Tools name it from the machine's root, or from their own folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from rebut.core.anchor import squeeze
from rebut.dedupe.foreign import Foreign

_INSTALLED = {"node_modules", "site-packages", "dist-packages", ".venv"}
Lines = Callable[[str], list[str] | None]


def is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path))


class Files:
    def __init__(self, known: Collection[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in known:
            self._by_name[posixpath.basename(path).lower()].append(path)
        self.meant_by = cache(self._meant_by)

    def _meant_by(self, path: str) -> list[str]:
        """The files that it can mean. Case counts only where it tells files apart, as Windows ignores it."""
        namesakes = self._by_name.get(posixpath.basename(path).lower(), [])
        options = _fitting(path.lower(), namesakes)
        return [other for other in options if path.endswith(other) or other.endswith(path)] or options


def placed(
    found: Sequence[Foreign],
    known: Collection[str],
    changed: Collection[str],
    lines: Lines,
    root: str,
    reports: Mapping[str, str],
) -> list[list[str]]:
    """For each finding, the file that it means: none for a file from elsewhere, several where nothing tells.

    `reports` has the place in the project of each file that findings were read from.
    """
    files = Files(known)
    roots = _roots(found, files)
    inside: dict[str, set[str]] = {}
    for each in found:
        if each.file and (options := files.meant_by(each.file)):
            folders = {path[: -len(each.file)] for path in options if not is_absolute(each.file)}
            inside[each.origin.report] = inside.get(each.origin.report, folders) & folders

    def place(said: Foreign) -> list[str]:
        if not (file := said.file):
            return []
        whole = posixpath.normpath(posixpath.join(said.origin.folder, file))
        if whole.startswith(f"{root}/") and (own := whole.removeprefix(f"{root}/")) in known:
            return [own]
        options = files.meant_by(file)
        if is_absolute(file):
            # Below the folder in which the report's other files lie, it is a file that git does not have.
            below = tuple(f"{folder}/" for folder in (root, *roots[said.origin.report]))
            options = [path for path in options if not _before(file, path).startswith(below)]
        report = reports.get(said.origin.report, "")
        signs: list[Callable[[str], object]] = [
            lambda path: len(path) > len(file) and path in files.meant_by(whole) and whole.endswith(f"/{path}"),
            lambda path: _has_quote(said, lines(path)),
            lambda path: len(path) > len(file) and report.startswith(path[: -len(file)]),
            lambda path: path[: -len(file)] in inside[said.origin.report],
            lambda path: f"/{file}".endswith(f"/{path}"),
            lambda path: path in changed,
        ]
        for sign in signs:
            options = (list(filter(sign, options)) if len(options) > 1 else []) or options
        return options

    return list(map(place, found))


def under_one_name(found: Sequence[Foreign]) -> list[Foreign]:
    """With no repository to look into, the findings' own relative paths stand for its files."""
    folders: dict[str, set[str]] = defaultdict(set)
    for each in found:
        folders[each.sources[0]] |= {each.origin.folder} - {""}
    tops = {
        source: posixpath.commonprefix([f"{f}/" for f in own]).rpartition("/")[0] for source, own in folders.items()
    }

    def spelled(said: Foreign) -> str | None:
        """A tool that ran in several packages has the same path for different files."""
        top = tops[said.sources[0]]
        package = said.origin.folder.removeprefix(top).strip("/") if top else ""
        return said.file and posixpath.normpath(posixpath.join(package, said.file))

    paths = list(map(spelled, found))
    relative = {path for path in paths if path and not is_absolute(path)}
    files = Files(relative)

    wholes = [posixpath.normpath(posixpath.join(each.origin.folder, each.file or "")) for each in found]
    roots: dict[str, set[str]] = defaultdict(set)
    names: dict[str, list[str]] = {}
    for path, whole in zip(paths, wholes, strict=True):
        if path and (root := _before(whole, path)):
            roots[path].add(root)
            names[whole] = [path]

    def means(whole: str, other: str) -> bool:
        """In a checkout at /app, app/main.py is not /app/main.py."""
        around = [root for root in roots[other] if whole.startswith(f"{root}/")]
        return whole.endswith(f"/{other}") and (not around or _before(whole, other) in around)

    def name(path: str, whole: str) -> str:
        options = files.meant_by(whole) + names.get(whole, []) if is_absolute(whole) else []
        return max((other for other in options if means(whole, other)), key=len, default=path)

    return [
        replace(each, file=path and name(path, whole)) for each, path, whole in zip(found, paths, wholes, strict=True)
    ]


def _fitting(path: str, namesakes: list[str]) -> list[str]:
    """The files that are the longest possible ending of the path, and those in packages that end as it does."""
    parts = [part for part in path.split("/") if part not in ("", "..")]
    for start in range(len(parts)):
        if start and parts[start - 1] in _INSTALLED:
            break
        tail = "/".join(parts[start:])
        # A bare name says too little, unless it is the whole path, or lies at the top of a checkout.
        is_bare = start and "/" not in tail
        exact = [other for other in namesakes if other.lower() == tail and (is_absolute(path) or not is_bare)]
        # A container may have one package alone, at a place of its own.
        longer = [other for other in namesakes if other.lower().endswith(f"/{tail}") and not is_bare]
        if exact or (longer and start <= 1):
            return exact + (longer if start <= 1 else [])
    return []


def _roots(found: Sequence[Foreign], files: Files) -> dict[str, set[str]]:
    """By report, where its tool had the checkout: the folders that stand before more than one of its files."""
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in found:
        if each.file and is_absolute(each.file):
            for path in files.meant_by(each.file):
                seen[each.origin.report, _before(each.file, path)].add(path)
    roots: dict[str, set[str]] = defaultdict(set)
    for (report, folder), paths in seen.items():
        roots[report] |= {folder} if folder and len(paths) > 1 else set()
    return roots


def _before(file: str, path: str) -> str:
    return file[: -len(path) - 1] if file.lower().endswith(f"/{path.lower()}") else ""


def _has_quote(said: Foreign, lines: list[str] | None) -> bool:
    first = squeeze(said.quote.strip().partition("\n")[0])
    near = (lines or [])[said.line - 1 : said.line] if said.line else lines or []
    return bool(first) and any(first in squeeze(line) for line in near)
