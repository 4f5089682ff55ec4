"""What `doctor` says of a project's components: which there are, and what each runs with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rebut.core.errors import UserError
from rebut.core.job import Component
from rebut.core.run import Run
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Layout, Side
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.setup.check import Check


def folder_of(ws: Workspace, name: str | None) -> str:
    """As the trees name it. By default, the current one."""
    path, root = (ws.repo.cwd / (name or ".")).resolve(), ws.repo.root.resolve()
    if not (path.is_dir() and path.is_relative_to(root)):
        raise UserError(Message("doctor-run.no-folder", name=name))
    return "/".join(path.relative_to(root).parts)


def components_in(layout: Layout, folder: str) -> list[Component]:
    """Those that lie in the folder, or else have code in it. The project's main one is first."""
    every = sorted(layout.code, key=lambda one: (bool(one.folder), one != layout.main(one.language), one))
    inside = [one for one in every if not folder or f"{one.folder}/".startswith(f"{folder}/")]
    return inside or [one for one in every if any(path.startswith(f"{folder}/") for path in layout.code[one])]


def described(side: Side, component: Component, found: Sequence[Text], faults: Sequence[Text]) -> Check:
    detail: Text = Message("doctor-run.runs-with", tools=list(found)) if found else Message("doctor-run.system-tools")
    if used := sorted(side.layout.needs.get(component, ())):
        detail = Message("doctor-run.uses", detail=detail, components=[f"{one.folder or '.'}/" for one in used])
    return Check(component.label, "warning" if faults else "ok", detail, next(iter(faults), None), faults[1:])


def known_faults(side: Side, folder: str) -> Iterator[Check]:
    """Without running anything. A fault that several components share is told once."""
    side, told = replace(side, run=lambda job: Run("could_not_run")), set[Text]()
    for component in components_in(side.layout, folder):
        tools = LANGUAGES[component.language].tools(side, component.folder)
        if faults := [fault for fault in dict.fromkeys(tools.faults) if fault not in told]:
            told.update(faults)
            yield Check(component.label, "warning", Message("doctor-run.may-not-run"), faults[0], faults[1:])
