"""The command with which a Makefile runs its tests."""

import re
import shlex

_TARGETS = ("test", "check", "tests", "run-tests", "run_tests", "runtests", "unittest", "unit-tests")
_LINTS = r"cppcheck|clang-(tidy|format)|lint\b|scan-build"
# As in `test: CFLAGS += -g`, which is no rule.
_ASSIGNS = r"[ \t]*(?:(?:export|override|private)[ \t]+)*(?:\$[({]\w+[)}]|[^\s$;=#])+[ \t]*[:+?!]*="


def test_command(rules: str, directory: str, may_build: bool) -> str | None:
    """`rules` are those in `directory`. `may_build` is whether the folder around it has a Makefile."""
    make = f"make -k -C {directory}" if directory else "make -k"
    programs = []
    for target in _TARGETS:
        if not (rule := _rule(rules, target)):
            continue
        needed, recipe = rule
        if _only_links(target, needed, recipe):
            programs.append(f"{make} {target} && {f'cd {directory} && ' * bool(directory)}./{shlex.quote(target)}")
        elif not (recipe and all(re.search(_LINTS, line) for line in recipe)):
            # A target that needs nothing and compiles nothing relies on an earlier `make`.
            is_whole = needed or any(re.search(r"\$[({](CC|CXX)| -o ", line) for line in recipe)
            return "make -k && " * (may_build if directory else not is_whole) + f"{make} {target}"
    return next(iter(programs), None)


def _rule(rules: str, target: str) -> tuple[list[str], list[str]] | None:
    """What it needs, and the lines of its recipe."""
    pattern = rf"(?m)^(?:[^\s:=][^:=\n]* )?{target}(?: [^:=\n]*)?::?(?![:=]|{_ASSIGNS})([^;\n]*)(;.*)?$((?:\n+\t.*)*)"
    if not (found := re.findall(pattern, rules)):
        return None
    lines = (line.strip("\t; ") for _, first, rest in found for line in [first, *rest.split("\n")])
    return [word for needed, _, _ in found for word in needed.split()], list(filter(None, lines))


def _only_links(target: str, needed: list[str], recipe: list[str]) -> bool:
    """The target is the program of the tests, and making it does not run it."""
    if not recipe:
        return any(re.fullmatch(rf"{target}\.(o|c|cc|cpp)", word) for word in needed)
    return bool(re.search(rf"-o *(\$@|{target})(\s|$)", re.split(r"&&|;", recipe[-1])[-1]))
