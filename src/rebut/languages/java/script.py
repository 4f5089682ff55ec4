"""A script in Java: one source file with a `main`, on the class path of a component's tests."""

import posixpath
import re
import shlex

from rebut.core.job import NOT_RUN, SCRATCH, Component
from rebut.core.record import dataclass
from rebut.languages.java import maven, sources
from rebut.languages.java.pom import poms_of
from rebut.languages.java.projects import is_gradle
from rebut.languages.language import Script
from rebut.languages.side import Side, within
from rebut.messages import Message

_NOTE = (
    "A Java script is one file with `public class Proof` and a `main`. Assertions are on, and it fails by throwing. It"
    " sees the module's classes, test classes and test dependencies, and may declare a package of the project to reach"
    " package-private code."
)
_PATH, _LOG = f"{SCRATCH}/class-path", f'"{SCRATCH}/build.log"'
_RUN = f"""echo no-jdk >"{NOT_RUN}"
command -v javac >/dev/null || exit 1
echo not-built >"{NOT_RUN}"
: >"{_PATH}"
({{build}}) >{_LOG} 2>&1 || {{{{ grep -av '^.\\(DEBUG\\|INFO\\)\\|^[[:space:]]*at ' {_LOG} | tail -40; exit 1; }}}}
rm "{NOT_RUN}"
[ ! -s "{_PATH}-jdk" ] || PATH="$(cat "{_PATH}-jdk")/bin:$PATH"
mkdir "{SCRATCH}/classes"
CLASSPATH="{SCRATCH}/classes:$(awk 'NF && !seen[$0]++' "{_PATH}" | paste -sd: -)"
export CLASSPATH
javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -nowarn -proc:none {{more}} -d "{SCRATCH}/classes" "$1" || exit
exec java -ea "$2"
"""
# Any other way to ask for the class path takes a plug-in that the user may not have.
_FROM_DEBUG_LOG = (
    rf"sed -nE 's/^.DEBUG. +\(f\) (testPath|testClasspath|classpathElements) = \[(.*)\]$/\2/p' {_LOG}"
    rf""" | {{pick}} | awk '{{{{gsub(/, /, "\n"); print}}}}' >"{_PATH}" """
)


@dataclass(frozen=True)
class _Script(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        package, types = sources.package_of(text), sources.types_in(text)
        starts = (found.start() for found in re.finditer(r"\bvoid\s+main\s*\(", sources.code_of(text)))
        mains = [next((name for name, _, at in reversed(types) if at < start), "Proof") for start in starts]
        main = mains[0] if mains and "Proof" not in mains else "Proof"
        file = next((name for name, words, _ in types if words.startswith("public")), main) + ".java"
        build, more = _building(side, _holder(side, component, text))
        entry = ".".join(filter(None, (package, main)))
        return file, ["/bin/sh", "-c", _RUN.format(build=build, more=more), "sh", f"{SCRATCH}/{file}", entry]


def _holder(side: Side, component: Component, text: str) -> Component:
    """The component whose package the script declares, unless the script asks for the given one or needs it."""
    ending, tree = f"/{sources.package_of(text).replace('.', '/')}", side.tree
    alike = [one for one in side.layout.of("Java") if is_gradle(tree, one.folder) == is_gradle(tree, component.folder)]
    holders = [one for one in alike if any(posixpath.dirname(path).endswith(ending) for path in side.layout.code[one])]
    if component in holders or not holders or re.search(r"(?m)^\W*rebut: in \S", text):
        return component
    classes = {posixpath.splitext(posixpath.basename(path))[0] for path in side.layout.code.get(component, [])}
    is_used = not classes.isdisjoint(re.findall(r"\w+", sources.code_of(text)))
    return component if is_used and set(holders) & set(side.layout.dependencies(component)) else holders[0]


def _building(side: Side, component: Component) -> tuple[str, str]:
    """The command that builds it and writes its class path, and more arguments for javac."""
    tree, folder, code = side.tree, component.folder, side.layout.code.get(component, [])
    if is_gradle(tree, folder):
        return within(folder, f'REBUT_CLASS_PATH="{_PATH}" gradle -q rebutClassPath'), ""
    if folder in (poms := poms_of(tree)).by_folder:
        root = poms.root(folder)
        command = maven.command(tree, root, [folder], "-B", "-X", *maven.without_checks(tree, root), "test-compile")
        # The module is built last. A pom without code stands for all its modules.
        pick = "tail -1" if code and folder != root else "sed '1!G;h;$!d'"
        return f"{within(root, command)} && {_FROM_DEBUG_LOG.format(pick=pick)}", ""
    samples = {posixpath.dirname(path): path for path in code if path.endswith(".java")}
    roots = {
        one.removesuffix(sources.package_of(tree.text(path) or "").replace(".", "/")) or "."
        for one, path in samples.items()
    }
    return "true", shlex.join(["-sourcepath", ":".join(sorted(roots))]) if roots else ""


SCRIPT = _Script(
    "java",
    ".java",
    "java",
    comment="//",
    note=_NOTE,
    obstacles={"no-jdk": Message("java.no-jdk"), "not-built": Message("java.not-built")},
)
