"""Rules in ast-grep's YAML format: read them, and find what they match."""

import graphlib
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, cast

import yaml
from ast_grep_py import Config, SgNode, SgRoot

from rebut.core.errors import UserError
from rebut.core.nesting import TooDeepError, shallow
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.messages import Message

SEVERITIES: dict[str, Severity | None] = {"error": "P1", "warning": "P2", "info": None, "hint": None, "off": None}
# ast-grep's grammars, each with its other names and its suffixes. The library panics at a name that it lacks.
_GRAMMARS = {
    "bash": ("", "bash bats ksh sh zsh"),
    "c": ("", "c h"),
    "cpp": ("cc c++ cxx", "cc hpp cpp c++ hh cxx cu ino"),
    "csharp": ("cs", "cs"),
    "css": ("", "css"),
    "dart": ("", "dart"),
    "elixir": ("ex", "ex exs"),
    "go": ("golang", "go"),
    "haskell": ("hs", "hs"),
    "hcl": ("", "hcl tf"),
    "html": ("", "html htm xhtml"),
    "java": ("", "java"),
    "javascript": ("js jsx", "cjs js mjs jsx"),
    "json": ("", "json"),
    "kotlin": ("kt", "kt ktm kts"),
    "lua": ("", "lua"),
    "nix": ("", "nix"),
    "php": ("", "php"),
    "python": ("py", "py py3 pyi bzl"),
    "ruby": ("rb", "rb rbw gemspec"),
    "rust": ("rs", "rs"),
    "scala": ("", "scala sc sbt"),
    "solidity": ("sol", "sol"),
    "swift": ("", "swift"),
    "tsx": ("", "tsx"),
    "typescript": ("ts", "ts cts mts"),
    "yaml": ("yml", "yml yaml"),
}
_BY_NAME = {name: grammar for grammar, (names, _) in _GRAMMARS.items() for name in (grammar, *names.split())}
_BY_SUFFIX = {f".{end}": grammar for grammar, (_, ends) in _GRAMMARS.items() for end in ends.split()}
_TWINS = {"typescript": "tsx", "tsx": "typescript"}
_TEXTS = ("id", "language", "severity", "message", "note")
_MATCHING = ("rule", "constraints", "utils", "transform")
_KEYS = (*_TEXTS, *_MATCHING, "files", "ignores", "fix", "rewriters", "labels", "url", "metadata")
_GLOB_PARTS = {"**/": "(?:.*/)?", "?": ".", "{": "(?:", "}": ")"}


class RuleError(UserError):
    """Says what is wrong with a rule, and not in which file."""


class Match(NamedTuple):
    lines: range
    text: str
    message: str


@dataclass(frozen=True)
class Rule:
    source: dict[str, Any]
    """As it was written."""
    grammars: list[str]
    files: list[re.Pattern[str]] | None
    ignores: list[re.Pattern[str]]

    @property
    def id(self) -> str:
        return str(self.source["id"])

    @property
    def level(self) -> str:
        return str(self.source.get("severity", "hint"))

    def covers(self, path: str) -> bool:
        if _grammar_of(path) not in self.grammars or any(glob.fullmatch(path) for glob in self.ignores):
            return False
        return self.files is None or any(glob.fullmatch(path) for glob in self.files)

    def matches(self, path: str, text: str | None) -> list[Match]:
        if not text or not self.covers(path):
            return []
        with _explained():
            return [self._match(node) for node in _find(self.source, _grammar_of(path), text)]

    def _match(self, node: SgNode) -> Match:
        def filled(variable: re.Match[str]) -> str:
            nodes = node.get_multiple_matches(variable[1]) or filter(None, [node.get_match(variable[1])])
            text = " ".join(each.text() for each in nodes).replace(" ,", ",")
            return (node.get_transformed(variable[1]) or text or variable[0]).strip()

        start, end = node.range().start, node.range().end
        last = max(start.line, end.line - (end.column == 0))
        message = re.sub(r"\$(?:\$\$)?([A-Z_][A-Z_0-9]*)", filled, self.source.get("message", ""))
        return Match(range(start.line + 1, last + 2), node.text(), message.strip())


