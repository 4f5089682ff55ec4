"""The languages that these probes read, and a change in their terms."""

from rebut.probes.probe import Scene
from rebut.probes.syntax.go import GO
from rebut.probes.syntax.javascript import JAVASCRIPT
from rebut.probes.syntax.project import Project
from rebut.probes.syntax.source import Source

LANGUAGES = (JAVASCRIPT, GO)

Pair = tuple[Source | None, Source | None]


def projects(scene: Scene) -> tuple[Project, Project]:
    """Base and head. Ask through `Scene.shared`."""
    return Project(scene.diff.base, LANGUAGES), Project(scene.diff.head, LANGUAGES)


def changed(scene: Scene) -> list[Pair]:
    """Each changed file, before and after."""
    base, head = scene.shared(projects)
    pairs = (
        (base.own(file.old_path) if file.old else None, head.own(file.path) if file.new else None)
        for file in scene.files
    )
    return [pair for pair in pairs if any(pair)]
