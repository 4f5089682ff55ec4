"""What a run of a Python component is given: the interpreter, its packages and the project's own programs."""

import posixpath
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rebut.core.job import BIN, Component
from rebut.languages.language import in_subshell
from rebut.languages.machine import Toolchain
from rebut.languages.python import declared, extensions, generated
from rebut.languages.python.import_path import import_path
from rebut.languages.python.installed import Installed, installed
from rebut.languages.python.interpreters import named_interpreter
from rebut.languages.python.manifests import lock_of, table, text_of, toml, upward
from rebut.languages.python.remembered import remembered
from rebut.languages.python.runners import runner_of, test_files
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message, Text

__all__ = ["PYTHON", "named_interpreter", "tools"]

PYTHON = f"{BIN}/python"
"""In a job's command, the interpreter of its component."""
# Those that people install apart from a project, as with pipx, and that its settings may call for.
_PROGRAMS = ("ruff", "black", "isort", "flake8", "mypy", "pyright", "ty", "uv", "poetry")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml", ".rebut.toml")
_BY_LOCK = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm install",
    "Pipfile.lock": "pipenv install --dev",
}


@remembered
def tools(side: Side, folder: str) -> Tools:
    return with_packages(side, folder, ())


def with_packages(side: Side, folder: str, first: Sequence[Path]) -> Tools:
    """`first` are folders of packages that come before the user's."""
    has = installed(side, folder)
    python, is_venv = has.python, bool(has.settings)
    own = Tools(
        # Only an environment's folder leads the PATH.
        own_path=[*(str(site / "bin") for site in first), *[str(python.parent)] * has.is_environment],
        path=[python.parent],
        commands={"python": [str(python)]},
        # For `uv run` and `poetry run` in a command of the project's.
        variables={"VIRTUAL_ENV": str(has.prefix), "UV_PROJECT_ENVIRONMENT": str(has.prefix)} if is_venv else {},
        found=[str(python)],
        faults=list(_faults(side, folder)),
    )
    own += Tools(variables={"UV_NO_SYNC": "1", "UV_OFFLINE": "1"} if is_venv else {})
    own += has.readable(side.machine) + import_path(side, folder).tools(map(str, first))
    own += generated.tools(side, folder) + extensions.tools(side, folder)
    return sum((program(side, name) for name in _PROGRAMS if _is_called_for(side, folder, name)), own)


def has_program(side: Side, folder: str, name: str) -> bool:
    own = installed(side, folder).python.with_name(name)
    return bool(shutil.which(own) or (name in _PROGRAMS and program(side, name).commands))


def program(side: Side, name: str) -> Tools:
    """One from the user's PATH, with the environment that it was installed in."""
    real = side.machine.program(Toolchain(name))
    if not real or real.parent.name == "shims" or not real.name.startswith(name):
        return Tools()
    own = Tools([Mount(real)] * (not side.machine.is_visible(real)), commands={name: [str(real)]}, watched=[real])
    with real.open("rb") as file:
        is_script = file.read(2) == b"#!"
    python = real.with_name("python3")
    return own + Installed(python).readable(side.machine) if is_script and python.exists() else own


def _is_called_for(side: Side, folder: str, name: str) -> bool:
    if shutil.which(installed(side, folder).python.with_name(name)):
        return False
    files = (f".{name}", f"{name}.toml", f".{name}.toml", f"{name}.ini", f".{name}.ini", f".{name}.cfg")
    for above in upward(folder):
        words = text_of(side.tree, above, *_SETTINGS).translate(str.maketrans("[]\"'.-:/", " " * 8)).split()
        if name in words or any(side.has(above, file) for file in (*files, f"{name}config.json")):
            return True
    return False


def install_command(side: Side, folder: str) -> str:
    """What gives the component all that it declares, for the user to paste at the top of the project."""
    tree, has, root = side.tree, installed(side, folder), side.machine.repo.root
    if lock := lock_of(tree, folder):
        home, name = posixpath.split(lock)
        return in_subshell(home, _BY_LOCK[name] + " --all-packages" * (home != folder))
    if table(toml(tree, folder), "tool", "poetry"):
        return in_subshell(folder, _BY_LOCK["poetry.lock"])
    lists = [path for path in declared.lists(tree, folder) if declared.is_for_tests(posixpath.basename(path))]
    words = [word for path in lists for word in ("-r", path)] or ["-e", f"./{folder}".rstrip("/")]
    if has.is_environment:
        return has.command(root, words)
    venv = posixpath.join(folder, ".venv")
    return f"python3 -m venv {shlex.quote(venv)} && {shlex.join([f'{venv}/bin/pip', 'install', *words])}"


def _faults(side: Side, folder: str) -> Iterator[Text]:
    has, tree = installed(side, folder), side.tree
    if Component(folder, "Python") not in side.layout.code:
        return
    if lacking := sorted({one.name for one in declared.always(side, folder) if not has.has(one.name)}):
        command = install_command(side, folder)
        yield Message("python.not-installed", python=str(has.python), names=lacking, command=command)
    if runner_of(side, folder) == "pytest" and not has.has("pytest") and test_files(tree, side.layout, folder):
        command = has.command(side.machine.repo.root, ["pytest"])
        if not has.is_environment:
            venv = shlex.quote(posixpath.join(folder, ".venv"))
            command = f"python3 -m venv {venv} && {venv}/bin/pip install pytest"
        if declared.names_pytest(side, folder) and lock_of(tree, folder):
            command = install_command(side, folder)
        yield Message("python.not-installed", python=str(has.python), names=["pytest"], command=command)
