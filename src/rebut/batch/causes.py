"""Group failures by their cause, and make an item of each cause."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from rebut.batch.logs import Failure
from rebut.batch.records import Item
from rebut.core import paths
from rebut.core.text import count
from rebut.git.view import View
from rebut.messages import Message, Text

_MOST_FILES, _MOST_LISTED, _EXAMPLES, _EXAMPLE_CHARS = 100, 200, 3, 3_000
_LINT_RULE = re.compile(r"^(?:\w+\[)?(?!TS\d)([A-Z]{1,5}\d{3,4})\b")
_CALLED = re.compile(r"where .*? = (?:[\w.]+\.|<[^>]*>\.|<function (?:[\w.]+\.)?)?(\w+)(?: at 0x[\w.]+>)?\(")
_BUILT_IN = ("len", "str", "int", "float", "list", "set", "tuple", "dict", "sorted", "sum", "round", "abs", "approx")


class Places:
    """Which files of the project a log means: it may be from another machine, or from the folder `here`."""

    def __init__(self, files: Collection[str], shows: Callable[[str], bool], here: str = "") -> None:
        self._shows, self._here = shows, here
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in files:
            self._by_name[posixpath.basename(path)].append(path)

    def placed(self, failures: Sequence[Failure]) -> list[Failure]:
        """With only the frames that lie in the project, named from its root."""
        return [failure for failure in map(self._placed, failures) if failure.name or failure.frames]

    def ambiguous(self, failures: Sequence[Failure]) -> list[str]:
        """The paths of the diagnostics that `placed` leaves out, although they are the project's."""
        return sorted({f.frames[0][0] for f in failures if not f.name and self._meant_by(f.frames[0][0])[1:]})

    def _placed(self, failure: Failure) -> Failure:
        meant = [(self._meant_by(path), line) for path, line in failure.frames]
        frames = [(options[0], line) for options, line in meant if len(options) == 1]
        if all(self._shows(path) for options, _ in meant for path in options):
            return replace(failure, frames=frames)
        message = failure.message.partition("\n")[0]
        text = "\n".join([*(f"{path}:{line}" for path, line in frames), message])
        return Failure(failure.name, message, frames, text, withheld=True)

    def _meant_by(self, path: str) -> list[str]:
        path = path.replace("\\", "/")
        near = posixpath.normpath(posixpath.join(self._here, path))
        path = "/" + posixpath.normpath(path).lstrip("/")
        if re.search(r"/(site-packages|dist-packages|node_modules|lib/python[\d.]+)/", path):
            return []
        named = self._by_name.get(posixpath.basename(path), [])
        if near in named:
            return [near]
        above = [known for known in named if path.endswith(f"/{known}")]
        return [max(above, key=len)] if above else [known for known in named if known.endswith(path)]


def identity(failure: Failure) -> str:
    """The same in a log and in JUnit XML, and after lines have moved."""
    if failure.name:
        return re.sub(r"\.py\b", "", failure.name).replace("::", ".").replace("/", ".")
    return f"{failure.frames[0][0]}: {_without_numbers(failure.message)}"


def cause_of(failure: Failure) -> tuple[str, ...]:
    first = failure.message.partition("\n")[0]
    if not failure.name:
        # A linter's rule has one remedy. A type checker's message names what has changed.
        rule = _LINT_RULE.match(first)
        return ("rule", rule[1]) if rule else ("message", _without_numbers(first))
    kind = "AssertionError" if first.startswith("assert ") else first.partition(":")[0]
    path, line = failure.frames[-1] if failure.frames else ("", 0)
    if path and not paths.is_test(path) and kind not in ("ImportError", "ModuleNotFoundError"):
        return "raised", _without_numbers(kind), path, str(line)
    if kind != "AssertionError":
        return "message", _without_numbers(first)
    if called := [name for name in _CALLED.findall(failure.message) if name not in _BUILT_IN]:
        return "result", called[0]
    shape = re.sub(r"""(['"]).*?\1""", "''", first.removeprefix("AssertionError: "))
    return "assertion", path or failure.name.partition("::")[0] * ("::" in failure.name), _without_numbers(shape)


def items_of(failures: Sequence[Failure], view: View) -> list[Item]:
    groups: defaultdict[tuple[str, ...], list[Failure]] = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: (failure.name, failure.frames, failure.message)):
        groups[cause_of(failure)].append(failure)
    items = []
    for cause, group in groups.items():
        if group[0].name:
            items.append(_of_tests(cause, group, view))
            continue
        files = sorted({failure.frames[0][0] for failure in group})
        for start in range(0, len(files), _MOST_FILES):
            some = files[start : start + _MOST_FILES]
            items.append(_of_diagnostics([failure for failure in group if failure.frames[0][0] in some], some))
    return items


def _of_tests(cause: tuple[str, ...], group: list[Failure], view: View) -> Item:
    files = sorted({failure.frames[-1][0] for failure in group if failure.frames})
    if cause[0] == "result":
        defined = view.grep(rf"(def|function|class) {cause[1]}[(:]", most=5)
        files = sorted({path for path, _, _ in defined if not paths.is_test(path)}) or files
    examples = [f"{f.name}\n{f.text[-_EXAMPLE_CHARS:] or f.message}" for f in group[:_EXAMPLES]]
    names = "\n".join(failure.name for failure in group[:_MOST_LISTED])
    text = "\n\n".join([f"{count(len(group), 'test')} with one cause:\n{names}", *examples])
    title: Text = Message("batch-item.wrong-result", function=cause[1]) if cause[0] == "result" else _title(group[0])
    # The same words can have several causes, which only the place tells apart.
    if place := {"raised": ":".join(cause[2:]), "assertion": cause[1]}.get(cause[0]):
        title = Message("batch-item.title-at", title=title, place=place)
    return Item(title, files, text, [identity(failure) for failure in group], len(group), tests=True)


def _of_diagnostics(group: list[Failure], files: list[str]) -> Item:
    text = "\n".join(f"{f.frames[0][0]}:{f.frames[0][1]}: {f.message}" for f in group[: 5 * _MOST_LISTED])
    return Item(_title(group[0]), files, text, [identity(failure) for failure in group], len(group))


def _title(failure: Failure) -> str:
    return failure.message.partition("\n")[0][:120] or failure.name


def _without_numbers(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+|-?\d+(?:\.\d+)?", "N", text)
