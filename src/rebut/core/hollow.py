"""Signs, in its text alone, that a script says nothing about the code. They serve every language."""

import posixpath
import re
from collections.abc import Collection

from rebut.messages import Message

_COMMENT = re.compile(r"(?m)^\s*(#(?!include)|//).*$")
_CHECK = re.compile(
    r"(?i)\bassert|\bexpect\b|\bexit\s*(\(\s*[^\s0)]|[1-9$])|\b(raises?|throw|panic|abort)\b|\.(fatal|error)f?\("
    r"|\b((not)?(deep)?(strict)?equal|doesnot(match|throw|reject)|rejects|throws)\(|(?<![\w.])(?-i:ok|match)\("
    r"|\breturn [1-9]|(^|[\s;&|!])(\[\[?|test|grep|diff|cmp) |\.wait_for(?!_timeout|_load_state)"
)
_IMPORT = re.compile(r"""\s*(from [\w.]+ import [\w, ]+|import [\w{}*, ]+( from ["'][^"']+["'])?);?\s*$""")
_CONSTANT = re.compile(r"""(?i)\bassert(true|\.ok)?[\s!(]*(true|[\d\s+=]+|["'][^"']*["'])\s*(?:[,;)#]|$)""")
_EXISTS = re.compile(r"\b(hasattr|callable|getsource|isfunction)\(|\btypeof [\w.]+,? *(===?)? *[\"']function")
_RUNNER = re.compile(
    r"\b(pytest|unittest['\", ]+discover|tox|nox|vitest|jest|mocha|ctest)\b|--test\b"
    r"|\b(npm|pnpm|yarn|go|cargo|mvn|gradle\w?|make)['\", ]+(run['\", ]+)?(test|check)\b"
)
_IMPORTED = re.compile(r"(?m)^\s*(import pytest|from pytest|.*from ['\"]vitest).*$|\bpytest\.(?!main)\w+")
_OWN_PROJECT = re.compile(r"(?i)tempfile|mktemp|tmp_?dir|mkdtemp|MkdirTemp|/tmp\b")
_REPLACES = r"(?i:mock|(?<!dis)patch|stub|spyon|setattr|replace_?method)[\w.]*\([^()\n]*?[\"'.]{0}[\"']|\.{0} *=(?!=)"
_ROUTE = re.compile(r"""\.route\(\s*(?:re\.compile\()?[rf]*["'`]([^"'`]*)""")
_OTHER_HOST = re.compile(r"(//|\*[./]?)(?!127\.)[\w-]+(\.[\w-]+)+[/*]")
_GOOD_ANSWER = re.compile(r"\.fulfill\((?![^)]*status\s*[=:]\s*[45])")
_READS = re.compile(r"open\(|read_?(text|bytes|file)|ReadFile|readFile|exists|include_str|\b(cat|grep|test -\w) ")


def why_hollow(script: str, functions: Collection[str], tests: Collection[str]) -> Message | None:
    """`functions` are the names of the changed ones, and `tests` the paths of the project's own."""
    code = _COMMENT.sub("", script)
    checks = [line for line in code.split("\n") if _CHECK.search(line) and not _IMPORT.match(line)]
    if all(_CONSTANT.search(line) or _EXISTS.search(line) for line in checks):
        return Message("claim.asserts-nothing")
    for name in sorted(functions):
        if re.search(_REPLACES.format(re.escape(name)), code):
            return Message("claim.mocks", name=name)
    # A page may be shown an error, to see how it copes. A good answer has to come from its server.
    own_routes = [route for route in _ROUTE.findall(code) if not _OTHER_HOST.search(route)]
    if own_routes and _GOOD_ANSWER.search(code):
        return Message("claim.mocks", name=own_routes[0])
    return Message("claim.reruns-tests") if _reruns(code, tests) else None


def reads(script: str, paths: Collection[str]) -> str | None:
    """The first of these files that it looks into, in place of using the program."""
    lines = [line for line in script.split("\n") if _READS.search(line)]
    return next((path for path in sorted(paths) if any(posixpath.basename(path) in line for line in lines)), None)


def _reruns(code: str, tests: Collection[str]) -> bool:
    """A tool that runs tests is itself tried on a project that the script makes."""
    if _OWN_PROJECT.search(code):
        return False
    stems = {posixpath.splitext(posixpath.basename(path))[0] for path in tests} - {"test", "tests", "conftest"}
    named = {stem for stem in stems if re.search(r"(?i)test|spec", stem)}
    words = {
        part for word in re.findall(r"[\w.-]+", code) for part in (word, posixpath.splitext(word)[0], *word.split("."))
    }
    return bool(_RUNNER.search(_IMPORTED.sub("", code)) or named & words)
