"""What the suites of Maven and Gradle share: narrowing by class, reports, and the classes that the tests used."""

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple

from rebut.core.job import PROJECT, SCRATCH
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.files import ancestors
from rebut.languages.java import reports, sources
from rebut.languages.side import Side
from rebut.languages.suite import Case, Launch, Lines, Suite, named_alike

COMPILE = "(compile)"
OUTPUT = f'"{SCRATCH}/java-output"'
# Java 8 has no such log, and must start all the same.
CLASS_LOG = (
    f"-XX:+IgnoreUnrecognizedVMOptions -Xlog:class+load,class+init:file={SCRATCH}/classes-%p.log:none:filecount=0"
)
_TEST_CLASS = re.compile(r"(^|/)src/test/.*/(Test\w*|\w*(Tests?|TestCase))\.(java|kt)$")
# A report among the resources is some test's input, and TestNG writes its own beside those of Surefire.
_NO_REPORTS = "-name node_modules -o -name junitreports -o -path '*/target/*classes' -o -path '*/build/resources'"
# Reports are removed once they are read with their paths, or they would be collected twice.
_AROUND = f"""{{{{ {{command}}; }}}} >{OUTPUT} 2>&1
code=$?
tail -c 100000 {OUTPUT}
{{ending}}
grep -aE {{wanted}} {OUTPUT} >"{SCRATCH}/java-steps"
cd "{PROJECT}" || exit
find . \\( {_NO_REPORTS} \\) -prune -o -name 'TEST-*.xml' -type f -newer "{SCRATCH}/java-wanted" -exec /bin/sh -c \\
  'for file; do printf "%s\\000" "$file"; cat "$file"; printf "\\000"; rm "$file"; done' sh {{{{}}}} + \\
  >"{SCRATCH}/java-reports"
set -- "{SCRATCH}"/classes-*.log
[ ! -s "$1" ] || cat "$@" | grep -aF -f "{SCRATCH}/java-wanted" >"{SCRATCH}/java-classes"
exit $code"""


class Selection(NamedTuple):
    modules: list[str]
    classes: list[str] | None
    """None for all."""


@dataclass(frozen=True)
class JvmSuite(Suite, ABC):
    wanted: ClassVar[str]
    """A pattern for the lines of output that `steps` reads."""
    ending: ClassVar[str]
    """Shell lines that repeat why the build failed, and may correct `$code`."""

    @abstractmethod
    def start(self, tree: Tree, selection: Selection, watch: bool) -> str:
        """The command. With `watch`, the JVMs of the tests get `CLASS_LOG`."""

    @abstractmethod
    def modules(self, tree: Tree) -> Collection[str]:
        """Their folders."""

    @abstractmethod
    def steps(self, tree: Tree, output: str) -> list[Case]:
        """A unit for each part of the build, so that one that fails is not lost among the failed tests of another."""

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        command = self.start(tree, self._selection(tree, only), bool(changed))
        script = _AROUND.format(command=command, ending=self.ending, wanted=shlex.quote(self.wanted))
        names = [name for path in changed for name in sources.classes_of(path, tree.text(path) or "")]
        wanted = "".join(f"{name}\n{name.replace('.', '/')}\n" for name in names)
        return Launch(script, {"java-wanted": wanted}, collect=["java-steps", "java-reports", "java-classes"])

    def _selection(self, tree: Tree, only: Sequence[str]) -> Selection:
        """Whole classes, as their tests may depend on each other and runners name parameters in many ways."""
        found = [self._class_of(tree, name) for name in only]
        if not (known := [one for one in found if one]) or None in found:
            return Selection([one.folder for one in self.covers], None)
        return Selection(sorted({module for module, _ in known}), sorted({name for _, name in known if name}))

    def _class_of(self, tree: Tree, name: str) -> tuple[str, str] | None:
        """The module and the class of a case or a test file. None if that does not tell what to run."""
        if " > " not in name and "/" in name:
            text, module = tree.text(name), self._module_of(tree, name)
            if not _TEST_CLASS.search(name) or (text and _is_inherited(tree, name, text)):
                return None
            return module, ".".join(filter(None, (sources.package_of(text), _stem(name)))) if text else ""
        module, owner = reports.parts_of(name)
        if owner == COMPILE:
            return module, ""
        outer = owner.partition("$")[0]
        is_class = re.fullmatch(r"([a-z_]\w*\.)+\w+", outer) or f"{outer}.java" in sources.by_name(tree)
        return (module, outer) if is_class else None

    def _module_of(self, tree: Tree, path: str) -> str:
        modules = self.modules(tree)
        return next((folder for folder in ancestors(path) if folder in modules), self.folder)

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        fields = run.collected.get("java-reports", "").split("\0")
        files = sorted(zip(fields[::2], fields[1::2], strict=False))
        found = reports.cases_in(tree, [(self._module_of(tree, path[2:]), text) for path, text in files])
        steps = self.steps(tree, run.collected.get("java-steps", ""))
        own = {one.folder for one in self.covers}
        if any(step.outcome == "failed" for step in steps) and self.folder not in own:
            # The tests of a module that is only used say nothing for one that did not build.
            found = [case for case in found if case.outcome == "failed" or reports.parts_of(case.name)[0] in own]
        return [*found, *steps]

    def reached(self, tree: Tree, run: Run, changed: Lines) -> Mapping[str, bool]:
        """A class counts once the tests' JVM has initialised it. An interface, which seldom is, once it is loaded."""
        if (log := run.collected.get("java-classes")) is None:
            return {}
        loaded = re.findall(r"(?m)^(\S+) source: (?:jar:)?file:([^/\[].*)", log)
        started = {name.replace("/", ".").partition("$")[0] for name in re.findall(r"Initializing '([^']+)'", log)}
        found = {}
        for path in changed:
            text = tree.text(path) or ""
            if path.endswith(sources.SUFFIXES) and (names := sources.classes_of(path, text)):
                is_interface = all("interface" in words for _, words, _ in sources.types_in(text) or [("", "", 0)])
                has_twin = len(sources.by_name(tree).get(posixpath.basename(path), ())) > 1
                found[path] = any(
                    (is_interface or outer in started)
                    and (not has_twin or self._module_of(tree, source) == self._module_of(tree, path))
                    for name, source in loaded
                    if (outer := name.partition("$")[0]) in names
                )
        return found

    def affected(self, side: Side, changed: Sequence[str]) -> list[str]:
        tests = [path for one in self.covers for path in side.layout.code.get(one, ()) if _TEST_CLASS.search(path)]
        near = named_alike(tests, changed)
        return near if self._selection(side.tree, near).classes else []


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _is_inherited(tree: Tree, path: str, text: str) -> bool:
    """Or it holds no test, and so serves others."""
    heirs = tree.files_with([f"extends {_stem(path)}", f": {_stem(path)}("], "*.java", "*.kt")
    return bool(heirs) or not re.search(r"@\w*Test\b|\bvoid test", text)
