"""The scripts that lint, check types and check formatting."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rebut.core.job import Component
from rebut.languages.javascript import managers
from rebut.languages.javascript.manifest import delegates, matches, scripts, steps
from rebut.languages.javascript.workspaces import root_of
from rebut.languages.language import Check
from rebut.languages.side import Side

Kind = Literal["lint", "format", "types"]


class Tool(NamedTuple):
    kind: Kind
    files: str
    options: str
    """So that it passes over files that it would not have taken up by itself."""


_SCRIPTS: dict[Kind, tuple[str, ...]] = {
    "lint": ("lint[:-]check|check[:-]lint", "lint", "eslint|test:lint"),
    "types": ("type[:-]?check|(check|test|lint)[:-](types|tsc?)|(types|tsc?)[:-]check", "tsc|types"),
    "format": ("(format|fmt|prettier)[:-]check|(check|lint|test)[:-](format|fmt|prettier)", "format|fmt|prettier"),
}
_TOOLS = {
    "eslint": Tool("lint", r"\.([cm]?[jt]sx?|vue|svelte|astro|json[c5]?|ya?ml|css)$", "--no-warn-ignored"),
    "prettier": Tool("format", "", "--ignore-unknown --no-error-on-unmatched-pattern"),
    "biome": Tool("lint", "", "--no-errors-on-unmatched"),
}
_MENDS = re.compile(r"--(fix[\w-]*|write|apply[\w-]*|unsafe)(=.*)?|-w")
_WITH_VALUE = {"-c", "-f", "--config", "--ext", "--format", "--ignore-path", "--ignore-pattern", "--max-warnings"}
_WITH_VALUE |= {"--cache-location", "--cache-strategy", "--log-level", "--plugin", "--flag", "--concurrency"}
_SWITCHES = {"--cache", "--check", "--list-different", "-l", "--quiet", "--ignore-unknown", "-u", "--error-on-warnings"}
_SWITCHES |= {"--report-unused-disable-directives", "--no-error-on-unmatched-pattern", "--no-warn-ignored"}
_SETTINGS = re.compile(r"(^|/)(\.?(eslint|prettier|biome|editorconfig|tsconfig)[^/]*|package\.json|[^/]*lock[^/]*)$")


def checks(side: Side, component: Component, changed: Sequence[str]) -> Iterator[Check]:
    homes = dict.fromkeys((component.folder, root_of(side.tree, component.folder)))
    for kind, patterns in _SCRIPTS.items():
        named = (
            (home, name)
            for home in homes
            for one in patterns
            for name in scripts(side.tree, home)
            if re.fullmatch(one, name)
        )
        yield from next(filter(None, (_of_script(side, home, name, kind, changed) for home, name in named)), ())


def _of_script(side: Side, folder: str, name: str, kind: Kind, changed: Sequence[str]) -> list[Check]:
    own = steps(scripts(side.tree, folder), name)
    # A script `format` usually rewrites files, and says nothing of whether the project holds itself to that.
    if name in ("format", "fmt", "prettier") and not all(
        re.search(r" (--check|-c|-l|--list-different)\b", s) for s in own
    ):
        return []
    if any(map(delegates, own)):
        return []
    calls = {words[0]: words for words in map(_plain_call, own) if words}
    if len(calls) == len(own):
        return [_of_call(side, folder, words, changed) for words in calls.values()]
    mends = any(_MENDS.fullmatch(word) or word == "--watch" for step in own for word in step.split())
    return [] if mends else [Check(name, kind, folder, managers.run_script(side, folder, name))]


def _plain_call(step: str) -> list[str]:
    """Its words, as a call that changes no file. Empty unless it calls a known tool, and needs no shell."""
    try:
        words = shlex.split(step)
    except ValueError:
        return []
    if not words or words[0] not in (*_TOOLS, "oxlint") or re.search(r"[$`|<>&()]", step):
        return []
    kept = [word for word in words if not _MENDS.fullmatch(word)]
    if words[0] != "prettier":
        return kept
    rest = (word for word in kept[1:] if word not in ("--check", "-c", "-l", "--list-different"))
    return ["prettier", "--check", *rest]


def _of_call(side: Side, folder: str, words: list[str], changed: Sequence[str]) -> Check:
    name, tool = words[0], _TOOLS.get(words[0])
    kind = "format" if words[:2] == ["biome", "format"] else tool.kind if tool else "lint"
    label = " ".join(words[:2]) if name == "biome" else name
    options, targets = _split(words)
    # Before its flat settings, ESLint warns of a named file that it ignores.
    is_old = name == "eslint" and not any(re.search(r"(^|/)eslint\.config\.", path) for path in side.tree.entries)
    if not tool or is_old or targets is None or any(map(_SETTINGS.search, changed)):
        return Check(label, kind, folder, managers.run_program(side, folder, shlex.join(words)))
    present = (posixpath.relpath(path, folder or ".") for path in changed if path in side.tree.entries)
    files = [
        f"./{path}" if path[0] in "-!" else path
        for path in present
        if not path.startswith("../") and re.search(tool.files, path)
        if any(
            posixpath.normpath(one) == "." or matches(one, path) or matches(f"{one}/**", path) for one in targets or "."
        )
    ]
    command = shlex.join([*options, *(word for word in tool.options.split() if word not in options), *files])
    return Check(label, kind, folder, managers.run_program(side, folder, command) if files else "")


def _split(words: list[str]) -> tuple[list[str], list[str] | None]:
    """The call without its files and folders, and those. They are None where they cannot be told from values."""
    start = 2 if words[0] == "biome" else 1
    options, targets = words[:start], []
    for before, word in zip(words[start - 1 :], words[start:], strict=False):
        if word.startswith("-") or before in _WITH_VALUE:
            options.append(word)
        elif re.search(r"[!\[]", word) or (before.startswith("-") and "=" not in before and before not in _SWITCHES):
            return words, None
        else:
            targets.append(word)
    return options, targets
