"""The interpreter of a Python component, its packages, and how its sources get onto the import path."""

import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from rebut.core.errors import UserError
from rebut.core.job import BIN, OWN, PROJECT
from rebut.languages.files import ancestors
from rebut.languages.machine import ENVIRONMENT_SIGNS, Machine, Toolchain
from rebut.languages.side import Side
from rebut.languages.tools import Tools
from rebut.messages import Message

PYTHON = f"{BIN}/python"
"""In a job's command, the interpreter of its component."""
_TOOLCHAIN = Toolchain("python", ["-I", "-S", "-c", "import sys; print(sys.executable)"])
# For a distribution's Python, pip installs under /usr/local.
_PACKAGES = ("lib*/py*/*-packages", "local/lib*/py*/*-packages")
# It makes way for the next `sitecustomize`. If there is none, Python ignores the error.
_CUSTOMIZE = """
import os, sys
sys.path.remove(os.path.dirname(__file__))
rest = range(sys.path.index(os.path.dirname(os.__file__)), len(sys.path))
at = next((n for n in rest if sys.path[n].endswith("-packages")), len(sys.path))
sys.path[at:at] = [os.path.join(os.environ["REBUT_ROOT"], name) for name in {folders!a}]
del sys.modules["sitecustomize"]
import sitecustomize
"""


def tools(side: Side, folder: str) -> Tools:
    return with_interpreter(side.machine, interpreter(side.machine, folder)) + import_path(side, folder)


def named_interpreter(machine: Machine, name: str) -> Path:
    path = machine.absolute(name)
    found = shutil.which(path / "bin/python" if path.is_dir() else path) or shutil.which(name)
    if not found:
        raise UserError(Message("sandbox.no-interpreter", name=name))
    return machine.unshimmed(_TOOLCHAIN, Path(found))


def interpreter(machine: Machine, folder: str) -> Path:
    if machine.python:
        return machine.python
    above = ancestors(posixpath.join(folder, "x"))
    names = (posixpath.join(one, name) for one in above for name in (".venv", "venv", "env", ".env"))
    own = filter(None, (machine.untracked(name) for name in names))
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    for prefix in (*own, *active):
        if shutil.which(prefix / "bin/python"):
            return prefix / "bin/python"
    return machine.unshimmed(_TOOLCHAIN, Path(shutil.which("python3") or sys.executable))


def with_interpreter(machine: Machine, python: Path) -> Tools:
    """Only an environment's folder leads the PATH."""
    prefixes = list(dict.fromkeys(_prefixes(python)))
    packages = sorted({path for prefix in prefixes for place in _PACKAGES for path in prefix.glob(place)})
    is_own = any((python.parent.parent / sign).exists() for sign in ENVIRONMENT_SIGNS)
    found = Tools(
        own_path=[str(python.parent)] * is_own,
        path=[python.parent],
        commands={"python": [str(python)]},
        watched=[python, *packages],
        found=[str(python)],
    )
    return sum((machine.installation(prefix, "<python>") for prefix in prefixes), found)


def import_path(side: Side, folder: str) -> Tools:
    """PYTHONPATH precedes the standard library, so a folder that would hide some of that is added later."""
    inside = {name: _inside(side, name) for name in (posixpath.join(folder, "src"), posixpath.join(folder, "lib"))}
    sources = [name for name, files in inside.items() if files and "__init__.py" not in files]
    late = [name for name in sources if _hides_standard(inside[name])]
    path = [*(name for name in sources if name not in late), folder or "."]
    if not late:
        return Tools(variables={"PYTHONPATH": os.pathsep.join(path)})
    variables = {"PYTHONPATH": os.pathsep.join([f"{OWN}/site", *path]), "REBUT_ROOT": PROJECT}
    return Tools(variables=variables, files={"site/sitecustomize.py": _CUSTOMIZE.format(folders=late)})


def _inside(side: Side, folder: str) -> list[str]:
    files = (path for path in side.tree.entries if path.startswith(f"{folder}/") and path.endswith(".py"))
    return [path.removeprefix(f"{folder}/") for path in files]


def _hides_standard(files: list[str]) -> bool:
    return any(re.sub(r"(/__init__)?\.py$", "", file) in sys.stdlib_module_names for file in files)


def _prefixes(python: Path) -> Iterator[Path]:
    """The environment, and each installation that its links lead through."""
    settings = python.parent.parent / "pyvenv.cfg"
    if settings.is_file() and (home := re.search(r"(?m)^home *= *(/.*)", os.fsdecode(settings.read_bytes()))):
        yield Path(home[1].strip()).parent
    yield python.resolve().parent.parent
    yield python.parent.parent
    yield python.parent.parent.resolve()
    while python.is_symlink():
        python = Path(os.path.normpath(python.parent.resolve() / python.readlink()))
        yield python.parent.parent