def parse_rules(text: str) -> list[Rule]:
    try:
        # An alias can make a rule that holds itself, or one of enormous size.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise RuleError(Message("learned-rule.alias"))
        documents = shallow(lambda: [each for each in yaml.safe_load_all(text) if each is not None])
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise RuleError(Message("learned-rule.bad-yaml", line=line, error=error.problem)) from None
    except (yaml.YAMLError, TooDeepError, ValueError, LookupError, AttributeError) as error:
        raise RuleError(Message("learned-rule.bad-yaml", line=1, error=str(error).partition("\n")[0])) from None
    return [_rule(document) for document in documents]


def _rule(document: object) -> Rule:
    given = {key: value for key, value in document.items() if value is not None} if isinstance(document, dict) else {}
    if given.get("severity") is False:
        # PyYAML reads `off` as a boolean.
        given["severity"] = "off"
    if missing := [key for key in ("id", "language", "rule") if not given.get(key)]:
        raise RuleError(Message("learned-rule.missing-key", key=missing[0]))
    if unknown := [key for key in given if key not in _KEYS]:
        raise RuleError(Message("learned-rule.unknown-key", key=unknown[0]))
    if wrong := [key for key in _TEXTS if not isinstance(given.get(key, ""), str)]:
        raise RuleError(Message("learned-rule.not-text", key=wrong[0]))
    if given.get("severity", "hint") not in SEVERITIES:
        raise RuleError(Message("learned-rule.not-one-of", key="severity", choices=list(SEVERITIES)))
    if not (grammar := _BY_NAME.get(given["language"].lower())):
        raise RuleError(Message("learned-rule.not-one-of", key="language", choices=list(_GRAMMARS)))
    with _explained():
        _find(given, grammar, "")
    _refuse_recursion(given.get("utils", {}))
    grammars = [grammar]
    if twin := _TWINS.get(grammar):
        with suppress(RuleError), _explained():
            _find(given, twin, "")
            grammars.append(twin)
    files = _globs(given, "files") if "files" in given else None
    return Rule(given, grammars, files, _globs(given, "ignores"))


def _find(source: dict[str, Any], grammar: str, text: str) -> list[SgNode]:
    # The library takes no `rewriters`, and so no transformation that uses them.
    keys = [key for key in _MATCHING if key in source and not (key == "transform" and "rewriters" in source)]
    return SgRoot(text, grammar).root().find_all(cast(Config, {key: source[key] for key in keys}))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        # A panic in the library is no `Exception`.
        causes = str(error).partition("Stack backtrace")[0].rpartition("Caused by:")[2]
        said = " ".join(re.sub(r"(?m)^\s*\d+: ", "", causes).split())
        raise RuleError(Message("learned-rule.refused", error=said)) from None


def _refuse_recursion(utils: dict[str, Any]) -> None:
    """Two rules that lead to each other, up and down the tree, would overflow the stack of the process."""
    uses = {name: re.findall(r'"matches": "([^"]*)"', json.dumps(rule, default=str)) for name, rule in utils.items()}
    try:
        graphlib.TopologicalSorter({json.dumps(name)[1:-1]: used for name, used in uses.items()}).prepare()
    except graphlib.CycleError as error:
        raise RuleError(Message("learned-rule.recursive", name=error.args[1][0])) from None


def _grammar_of(path: str) -> str:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1], "")


def _globs(source: dict[str, Any], key: str) -> list[re.Pattern[str]]:
    given = source.get(key, [])
    if isinstance(given, list):
        tables = [each if isinstance(each, dict) else {"glob": each} for each in given]
        if all(isinstance(table.get("glob"), str) for table in tables):
            with suppress(re.error):
                return [_glob(table["glob"], bool(table.get("caseInsensitive"))) for table in tables]
    raise RuleError(Message("learned-rule.bad-globs", key=key))


def _glob(glob: str, any_case: bool) -> re.Pattern[str]:
    """As in ast-grep, unlike `.gitignore`: it starts at the top, `*` crosses folders, and `{a,b}` is a choice."""
    pattern, depth = "", 0
    for part in re.findall(r"(?s)\*\*/|\*+|\[[^\]]+\]|\\.|.", glob.removeprefix("./")):
        depth += (part == "{") - (part == "}")
        if part in _GLOB_PARTS:
            pattern += _GLOB_PARTS[part]
        elif part.startswith("[") and part.endswith("]"):
            pattern += "[" + re.sub(r"^!", "^", re.sub(r"[\\\[]", r"\\\g<0>", part[1:]))
        else:
            pattern += ".*" if part.startswith("*") else "|" if part == "," and depth else re.escape(part[-1])
    return re.compile(pattern, re.DOTALL | (re.IGNORECASE if any_case else 0))
