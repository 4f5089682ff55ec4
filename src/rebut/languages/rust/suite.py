"""One `cargo test` for each workspace."""

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache

from rebut.core.job import SCRATCH, Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.files import is_among_tests
from rebut.languages.rust import output, reach
from rebut.languages.rust.artifacts import BUILT, INPUTS, LIST_INPUTS, LOG, artifacts_in, printed_by
from rebut.languages.rust.manifests import MANIFEST, crates_of, is_within
from rebut.languages.rust.selection import flags, selected
from rebut.languages.side import Side
from rebut.languages.suite import Case, Launch, Lines, Suite, named_alike

_SIGNS_OF_TESTS = ("test]", "test)", "test(", "test,", "test_case", "```", "doc = include_str")
# Through a file, since a server that a test leaves running would hold a pipe open. Of Cargo's records only those of the
# project's own packages are kept.
_AFTER = f""" >"{SCRATCH}/{LOG}" 2>&1
code=$?
grep -a '^{{"reason":"compiler-artifact".*path+file:' "{SCRATCH}/{LOG}" >"{SCRATCH}/{BUILT}"
grep -av '^{{"reason":' "{SCRATCH}/{LOG}" | tee "{SCRATCH}/printed"
cat "{SCRATCH}/{BUILT}" "{SCRATCH}/printed" >"{SCRATCH}/{LOG}"
"""


@dataclass(frozen=True)
class CargoSuite(Suite):
    packages: frozenset[str] = frozenset()

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        crates = crates_of(tree)
        members = crates.members(self.folder)
        if self.folder not in crates.manifests or (members and self.packages and not members & self.packages):
            return Launch("false")
        words = ["cargo", "test", "--offline", "--no-fail-fast", "--message-format=json-render-diagnostics"]
        words += flags(tree, self.folder, self.packages or members) + (self._narrowing(tree, only) if only else [])
        command = f"{{ {shlex.join(words)}{_AFTER}{LIST_INPUTS * bool(changed)}exit $code; }}"
        return Launch(command, collect=[LOG, INPUTS])

    def _narrowing(self, tree: Tree, only: Sequence[str]) -> list[str]:
        if list(only) == [output.COMPILATION]:
            return ["--no-run"]
        if all(output.DOC in name for name in only):
            return ["--doc"]
        asked = [name.partition(" > ") for name in only]
        targets = {self._target(tree, path) for path, _, _ in asked}
        if any(output.DOC in name for name in only) or () in targets:
            return []
        words = [word for target in sorted(targets) for word in target]
        names = [name for _, _, name in asked]
        return [*words, "--", "--exact", *names] if all(names) and len(names) <= 200 else words

    def _target(self, tree: Tree, path: str) -> tuple[str, ...]:
        """The flags for the test program with this root. None at all where that is not plain."""
        crates = crates_of(tree)
        folder = crates.holder(path)
        if folder is None or folder not in self.packages or path not in tree.entries:
            return ()
        inner, manifest = path.removeprefix(f"{folder}/"), crates.manifests[folder]
        if path == crates.library(folder):
            return ("--lib",)
        if inner == "src/main.rs":
            return ("--bins",)
        is_found_by_cargo = "test" not in manifest and "autotests" not in manifest["package"]
        named = re.fullmatch(r"tests/([\w-]+)(?:/main)?\.rs", inner)
        return (f"--test={named[1]}",) if named and is_found_by_cargo else ()

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        log = run.collected.get(LOG, "")
        if not (sections := output.sections(log)) and run.outcome != "passed":
            return list(filter(None, [output.compile_failure(log)]))
        found, built = [Case(output.COMPILATION, "passed", is_unit=True)], artifacts_in(log)
        for section in sections:
            target = artifact.source if (artifact := printed_by(section, built)) else section.source or section.program
            found += output.cases(section, target, self.folder, ended=run.ended or section is not sections[-1])
        return found

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        return reach.reached(tree, self.folder, run, changed)

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        """A short run compiles the changed crates once more, which pays only beside many test programs."""
        crates = crates_of(side.tree)
        programs = [path for path in side.tree.entries if path.endswith(".rs") and self._target(side.tree, path)]
        inline = (path for path in changed if not is_among_tests(path) and "test]" in (side.tree.text(path) or ""))
        libraries = [crates.library(folder) for folder in map(crates.holder, inline) if folder is not None]
        tests = [path for path in programs if is_among_tests(path) or path in libraries]
        return named_alike(tests, [*changed, *filter(None, libraries)])


def suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    crates, found = crates_of(side.tree), list[Suite]()
    own = [one for one in components if side.has(one.folder, MANIFEST)]
    for root in dict.fromkeys(crates.root(one.folder) for one in own):
        packages = selected(side, root)
        # All members count as users of the root, also where it is a package that they do not use.
        left_out = crates.members(root) - packages
        covers = tuple(one for one in own if crates.root(one.folder) == root and one.folder not in left_out)
        if covers and has_tests(side, root):
            command = shlex.join(["cargo", "test", *flags(side.tree, root, packages)])
            found.append(CargoSuite(root, command, covers, packages))
    return found


def has_tests(side: Side, root: str) -> bool:
    """On either side, so that a change cannot pass by removing the last one."""
    packages = selected(side, root)
    return any(
        crates_of(tree).holder(path) in packages if packages else is_within(path, root)
        for tree in dict.fromkeys((side.tree, *side.compared))
        for path in _with_tests(tree)
    )


@lru_cache(maxsize=8)
def _with_tests(tree: Tree) -> list[str]:
    programs = [path for path in tree.entries if path.endswith(".rs") and is_among_tests(path)]
    return programs + tree.files_with(_SIGNS_OF_TESTS, "*.rs")
