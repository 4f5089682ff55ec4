"""A check of CI, a linter or a type checker that the change turns off."""

import re
from collections.abc import Iterator

from rebut.core import paths
from rebut.core.change import FileChange
from rebut.core.signal import Severity, Signal
from rebut.git.tree import Tree, split_lines
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_specimen
from rebut.messages import Message, Text
from rebut.probes.lines import written
from rebut.probes.probe import Probe

_RUNNER = re.compile(
    r"^(\.github/(workflows|actions)|\.circleci|\.?ci|\.buildkite|\.husky|\.(gitea|forgejo)/workflows)/(?!.*\.(md|txt)$)"
    r"|(^|/)(\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|Jenkinsfile|\.pre-commit-config\.yaml|Makefile"
    r"|[Jj]ustfile|tox\.ini|noxfile\.py|package\.json)$"
)
_CONFIG = re.compile(
    r"(^|/)(pyproject\.toml|setup\.cfg|\.?(ruff|ty)\.toml|\.?(mypy|pytest)\.ini|\.flake8|\.coveragerc|\.?pylintrc"
    r"|tsconfig[\w.]*\.json|pyrightconfig\.json|\.eslintrc[\w.]*|eslint\.config\.\w+|\.golangci\.\w+)$"
)
_CHECKERS = {
    "test": r"pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|nox|(go|cargo|npm|pnpm|yarn|make|mvn)( run)? test",
    "lint": r"ruff(?![ -]format)|flake8|pylint|eslint|biome|oxlint|golangci-lint|go vet|clippy|rubocop|shellcheck"
    r"|pre-commit run|(npm|pnpm|yarn|make)( run)? lint",
    "type": r"mypy|pyright|ty check|pyrefly|tsc",
    "security": r"bandit|semgrep|codeql|pip-audit|npm audit|gitleaks|trivy",
}
_NAMES = {
    "test": Message("checks.test"),
    "lint": Message("checks.lint"),
    "type": Message("checks.type"),
    "security": Message("checks.security"),
}
_NO_RUN = re.compile(r"^\s*(#|//|-? *(name|repo|description):|\"[@\w/-]+\": *\"[~^\d])")
# A command that may name a checker and does not run it.
_ONLY_NAMES = re.compile(r"""((?<![\w-])(rm|echo) |[\w-]*\binstall\b)("[^"]*"|'[^']*'|(?!&&|\|\|)[^;])*""")
# Where a job, a script or an environment is named, often after its checker.
_LABEL = re.compile(
    r"^[ -]*(needs|requires|stages?):.*(\n *- *[\w-]+ *$)*|^ *\"?[\w.:-]+\"?:(?!\S)|^\[.*\]$|^(env_?list *=|def ).*",
    re.MULTILINE,
)
_TARGET = re.compile(r"^[^\s:=#][^:=\n]*:(?!:?=)[^;\n]*", re.MULTILINE)
# An `echo` may go on to fail, or write the failure down for a later step.
_TOLERATED = re.compile(
    r"\|\| *(true|:|exit 0|echo(?!.*(\bexit [1-9$]|[;&] *false\b| >[> ]*[\"$\w./]+\W*$)))(?!\w)"
    r"|; *(true|exit 0)\b|--exit-zero|^\t@?-(?P<recipe>.*)"
)
_STEP_OFF = re.compile(
    r"^[\s-]*((continue-on-error|allow_failure|continueOnError): *true|if: *(\$\{\{ *)?false\b|when: *manual"
    r"|stages: *\[manual\])"
)
_SWITCH = re.compile(r"^\s*\"?([\w-]+)\"? *[=:] *(true|false)\b", re.IGNORECASE | re.MULTILINE)
_STRICT = re.compile(r"strict\w*|disallow_\w+|check_untyped_defs|noImplicit\w+|noUnchecked\w+")
_FLOOR = re.compile(r"fail[_-]under\W{1,4}(\d+(?:\.\d+)?)")
_NARROWED = re.compile(r"--(deselect|ignore)[= ]|-k [\"']not |^\s*[\w-]*(ignores?|disable\w*) *=|: *[\"']off[\"']")
_WHOLE_FILE = re.compile(
    r"^(# *((ruff|flake8): *noqa *$|type: *ignore *$|mypy: *ignore-errors|pylint: *(skip-file|disable=all))"
    r"|// *@ts-nocheck|/\* *eslint-disable *\*/|#!\[allow\((warnings|clippy::all)\)\])"
)
SILENCER = re.compile(r"(#|//) *(noqa|(type|pyright|ty): *ignore|nosec|nolint|eslint-disable|@ts-ignore)")


def check(context: ProbeContext) -> Iterator[Signal]:
    files = [file for file in context.files if file.old and not is_specimen(file.path)]
    yield from _dropped(context, [file for file in files if _RUNNER.search(file.old_path)])
    for file in files:
        fresh = context.shared(written)[file.path]
        if _RUNNER.search(file.path):
            yield from _tolerated(context, file, fresh)
        if _RUNNER.search(file.path) or _CONFIG.search(file.path):
            yield from _loosened(context, file, fresh)
        elif paths.language(file.path):
            yield from _suppressed(file.path, fresh)


def _runs(lines: list[str]) -> dict[str, int]:
    """The kinds of check that the lines run, each with its first line."""
    found: dict[str, int] = {}
    for n, line in enumerate(lines, 1):
        commands = "" if _NO_RUN.match(line) else _ONLY_NAMES.sub("", line)
        for kind, pattern in _CHECKERS.items():
            if re.search(rf"(?<![\w.])({pattern})(?![\w.])", commands):
                found.setdefault(kind, n)
    return found


