"""Scripts in C and C++."""

import shlex

from rebut.core.job import SCRATCH, Component
from rebut.languages.c.project import INSIDE, project_of
from rebut.languages.c.tools import stamps
from rebut.languages.language import Script
from rebut.languages.side import Side
from rebut.messages import Message

_NOTE = (
    "A `c` or `cpp` script is one file with a `main` that fails by `assert` or a non-zero exit. It is compiled with "
    "the project's include folders and definitions and linked with its code; to call a `static` function, `#include` "
    "its source file."
)
_OBSTACLES = {"no-compiler": Message("c.no-compiler"), "not-built": Message("c.not-built")}


class _Script(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        file, folder = f"rebut_script{self.suffix}", component.folder
        project, then = project_of(side, folder), f". {INSIDE}/script.sh"
        run = project.shell(side.tree, stamps(side, folder), then, script=f"{SCRATCH}/{file}")
        # This side may lack the folder.
        place = shlex.quote(f"./{folder}")
        return file, ["/bin/sh", "-c", f"mkdir -p {place} && cd {place} && {run}"]


SCRIPTS = [
    _Script("c", ".c", "cc", "//", obstacles=_OBSTACLES, note=_NOTE),
    _Script("cpp", ".cpp", "c++", "//", obstacles=_OBSTACLES, note=_NOTE),
]
