"""The protocol of a language. Its module sets `LANGUAGE = Language(...)`, and may leave out all but the name."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, NamedTuple

from rebut.core.job import BIN, SCRATCH, Component, Job
from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.analysis import Analysis
from rebut.languages.context import ProbeContext
from rebut.languages.files import ancestors
from rebut.languages.need import Need
from rebut.languages.side import Side
from rebut.languages.suite import Case, Suite
from rebut.languages.syntax.disabling import Disabling
from rebut.languages.tools import Tools
from rebut.messages import Text

DEBUG_NOTE = r"(?:\W*(?:DEBUG|DBG|XXX|HERE)\b(?![_=])|\W*(?i:debug|dbg)[:\]]|(?i:(?:got )?here) ?\d*\W*$)"
"""The start of a string that is printed only for debugging."""


class Build(NamedTuple):
    """What happens before a job in a component. Its commands are for a shell at the top of the tree."""

    commands: Sequence[str] = ()
    """They write what tests and scripts need into the copy, once for each tree. The policy's `setup` replaces them."""
    warm: str = ""
    """Run on the trusted base, it fills the language's folder in `core.job.CACHE`. Every other run starts from that
    folder, and what it writes there is thrown away. Files that differ from the base's are newer than all in it. Keep
    there only what the tool rebuilds whenever an input has changed or gone."""
    is_portable: bool = False
    """The cache is of use also where each copy has another path, as on macOS."""


class Check(NamedTuple):
    """A linter, formatter or type checker that the project has set up."""

    name: str
    """With `folder`, it is the same on base and head."""
    kind: Literal["lint", "format", "types"]
    folder: str
    command: str
    """For a shell in that folder. Empty where this side has no file for it to check."""

    @property
    def shown(self) -> str:
        return self.command.replace(f"{BIN}/", "")


class TestFormat(NamedTuple):
    """How `rebut fix` keeps a proof among the project's tests."""

    is_test: Callable[[str], bool]
    """Whether a path is a test that the new one could stand beside."""
    file_name: Callable[[str, str], str]
    """From a stem and the name of that test."""
    write: Callable[[str, str, str], str]
    """From the finding's title, the script and the text of that test."""


@dataclass(frozen=True)
class Script:
    """A kind of script for proofs and `rebut try`. It runs as `PROGRAM FILE` in the project's root."""

    name: str
    suffix: str
    program: str
    comment: str = "#"
    as_test: TestFormat | None = None
    obstacles: Mapping[str, Text] = field(default_factory=dict)
    """The meaning of each code that its command may write to `NOT_RUN`."""
    note: str = ""
    """For models: how such a script has to be written."""

    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        """The script's name in the scratch folder, and the command that runs it."""
        file = f"rebut_script{self.suffix}"
        return file, [self.program, f"{SCRATCH}/{file}"]

    def tools(self, side: Side) -> Tools:
        """What it is given beside the project's environment. Builds do not see it."""
        return Tools()

    def advice(self, side: Side) -> str:
        """For models: its note, as far as that holds for this project on this machine."""
        return self.note

    def standalone(self, title: str, text: str) -> str:
        """As `rebut show --proof` prints it."""
        first, _, rest = text.partition("\n")
        heading = f"{self.comment} Regression test: {title}\n"
        return f"{first}\n{heading}{rest}" if first.startswith("#!") else heading + text


