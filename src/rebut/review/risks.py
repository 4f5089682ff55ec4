"""The risks of a change that reading is poor at judging, each with a question that a run can answer."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple, cast

from rebut.core import paths
from rebut.core.claim import Claim
from rebut.core.follow_up import Check, Risk
from rebut.core.signal import Signal
from rebut.git.change import Change
from rebut.messages import Message

_PAGE_FILE = re.compile(r"\.(html?|jinja2?|j2|njk|hbs|ejs|erb|twig|jsp|vue|svelte|astro|[jt]sx|s?css|less)$")
_PAGE = re.compile(
    r"</?(?:form|input|button|select|div|span|table|a)\b[^<]*>|\bdocument\.\w+\(|addEventListener|innerHTML"
    r"|render_template|TemplateResponse|HTMLResponse|\bforms\.[A-Z]"
)
_TERMINAL = re.compile(r"\bisatty\b|\bisTTY\b|terminal_size|\\(?:x1[bB]|033|u001[bB])\[")
_TERMINAL_LIBRARY = re.compile(
    r"\b(?:curses|termios|textual|rich|prompt_toolkit|urwid|blessed|questionary|ink|inquirer|bubbletea|lipgloss|tcell"
    r"|tview|ratatui|crossterm)\b"
)
_STORAGE = re.compile(
    r"\b(?:CREATE|ALTER|DROP) (?:TABLE|INDEX)\b|\bINSERT INTO\b|\bDELETE FROM\b|\bUPDATE \w+ SET\b|\bmigrations?\."
    r"|\.(?:commit|save|write_text|write_bytes|unlink|dump)\(|\brmtree\(|[wW]riteFile|\bfs::write\b|localStorage"
)
_CONCURRENCY = re.compile(
    r"\b(?:Thread|ThreadPool\w*|R?Lock|Mutex|Semaphore|WaitGroup|synchronized)\b|\bgo func\b|Promise\.(?:all|race)"
    r"|\b(?:create_task|gather|spawn|setInterval)\("
)
_IMPORTS = {
    "Python": (
        r"^[ \t]*from (?P<module>\w+)[\w.]* import (?P<names>\([^)]*\)|.+)",
        r"^[ \t]*import (?P<names>(?P<module>\w+).*)",
    ),
    "Go": (r'^(?:import)?[ \t]+(?P<names>(?:\w+ )?"(?P<module>\w+\.\w[\w./-]*)")$',),
    "Rust": (r"^[ \t]*(?:pub )?use (?!(?:std|core|alloc|crate|self|super)\b)(?P<names>(?P<module>\w+)::[^;]+);",),
    "Java": (r"^import (?:static )?(?!java\.)(?P<module>[a-z0-9_.]+)\.(?P<names>[A-Z][\w.]*);",),
} | dict.fromkeys(
    ("JavaScript", "TypeScript"),
    (
        r"""^import (?!type )(?P<names>[\w\s{},*$]+?) from ["'](?!node:)(?P<module>@?\w[\w./-]*)["']""",
        r"""^(?:const|let|var) (?P<names>[\w\s{},:$]+?) = require\(["'](?!node:)(?P<module>@?\w[\w./-]*)["']\)""",
    ),
)


class _Edit(NamedTuple):
    path: str
    lines: str
    """Those that were added or removed."""
    libraries: dict[str, set[str]]
    """The outside libraries that its file imports, each with the names that it takes from it."""


