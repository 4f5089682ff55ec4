"""Run a package's test script. A module that every Node process loads finds the runner in it, and writes a log."""

import json
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from rebut.core import paths
from rebut.core.job import PROJECT, SCRATCH, Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.javascript import managers, reach
from rebut.languages.javascript.environment import inside
from rebut.languages.javascript.manifest import DEPENDENCIES, Data, from_json, manifest, scripts, steps, table
from rebut.languages.javascript.workspaces import root_of, test_script
from rebut.languages.side import Side, within
from rebut.languages.suite import ASSERTED, Case, Launch, Lines, Suite, junit_cases, named_alike, places

_LOG = "javascript/log"
_FILES = ("run.sh", "node.sh", "preload.cjs", "log.cjs", "loaded.cjs", "node_test.cjs", "ava.cjs")
_REPORTERS = ("vitest.mjs", "jest.cjs", "jest_filter.cjs", "mocha.cjs")
_HAS_TESTS = re.compile(r"\b(it|test|describe|suite)[.(]")
_NARROWS = re.compile(r"\b(vitest|jest)\b| --test\b")
_COMPARED = re.compile(r"^(Error: )?expect[(.]")


@dataclass(frozen=True)
class NodeSuite(Suite):
    members: tuple[tuple[str, str], ...] = ()
    """The folders and test commands of packages. Each runs unless the suite's own command ran tests in its folder."""
    narrows: bool = False

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        files = sorted({name.partition(" > ")[0] for name in only})
        # Any test may use a helper, a fixture or a snapshot.
        if any(name in tree.entries and not _HAS_TESTS.search(tree.text(name) or "") for name in only):
            files = []
        commands = ["", self.command]
        for folder, command in self.members:
            if scripts(tree, folder) and (not files or any(file.startswith(f"{folder}/") for file in files)):
                sign = '"file":' + json.dumps(f"{folder}/", ensure_ascii=False)[:-1]
                commands += [sign, within(posixpath.relpath(folder, self.folder or "."), command)]
        scratch = {f"javascript/{name}": inside(name) for name in (*_FILES, *_REPORTERS)}
        scratch["javascript/plan.json"] = json.dumps({"only": files, "watch": sorted(changed)})
        env = {"REBUT_ROOT": PROJECT, "REBUT_NARROWED": "1" * bool(files)}
        return Launch(shlex.join(["/bin/sh", f"{SCRATCH}/javascript/run.sh", *commands]), scratch, env, [_LOG])

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        return cases_in(_rows(run), run) or junit_cases(run)

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        own = {path: lines for path, lines in changed.items() if paths.language(path) in paths.LANGUAGES["javascript"]}
        return reach.reached(tree, [row for row in _rows(run) if isinstance(row.get("loaded"), str)], own)

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        code = (path for one in self.covers for path in side.layout.code.get(one, ()))
        tests = [path for path in code if re.search(r"\.(test|spec)\.|__tests__/|(^|/)test/[^/]+$", path)]
        return named_alike(tests, changed) if self.narrows else []


def suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    found: list[Suite] = []
    for root in dict.fromkeys(root_of(side.tree, one.folder) for one in components):
        group = tuple(one for one in components if root_of(side.tree, one.folder) == root)
        own = {one: command for one in group if one.folder != root and (command := _command(side, one.folder))}
        if command := _command(side, root):
            others = tuple(sorted((one.folder, own[one]) for one in own))
            found.append(NodeSuite(root, command, group, others, _narrows(side.tree, root)))
            continue
        # The files of a root without tests are settings and tools, which its members' tests are the best test of.
        top = tuple(one for one in group if one.folder == root)
        for number, (one, command) in enumerate(own.items()):
            found.append(
                NodeSuite(one.folder, command, (one, *top * (not number)), (), _narrows(side.tree, one.folder))
            )
    return found


def named(command: str, components: tuple[Component, ...]) -> Suite:
    return NodeSuite("", command, components)


def _command(side: Side, folder: str) -> str | None:
    if name := test_script(side.tree, folder):
        return managers.run_script(side, folder, name)
    if "test" in scripts(side.tree, folder) and "no test specified" not in scripts(side.tree, folder)["test"]:
        return None
    tests = [path for one, code in side.layout.code.items() if one.folder == folder for path in code]
    tests = [path for path in tests if paths.is_test(path) and paths.language(path) in paths.LANGUAGES["javascript"]]
    declared = table(manifest(side.tree, folder), *DEPENDENCIES)
    if runner := next((name for name in ("vitest", "jest") if tests and name in declared), None):
        return managers.run_program(side, folder, runner)
    return "node --test" if any("node:test" in (side.tree.text(path) or "") for path in tests[:20]) else None


def _narrows(tree: Tree, folder: str) -> bool:
    return any(map(_NARROWS.search, steps(scripts(tree, folder), test_script(tree, folder) or "")))


def _rows(run: Run) -> list[Data]:
    return [from_json(line) for line in run.collected.get(_LOG, "").split("\n")]


def cases_in(rows: list[Data], run: Run) -> list[Case]:
    """A row without a `test` is about its file. The code under test can write to the log too."""
    found: list[Case] = []
    counts, under_way = Counter[str](), Counter[str]()
    for row in rows:
        if not isinstance(file := row.get("file"), str):
            continue
        under_way[file] += ("started" in row) - ("ended" in row)
        name = f"{file} > {row['test']}" if row.get("test") else file
        if (outcome := row.get("outcome")) not in ("passed", "failed", "skipped"):
            continue
        if "test" in row:
            counts[name] += 1
            name += f" ({counts[name]})" * (counts[name] > 1)
        message, stack = str(row.get("message", "")), str(row.get("stack", ""))
        asserted = bool(ASSERTED.search(message) or _COMPARED.match(message))
        frames = places(f"{_syntax_error(message, run)}\n{stack}")[::-1]
        found.append(Case(name, outcome, message[:400], frames, asserted, "test" not in row))
    # Node counts a file without tests as one test.
    files = dict.fromkeys(file for file in under_way if file not in counts)
    lost = [file for file in under_way if under_way[file] > 0]
    found += [Case(file, "unfinished", is_unit=True) for file in lost]
    return found + [Case(file, "passed", is_unit=True) for file in files if file not in lost]


def _syntax_error(message: str, run: Run) -> str:
    """Where in an ES module it lies, which Node tells only as it dies."""
    pattern = rf"(?m)(\S+:\d+)\n.*\n.*\^.*\n(?:\W*\n)?\W*{re.escape(message)}"
    found = re.search(pattern, run.output) if message.startswith("SyntaxError") else None
    return found[1] if found else ""