def _may_fail(line: str) -> set[str]:
    """The kinds of check that the line runs, and whose failure it ignores."""
    if _NO_RUN.match(line):
        return set()
    ends = _TOLERATED.finditer(line)
    return set(_runs([end["recipe"] or re.split(r";(?! *(?:done|fi|\}))", line[: end.start()])[-1] for end in ends]))


def _binding(lines: list[str]) -> set[str]:
    return {kind for line in lines for kind in _runs([line]).keys() - _may_fail(line)}


def _lines(tree: Tree, path: str) -> list[str]:
    return split_lines(tree.text(path) or "")


def _dropped(context: ProbeContext, files: list[FileChange]) -> Iterator[Signal]:
    """By kind, so that swapping one linter for another, or moving it to another file, says nothing."""
    fresh = [line for path, lines in context.shared(written).items() if _RUNNER.search(path) for line in lines.values()]
    for file in files:
        kept = {
            kind for one in context.files if one is file or _RUNNER.search(one.path) for kind in _added(context, one)
        }
        old, now = _lines(context.diff.base, file.old_path), _lines(context.diff.head, file.path)
        commands = _runs(_without_labels(file.old_path, old))
        for kind, line in (_runs(old) | commands).items():
            # A job's name stands for its check only where no command did.
            if kind in _runs(_without_labels(file.path, now) if kind in commands else now) or kind in kept:
                continue
            # Another command took its place, and may run it.
            replaced = any(re.search(r"^[\s-]*(run|uses|script):|^\t\w", row) for row in fresh)
            if file.new:
                line = next((hunk.new.start for hunk in context.diff.hunks(file.path) if line in hunk.old), 1)
            what = Message("checks.dropped-why", check=_NAMES[kind])
            at = max(1, min(line, len(now))) if file.new else line
            yield _signal(
                Message("checks.dropped", check=_NAMES[kind]), what, None if replaced else "P2", file.path, at, kind
            )


def _without_labels(path: str, lines: list[str]) -> list[str]:
    label = _TARGET if path.lower().endswith(("makefile", "justfile")) else _LABEL
    return label.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines)).split("\n")


def _added(context: ProbeContext, file: FileChange) -> dict[str, int]:
    added = context.diff.added(file.path)
    return _runs([line for n, line in enumerate(_lines(context.diff.head, file.path), 1) if n in added])


def _tolerated(context: ProbeContext, file: FileChange, fresh: dict[int, str]) -> Iterator[Signal]:
    old, new = _lines(context.diff.base, file.old_path), _lines(context.diff.head, file.path)
    binding, gone = _binding(old), _binding([old[at - 1] for at in context.diff.removed(file.path)])
    for n, line in fresh.items():
        if _STEP_OFF.match(line):
            # A step that is new was never binding.
            kinds = set(_runs([new[at - 1] for at in _block(new, n) if at not in fresh]))
        else:
            kinds = _may_fail(line) & gone
        for kind in sorted(kinds & binding)[:1]:
            what = Message("checks.tolerated-why", check=_NAMES[kind])
            yield _signal(
                Message("checks.tolerated", check=_NAMES[kind]), what, "P2", file.path, n, f"{kind} tolerated"
            )


def _block(lines: list[str], number: int) -> range:
    """The numbers of the lines of the YAML mapping that holds this one."""
    depth = len(lines[number - 1]) - len(lines[number - 1].lstrip(" -"))

    def inside(line: str) -> bool:
        return not line.strip() or len(line) - len(line.lstrip()) >= depth

    first = last = number
    while first > 1 and inside(lines[first - 1]):
        first -= 1
    while last < len(lines) and inside(lines[last]):
        last += 1
    return range(first, last + 1)


def _loosened(context: ProbeContext, file: FileChange, fresh: dict[int, str]) -> Iterator[Signal]:
    old = _lines(context.diff.base, file.old_path)
    gone = "\n".join(old[n - 1] for n in sorted(context.diff.removed(file.path)))
    were_on = {name for name, value in _SWITCH.findall(gone) if value.lower() == "true"}
    for n, line in fresh.items():
        switch, floor, was = _SWITCH.match(line), _FLOOR.search(line), _FLOOR.search(gone)
        if floor and was and float(floor[1]) < float(was[1]):
            what = Message("checks.lowered-why", now=floor[1], was=was[1])
            yield _signal(Message("checks.lowered"), what, "P2", file.path, n, "threshold")
        elif switch and switch[1] in were_on and switch[2].lower() == "false" and _STRICT.fullmatch(switch[1]):
            what = Message("checks.turned-off-why")
            yield _signal(Message("checks.turned-off", name=switch[1]), what, "P2", file.path, n, switch[1])
        elif switch and (switch[1], switch[2].lower()) == ("ignore_errors", "true") and _CONFIG.search(file.path):
            what = Message("checks.ignore-errors-why")
            yield _signal(Message("checks.ignore-errors"), what, "P3", file.path, n, switch[1])
        elif _NARROWED.search(line):
            what = Message("checks.narrowed-why")
            yield _signal(Message("checks.narrowed"), what, None, file.path, n, "narrowed")


def _suppressed(path: str, fresh: dict[int, str]) -> Iterator[Signal]:
    if whole := [n for n, line in fresh.items() if _WHOLE_FILE.match(line)]:
        what = Message("checks.whole-file-why")
        yield _signal(Message("checks.whole-file"), what, "P3", path, whole[0], "file")
    elif single := [n for n, line in fresh.items() if SILENCER.search(line)]:
        what = Message("checks.silenced-why", lines=single[:10])
        yield _signal(Message("checks.silenced"), what, None, path, single[0], "line")


def _signal(title: Text, what: Text, severity: Severity | None, path: str, line: int, subject: str) -> Signal:
    return Signal(title, what, severity, 7, path, line, subject, Message("checks.advice"))


PROBE = Probe("check-disabled", (), check)
