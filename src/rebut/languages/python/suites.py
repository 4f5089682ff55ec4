"""The commands that run the tests of Python components."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence

from rebut.core.job import BIN, CACHE, OUTPUT, Component
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.language import Build
from rebut.languages.python import extensions, unittest_output
from rebut.languages.python.manifests import compiles, is_within, upward
from rebut.languages.python.runners import USUAL_NAME, names_its_tests, runner_of, start_of, test_files
from rebut.languages.side import Side, within
from rebut.languages.suite import Case, Launch, Lines, Suite, named_alike

# With fewer, compiling them takes less than keeping their bytecode.
_FILES_WORTH_A_CACHE = 20
_LOADED = "loaded"


@dataclass(frozen=True)
class _Pytest(Suite):
    """Its results and its narrowing come from our plug-in, which any command is given."""

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        command = f"{{ {with_bytecode(self.folder, self.folder)}; {BIN}/{self.command}{self._options(only)}; }}"
        if not changed:
            return Launch(command)
        homes = {home for path in changed for home in upward(posixpath.dirname(path))}
        built = "".join(posixpath.join(home, ".rebut-extensions\n") for home in sorted(homes) if compiles(tree, home))
        return Launch(command, {"sitecustomize.py": "import rebut_tracer\n", "extensions": built}, collect=[_LOADED])

    def _options(self, only: Sequence[str]) -> str:
        return ""

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        return dict.fromkeys(changed.keys() & run.collected.get(_LOADED, "").split("\n"), True)

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        tests = [path for one in self.covers for path in test_files(side.tree, side.layout, one.folder)]
        return named_alike(tests, changed)


@dataclass(frozen=True)
class _Unittest(_Pytest):
    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        launch = super().launch(tree, only, changed)
        return launch._replace(collect=[*launch.collect, OUTPUT])

    def _options(self, only: Sequence[str]) -> str:
        """A pattern matches any part of a test's name."""
        if any("/" in name and not re.search(r"(^|/)test[^/]*\.py$", name) for name in only):
            return ""
        parts = {f"{posixpath.basename(name)[:-3]}." if name.endswith(".py") else name for name in only}
        return "".join(f" -k {shlex.quote(part)}" for part in sorted(parts)) if len(parts) < 200 else ""

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        return unittest_output.cases(tree, run.collected.get(OUTPUT, ""))


def suites(side: Side, components: Sequence[Component]) -> list[Suite]:
    groups: dict[str, list[Component]] = {}
    for one in sorted(components):
        if test_files(side.tree, side.layout, one.folder):
            groups.setdefault(start_of(side, one.folder), []).append(one)
    return [_suite(side, start, tuple(covers)) for start, covers in groups.items()]


def _suite(side: Side, start: str, covers: tuple[Component, ...]) -> Suite:
    folders = [one.folder for one in side.layout.of("Python") if is_within(one.folder, start)]
    tests = {folder: found for folder in folders if (found := test_files(side.tree, side.layout, folder))}
    apart = [folder for folder in tests if start_of(side, folder) != start]
    own = [posixpath.relpath(path, start or ".") for folder in tests if folder not in apart for path in tests[folder]]
    runner = runner_of(side, covers[0].folder)
    if runner == "django":
        return _Unittest(start, "python manage.py test --noinput -v 2", covers)
    if runner == "unittest":
        plain = [name for name in ("tests", "test") if not side.has(start, f"{name}/__init__.py")]
        inner = [f" -s {name}" for name in plain if any(path.startswith(f"{name}/") for path in own)]
        pattern = " -p '*test*.py'" * any(not posixpath.basename(path).startswith("test") for path in own)
        return _Unittest(start, f"python -m unittest discover -v{''.join(inner[:1])}{pattern}", covers)
    words = [f"--ignore={posixpath.relpath(folder, start or '.')}" for folder in apart]
    if not any(map(USUAL_NAME.search, own)) and not names_its_tests(side.tree, start):
        words += ["-o", "python_files=test*.py *_tests.py"]
    return _Pytest(start, shlex.join(["python", "-m", "pytest", *words]), covers)


def build(side: Side, component: Component) -> Build:
    """Outside, the project's bytecode is there from the last run. Python checks each file against its source."""
    commands, suite = extensions.commands(side, component.folder), next(iter(suites(side, [component])), None)
    if not suite or len(side.layout.code[component]) < _FILES_WORTH_A_CACHE:
        return Build(commands)
    load = f"{suite.command} -k rebut_loads_only" if isinstance(suite, _Unittest) else f"{suite.command} --co -q"
    folders = "find . -name '.?*' -prune -o -name '*-packages' -prune -o -name __pycache__ -print"
    steps = [with_bytecode(suite.folder), f"({within(suite.folder, f'timeout 60 {BIN}/{load}')})"]
    return Build(commands, "; ".join([*steps, f"{folders} | tar cf {_archive(suite.folder)} -T -"]))


def with_bytecode(start: str, folder: str = "") -> str:
    """A command for a shell in `folder` that puts the base's bytecode into the copy, if that was kept."""
    top = "../" * len(folder.split("/")) if folder else "."
    return f"[ ! -f {_archive(start)} ] || tar xf {_archive(start)} -C {top} 2>/dev/null"


def _archive(start: str) -> str:
    return f'"{CACHE}/python/{digest(start)}.tar"'