def planned(change: Change, hints: Sequence[Signal], untried: Sequence[Claim]) -> list[Check]:
    """The most telling first. There is one for any change that is not empty."""
    files = sorted((file.path for file in change.files), key=lambda path: (-change.diff.changed_lines([path]), path))
    source = [path for path in files if not paths.is_test(path) and not paths.is_docs(path)]
    if not files:
        return []
    if all(map(paths.is_docs, files)):
        return [_check("text", Message("follow-up.ask-text", files=files))]
    if not source:
        return [_check("tests", Message("follow-up.ask-tests", files=files))]
    own = _own_names(change)
    edits = [_edit(change, path, own) for path in source if path not in change.summed_up]
    pages = [each.path for each in edits if _PAGE_FILE.search(each.path) or _PAGE.search(each.lines)]
    terminals = [
        each.path
        for each in edits
        if _TERMINAL.search(each.lines) or any(map(_TERMINAL_LIBRARY.search, each.libraries))
    ]
    claims = [claim.text for claim in sorted(untried, key=lambda claim: claim.kind != "promise")]
    leads = [hint for hint in hints if hint.file in files]
    checks = [
        _check("page", Message("follow-up.ask-page", files=pages)),
        _check("terminal", Message("follow-up.ask-terminal", files=terminals)),
        *(Check("untried", Message("follow-up.ask-untried", claim=claim), source) for claim in claims[:1]),
        _libraries(edits),
        _check("dependencies", Message("follow-up.ask-dependencies", files=list(filter(paths.is_lock, files)))),
        *(_check("hint", Message("follow-up.ask-hint", files=[h.file], line=h.line, title=h.title)) for h in leads[:1]),
        _check("storage", Message("follow-up.ask-storage", files=_matching(_STORAGE, edits))),
        _check("concurrency", Message("follow-up.ask-concurrency", files=_matching(_CONCURRENCY, edits))),
        _check("callers", Message("follow-up.ask-callers", files=source)),
    ]
    return [check for check in checks if check.files]


def _check(risk: Risk, question: Message) -> Check:
    return Check(risk, question, cast("list[str]", question.args["files"]))


def _matching(words: re.Pattern[str], edits: Sequence[_Edit]) -> list[str]:
    return [edit.path for edit in edits if words.search(edit.lines)]


def _libraries(edits: Sequence[_Edit]) -> Check:
    used: dict[str, list[str]] = {}
    for edit in edits:
        words = set(re.findall(r"\w+", edit.lines))
        for library, names in edit.libraries.items():
            if names & words and _is_third_party(library, edit):
                used.setdefault(library, []).append(edit.path)
    files = list(dict.fromkeys(path for users in used.values() for path in users))
    return _check("library", Message("follow-up.ask-library", files=files, libraries=list(used)))


def _is_third_party(library: str, edit: _Edit) -> bool:
    return not (edit.path.endswith(".py") and library in sys.stdlib_module_names)


def _edit(change: Change, path: str, own: set[str]) -> _Edit:
    diff = change.diff
    old, new = change.base.text(diff.by_path[path].old_path or path) or "", change.head.text(path) or ""
    sides = (old, diff.removed(path)), (new, diff.added(path))
    lines = [line for text, numbers in sides for n, line in enumerate(text.split("\n"), 1) if n in numbers]
    libraries: dict[str, set[str]] = {}
    for module, names in _imports(new, paths.language(path) or ""):
        if module not in own and not any(module.startswith(f"{name}/") for name in own):
            libraries.setdefault(module, set()).update(names)
    return _Edit(path, "\n".join(lines), libraries)


def _imports(text: str, language: str) -> Iterator[tuple[str, set[str]]]:
    for found in (found for form in _IMPORTS.get(language, ()) for found in re.finditer(form, text, re.MULTILINE)):
        yield found["module"], set(re.findall(r"\w+", found["names"].partition("#")[0])) - {"as", "self", "type"}


def _own_names(change: Change) -> set[str]:
    """What the project's own code may be imported as: its files, folders, Java packages and Go modules."""
    every = change.diff.head.entries
    # A module inside a package, such as `backends/redis.py`, does not hide the library of that name.
    packages = {path.rpartition("/")[0] for path in every if path.endswith("/__init__.py")}
    code = [PurePosixPath(path) for path in every if paths.language(path) and not paths.is_docs(path)]
    folders = {folder for file in code for folder in file.parents}
    importable = (*folders, *(file for file in code if file.suffix in (".py", ".rs")))
    names = {each.stem.replace("-", "_") for each in importable if str(each.parent) not in packages} - {""}
    names |= {path.rpartition("/")[0].rpartition("java/")[2].replace("/", ".") for path in every if ".java" in path}
    modules = (change.head.text(path) or "" for path in every if path.rpartition("/")[2] == "go.mod")
    return names | {name for text in modules for name in re.findall(r"(?m)^module (\S+)", text)}