@dataclass(frozen=True)
class Packages:
    """Tells a dependency that is not installed, which is no fault of the code, from a broken import."""

    manifest: str
    """The name of the file that declares dependencies."""
    not_installed: str
    """A pattern for the error. The last group that matches is the package's name."""
    install: str
    install_by_lock: Mapping[str, str] = field(default_factory=dict)
    """The command to use in place of `install` where the project has one of these files."""
    has_programs: bool = False
    """Whether a program that the shell cannot find may be one of the packages."""

    def missing(self, context: ProbeContext, output: str, importer: str) -> str | None:
        """The package that the output blames. Empty if the code is at fault; None if the error is of another kind."""
        name = last_group(self.not_installed, output)
        return name if name and self.declaring(context.diff.head, name) else None

    def declaring(self, tree: Tree, name: str) -> list[str]:
        return tree.files_with([name], f"*{self.manifest}")

    def absent(self, context: ProbeContext, side: Side) -> set[str]:
        """Declared packages that the change begins to import and that are not installed."""
        return set()

    def command(self, side: Side, manifest: str, name: str) -> str:
        """The one that installs it."""
        return self._by_lock(side.tree, manifest) or in_subshell(posixpath.dirname(manifest), self.install)

    def _by_lock(self, tree: Tree, manifest: str) -> str | None:
        for folder in ancestors(manifest):
            for name, command in self.install_by_lock.items():
                if posixpath.join(folder, name) in tree.entries:
                    return in_subshell(folder, command)
        return None


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    """The first name in its row of `core.paths.LANGUAGES`."""

    manifest: str = ""
    """A pattern for the name of a file that makes its folder a component."""
    is_manifest: Callable[[Tree, str], bool] = lambda tree, path: True
    """False for a file of that name that makes none."""
    settings: str = ""
    """A pattern for the names of other files that belong to the component around them, such as lock files."""
    compiles: Callable[[Tree, str], Sequence[str]] = lambda tree, folder: ()
    """Other languages whose files the component in this folder builds, as a Python package may build C."""
    needs: Callable[[Tree, list[str]], Mapping[str, Iterable[Component]]] = lambda tree, folders: {}
    """From the folders of all its components, those that each uses. A member of a workspace uses its root."""
    embeds: Callable[[Tree, str], bool] = lambda tree, path: False
    """Whether this file of prose is compiled into the code, so that a change to it runs the tests."""
    test_files: str = ""
    """A pattern for the paths of tests that the common names (`tests/`, `spec/`, `*_test.*`) miss."""

    tools: Callable[[Side, str], Tools] = lambda side, folder: Tools()
    """The user's toolchain and installed packages for the component in this folder."""
    is_everywhere: bool = False
    """Its tools are given also to projects that have none of its code."""
    need: Callable[[Side, str], Need | None] = lambda side, folder: None
    """None where those packages serve this side."""
    packages: Packages | None = None
    misloaded: Callable[[Side, list[str]], Text | None] = lambda side, changed: None
    """Why a run would load an installed copy in place of these changed files."""
    build: Callable[[Side, Component], Build] = lambda side, component: Build()

    suites: Callable[[Side, Sequence[Component]], Sequence[Suite]] = lambda side, components: ()
    """What runs the tests of these components. One that has no tests is left out."""
    named_suite: Callable[[str, tuple[Component, ...]], Suite] | None = None
    """In place of `read_output`, for a command that the user named, where it is for this language alone."""
    read_output: Callable[[Tree, str], list[Case]] | None = None
    """The tests in what its usual runner prints, for a command that the user named."""
    checks: Callable[[Side, Component, Sequence[str]], Iterable[Check]] = lambda side, component, changed: ()
    scripts: Sequence[Script] = ()
    disabling: Disabling | None = None
    """Without it, that a script ran the changed code is concluded only from its failing on the base."""

    analysis: Analysis[Any] | None = None
    """For the probes `stub`, `weakened-test`, `test-only` and `stale-caller`. `syntax/` builds one on ast-grep."""
    breakpoint: str = ""
    debug_output: str = ""
    """Patterns for one line, for the probe `debug-left`."""

    @property
    def cache(self) -> str:
        """The name of its folder in `core.job.CACHE`."""
        return self.name.lower()


def last_group(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[match.lastindex or 0] if match else ""


def test_name(title: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", title.lower())[:8]) or "regression"


def found_by(side: Side, component: Component, command: list[str], asked: set[str]) -> set[str]:
    """Those of its arguments that the command lists in the scratch file `found`; all of them if it fails."""
    job = Job(side.tree.id, [*command, *sorted(asked)], collect=["found"], services=False, components=(component,))
    run = side.run(job) if asked else None
    return set(run.collected.get("found", "").split("\n")) if run and run.outcome == "passed" else asked


def in_subshell(folder: str, command: str) -> str:
    """For the user to paste at the top of the project."""
    return f"(cd {shlex.quote(folder)} && {command})" if folder else command
