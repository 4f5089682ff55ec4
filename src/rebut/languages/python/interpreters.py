"""Find the interpreter that the user runs a component with. No program of the project's or its manager's is asked."""

import base64
import hashlib
import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from rebut.core.errors import UserError
from rebut.languages.machine import Machine, Toolchain
from rebut.languages.python.manifests import parse_toml, table, text_of, upward, workspace_of
from rebut.languages.python.remembered import remembered
from rebut.languages.side import Side
from rebut.messages import Message

_TOOLCHAIN = Toolchain("python", ["-I", "-S", "-c", "import sys; print(sys.executable)"])


def named_interpreter(machine: Machine, name: str) -> Path:
    path = machine.absolute(name)
    found = shutil.which(path / "bin/python" if path.is_dir() else path) or shutil.which(name)
    if not found:
        raise UserError(Message("sandbox.no-interpreter", name=name))
    return _unshimmed(machine, Path(found), "")


@remembered
def interpreter(side: Side, folder: str) -> Path:
    if side.machine.python:
        return side.machine.python
    own = (prefix for above in upward(folder) for prefix in _environments(side, above) if prefix)
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    for prefix in (*own, *active):
        if shutil.which(prefix / "bin/python"):
            return prefix / "bin/python"
    version = next(filter(None, (text_of(side.trusted, one, ".python-version") for one in upward(folder))), "")
    return _unshimmed(side.machine, Path(shutil.which("python3") or sys.executable), version)


def read(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def poetry_settings(name: str) -> dict[str, object]:
    return parse_toml(read(Path(os.environ.get("POETRY_CONFIG_DIR") or platformdirs.user_config_dir("pypoetry"), name)))


def _environments(side: Side, folder: str) -> Iterator[Path | None]:
    machine, named = side.machine, os.environ.get("UV_PROJECT_ENVIRONMENT")
    if named and side.has(folder, "uv.lock") and workspace_of(side.tree, folder) == folder:
        path = Path(os.path.normpath(machine.repo.root / folder / named))
        is_inside = path.is_relative_to(machine.repo.root)
        yield machine.untracked(path.relative_to(machine.repo.root).as_posix()) if is_inside else path
    yield from (machine.untracked(posixpath.join(folder, name)) for name in (".venv", "venv", "env", ".env"))
    place = (machine.repo.root / folder).resolve()
    if side.has(folder, "pyproject.toml"):
        yield from _of_poetry(place)
    if side.has(folder, "Pipfile"):
        home = Path(os.environ.get("WORKON_HOME") or "~/.local/share/virtualenvs").expanduser()
        yield from (note.parent for note in sorted(home.glob("*/.project")) if read(note).strip() == str(place))


def _of_poetry(place: Path) -> list[Path]:
    """They are named `PROJECT-HASH-pyX.Y`. The one that `poetry env use` chose comes first, then the newest."""
    settings = poetry_settings("config.toml")
    cache = os.environ.get("POETRY_CACHE_DIR") or settings.get("cache-dir") or platformdirs.user_cache_dir("pypoetry")
    path = os.environ.get("POETRY_VIRTUALENVS_PATH") or table(settings, "virtualenvs").get("path")
    home = Path(str(path or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache))).expanduser()
    code = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(place)).digest()).decode()[:8]
    found = [one for one in home.glob(f"*-{code}-py*") if one.is_dir() and one.is_absolute()]
    choices = parse_toml(read(home / "envs.toml")) if found else {}
    chosen = {f"{name}-py{table(choices, name).get('minor')}" for name in choices}
    return sorted(found, key=lambda one: (one.name not in chosen, -one.stat().st_mtime_ns))


@remembered
def _unshimmed(machine: Machine, program: Path, local: str) -> Path:
    """To ask pyenv's shim takes longer than many a run, and it cannot be asked in the project. `local` is the base's
    `.python-version`."""
    root = program.parent.parent
    if program.parent.name == "shims" and root.is_absolute() and not root.resolve().is_relative_to(machine.repo.root):
        for text in (os.environ.get("PYENV_VERSION", ""), local, read(root / "version")):
            if named := re.match(r"\s*(\w[\w.+-]*)(?:[\s:]|$)", text):
                newest = sorted(root.glob(f"versions/{named[1]}.[0-9]*"), key=_numbers, reverse=True)
                for version in (root / "versions" / named[1], *newest):
                    if shutil.which(version / "bin" / program.name):
                        return version / "bin" / program.name
                if text != local:
                    break
    return machine.unshimmed(_TOOLCHAIN, program)


def _numbers(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path.name)]
