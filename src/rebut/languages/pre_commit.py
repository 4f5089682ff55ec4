"""The checks in pre-commit's settings, run with the programs that the project has installed."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from rebut.languages.language import Check
from rebut.languages.side import Side


class Hook(NamedTuple):
    name: str
    kind: Literal["lint", "format", "types"]
    command: str
    files: str


_PYTHON, _SCRIPTS = r"\.pyi?$", r"\.([cm]?[jt]sx?|vue)$"
# pre-commit would download these. Their names are those that the languages give the same checks, so each runs once.
_KNOWN = {
    "ruff": Hook("ruff check", "lint", "ruff check --force-exclude --no-fix --output-format=concise", _PYTHON),
    "ruff-format": Hook("ruff format", "format", "ruff format --force-exclude --check", _PYTHON),
    "black": Hook("black", "format", "black --check", _PYTHON),
    "isort": Hook("isort", "format", "isort --check-only --filter-files", _PYTHON),
    "flake8": Hook("flake8", "lint", "flake8", _PYTHON),
    "pylint": Hook("pylint", "lint", "pylint", _PYTHON),
    "mypy": Hook("mypy", "types", "mypy --ignore-missing-imports --scripts-are-modules", _PYTHON),
    "pyright": Hook("pyright", "types", "pyright", _PYTHON),
    "codespell": Hook("codespell", "format", "codespell", ""),
    "eslint": Hook("eslint", "lint", "eslint", _SCRIPTS),
    "prettier": Hook("prettier", "format", "prettier --check --ignore-unknown", ""),
    "shellcheck": Hook("shellcheck", "lint", "shellcheck --format=gcc", r"\.(ba)?sh$"),
    "clang-format": Hook("clang-format", "format", "clang-format --dry-run --Werror", r"\.(c|cc|cpp|cxx|h|hh|hpp)$"),
}
_KNOWN["ruff-check"] = _KNOWN["ruff"]
# Any other type is taken for the suffix of its name, as `json` and `svg` are.
_TYPES = {
    "python": r"\.py$",
    "rust": r"\.rs$",
    "file": "",
    "text": "",
}
_TYPES |= {"javascript": r"\.[cm]?js$", "ts": r"\.[cm]?ts$", "shell": r"\.(ba)?sh$"}
_TYPES |= {
    "c": r"\.[ch]$",
    "c++": r"\.(cc|cpp|cxx|hh|hpp)$",
    "yaml": r"\.ya?ml$",
    "markdown": r"\.(md|markdown)$",
    "jupyter": r"\.ipynb$",
    "html": r"\.html?$",
    "plain-text": r"\.txt$",
    "image": r"\.(png|jpe?g|gif|webp|ico|bmp|svg)$",
    "binary": r"\.(png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|jar|woff2?|ttf)$",
}
_MENDING = re.compile(r"--(fix(-only)?|unsafe-fixes|exit-non-zero-on-fix|show-fixes|write(-changes)?)|-[wi]")


def checks(side: Side, changed: Sequence[str]) -> Iterator[Check]:
    if not (text := side.text("", ".pre-commit-config.yaml")):
        return
    import yaml

    try:
        settings = yaml.safe_load(text)
        paths = _chosen(settings, changed)
        hooks = [(repo["repo"], hook) for repo in settings["repos"] for hook in repo["hooks"]]
        found = [_check(side, repo, hook, paths, settings) for repo, hook in hooks]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, re.error):
        # pre-commit cannot read it either.
        return
    yield from filter(None, found)


def _check(side: Side, repo: str, hook: dict[str, Any], changed: list[str], settings: dict[str, Any]) -> Check | None:
    stages = hook.get("stages") or settings.get("default_stages") or ["pre-commit"]
    if not any(stage.endswith(("commit", "push")) for stage in stages):
        return None
    arguments = [str(word) for word in hook.get("args", ())]
    if repo == "local" and hook.get("language") in ("system", "script", "unsupported", "unsupported_script"):
        words = shlex.split(hook["entry"])
        if re.search(r"\b(pytest|test)\b", hook["entry"]):
            return None
        words[0] = f"./{words[0]}" if hook["language"].endswith("script") else words[0]
        known = Hook(str(hook["id"]), "lint", shlex.join(words), "")
    elif repo == "local" or not (known := _KNOWN.get(hook["id"])):  # type: ignore[assignment]
        return None
    else:
        arguments = [word for word in arguments if not _MENDING.fullmatch(word)]
    if not (paths := [path for path in _chosen(hook, changed) if re.search(known.files, path)]):
        return None
    present = [f"./{path}" if path[0] == "-" else path for path in paths if path in side.tree.entries]
    takes_files = hook.get("pass_filenames", True)
    command = f"{known.command} {shlex.join(arguments + present * takes_files)}".strip()
    return Check(known.name, known.kind, "", command if present or not takes_files else "")


def _chosen(rules: dict[str, Any], paths: Sequence[str]) -> list[str]:
    def has(path: str, kind: str) -> bool:
        return bool(re.search(_TYPES.get(kind, rf"\.{re.escape(kind)}$"), path))

    return [
        path
        for path in paths
        if re.search(rules.get("files", ""), path) and not re.search(rules.get("exclude", "^$"), path)
        if all(has(path, kind) for kind in rules.get("types", ()))
        if any(has(path, kind) for kind in rules.get("types_or") or ["file"])
        if not any(has(path, kind) for kind in rules.get("exclude_types", ()))
    ]
