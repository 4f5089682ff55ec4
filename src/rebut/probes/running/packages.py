"""Dependencies that the environment lacks, and the commands that install them."""

from dataclasses import replace
from typing import NamedTuple

from rebut.core.verdict import Gap, Step
from rebut.languages.context import ProbeContext
from rebut.languages.language import last_group
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Side
from rebut.messages import Message
from rebut.probes.running.results import Failure
from rebut.probes.static import Probed
from rebut.sandbox.runner import Runner, why_unmet

_NO_PROGRAM = r"(?m): ([\w.+-]+): (?:(?:command )?not found|No such file or directory(?=\n.*Error 127))$"
_ALLOW = Step("rebut allow --downloads", Message("tests.allow-downloads"), "person")
_PACKAGES = {name: language.packages for name, language in LANGUAGES.items() if language.packages}


class Package(NamedTuple):
    name: str
    language: str


def missing_package(context: ProbeContext, failure: Failure) -> Package | None:
    """The dependency that the environment lacks, if that is why it failed.

    One that the change is the first to import, and does not declare, would be missing anywhere.
    """
    importer = next((path for path, _ in reversed(failure.frames) if path in context.diff.head.entries), "")
    for language, packages in _PACKAGES.items():
        if (name := packages.missing(context, f"{failure.message}\n{failure.output}", importer)) is not None:
            return Package(name, language) if name else None
    program = missing_program(failure)
    owners = (Package(program, language) for language in _PACKAGES if program and _PACKAGES[language].has_programs)
    return next((package for package in owners if manifests_of(context, package)), None)


def missing_program(failure: Failure) -> str:
    """The program that a shell or make could not find, if any."""
    return last_group(_NO_PROGRAM, failure.output)


def absent(context: ProbeContext, side: Side) -> set[Package]:
    """Declared packages that the change begins to import and that are not installed. A failure need not name them."""
    return {Package(name, language) for language in _PACKAGES for name in _PACKAGES[language].absent(context, side)}


def manifests_of(context: ProbeContext, package: Package) -> list[str]:
    """The files that declare it, the changed ones first."""
    found = _PACKAGES[package.language].declaring(context.diff.head, package.name)
    return sorted(found, key=lambda path: (path not in context.diff.by_path, path))


def gap_for(context: ProbeContext, side: Side, packages: set[Package]) -> Gap:
    # Only what a manifest names is offered: anyone may own the package that is called like an import.
    commands = sorted(
        {
            _PACKAGES[package.language].command(side, manifest, package.name)
            for package in packages
            for manifest in manifests_of(context, package)[:1]
        }
    )
    names = sorted({package.name for package in packages})
    if not commands:
        return Gap(Message("tests.lacks-undeclared", names=names), [])
    reason = Message("tests.lacks-declared", names=names, commands=[f"`{command}`" for command in commands])
    return Gap(reason, [Step(command, Message("tests.installs")) for command in commands])


def with_unmet(probed: Probed, runner: Runner) -> Probed:
    """Runs with other packages than a side declares vouch for nothing."""
    for component, need in runner.unmet.items():
        allow = [_ALLOW] * bool(need.recipe)
        probed.tested = False
        if probed.lacking and need.cause == "missing":
            steps = [step for step in probed.lacking.steps if step not in allow]
            probed.lacking = replace(probed.lacking, steps=[*steps, *allow])
        else:
            steps = allow or [Step(need.install, Message("tests.installs"))]
            probed.unrun.append(Gap(Message("tests.unmet", why=why_unmet(component, need)), steps))
    return probed
