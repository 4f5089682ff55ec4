"""`go test` for each module."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from rebut.core.job import SCRATCH, Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.go import coverage
from rebut.languages.go.modules import Imports, has_tests, pattern, sources
from rebut.languages.go.results import read_events
from rebut.languages.go.toolchain import chosen
from rebut.languages.side import Side
from rebut.languages.suite import Case, Launch, Lines, Suite

_MOST_CRASHES = 10
# -count=1: Go's cache of results does not see what a test reads in TestMain or through another program.
# mawk would wait for a full buffer, and a run that is stopped would lose its last results.
_START = f"""s="{SCRATCH}"
awk=awk; command -v mawk >/dev/null && awk="mawk -W interactive"
tests() {{
  {{ go test -json -count=1 "$@"; echo $? >>"$s/codes"; }} 2>&1 </dev/null |
    EVENTS="$s/events" AGAIN="$s/again" LC_ALL=C $awk -f "$s/events.awk" || echo 1 >"$s/codes"
}}"""
_AFTER_CRASHES = f"""for round in {" ".join(map(str, range(_MOST_CRASHES)))}; do
  [ -f "$s/again" ] || break
  mv "$s/again" "$s/round"; cat "$s/round" >>"$s/done"
  while read -r package _; do
    tests -skip "^(_$(awk -v p="$package" '$1 == p {{ printf "%s", $2 }}' "$s/done"))\\$" "$package"
  done <"$s/round"
done"""


@dataclass(frozen=True)
class GoTest(Suite):
    is_recent: bool = True
    """From 1.20, Go can skip tests by name, and counting a package does not link it into every test binary."""

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        if not (packages := self._packages(tree, only) if only else ["./..."]):
            return Launch("true")
        scratch = {"events.awk": Path(__file__).with_name("events.awk").read_text(encoding="utf-8")}
        before, flags, after = [_START], "", [_AFTER_CRASHES] * self.is_recent
        if not only:
            scratch["wanted"] = coverage.wanted(tree, self.folder, changed)
            listing = shlex.join(["go", "list", "-e", "-deps", "-test", "-f", coverage.LISTING, "./..."])
            before.append(f'{listing} 2>/dev/null | grep -F -f "$s/wanted" >"$s/listing" &')
            if counted := coverage.to_count(tree, self.folder, changed) if self.is_recent else []:
                flags = f'-coverpkg={",".join(counted)} -coverprofile="$s/all" '
                after.append('grep -s -F -f "$s/wanted" "$s/all" | sort -u >"$s/profile"')
        lines = [*before, f"tests {flags}{shlex.join(packages)}", *after, 'wait; read -r code <"$s/codes"; exit $code']
        return Launch("{\n" + "\n".join(lines) + "\n}", scratch, collect=["events", "listing", "profile"])

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        return read_events(tree, self.folder, run.collected.get("events", ""))

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        imports = Imports(tree, self.folder)
        passed = {_folder(case.name) for case in self.cases(tree, run) if case.outcome == "passed" and not case.is_unit}
        ran = {imports.package(posixpath.join(folder, "x")) for folder in passed}
        listing, profile = (run.collected.get(name, "") for name in ("listing", "profile"))
        return coverage.reached(tree, self.folder, changed, listing, profile, ran)

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        tested = {posixpath.dirname(path) for path in sources(side.tree, self.folder) if path.endswith("_test.go")}
        near = tested & {re.sub(r"(^|/)(testdata/.*|[^/]*)$", "", path, count=1) for path in changed}
        return sorted(map(pattern, near)) if 2 * len(near) <= len(tested) else []

    def _packages(self, tree: Tree, only: Sequence[str]) -> list[str]:
        """Whole packages. Their tests share a process, and one that is run alone may pass or fail for that reason."""
        if not all(re.match(r"\.(/|$)|(Test|Example|Fuzz)[^/.]*(/|$)|.*_test\.go$", name) for name in only):
            # Any test may use a helper or a file of data.
            return ["./..."]
        present = {posixpath.dirname(path) for path in sources(tree, self.folder)}
        return sorted(pattern(folder, self.folder) for folder in present.intersection(map(_folder, only)))


def _folder(name: str) -> str:
    """Of a case, or of a test file."""
    if name.startswith("./"):
        return name[2:].partition(" > ")[0]
    return posixpath.dirname(name) if name.endswith("_test.go") else ""


def suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    tested = (one for one in components if side.has(one.folder, "go.mod") and has_tests(side.tree, one.folder))
    found = ((one, chosen(side, one.folder)) for one in tested)
    return [GoTest(one.folder, "go test ./...", (one,), not go or go.is_at_least("1.20")) for one, go in found]
