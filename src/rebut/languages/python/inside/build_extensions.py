"""build_extensions.py PLAN: compile the extension modules of the project in this folder, beside its sources.

Environments seldom have setuptools, as installers fetch it for each build. So where it is absent or too old for the
project, `setup.py` runs against a stand-in that only notes the extensions, and those are compiled here.
"""

from __future__ import annotations

import json
import os
import runpy
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import zipfile
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

PLAN = json.loads(sys.argv[1])
_declared: dict[str, Any] = {}
_shared_includes: list[str] = []


def _extension(name: str, sources: list[str], **options: Any) -> SimpleNamespace:
    lists = "include_dirs define_macros undef_macros library_dirs libraries extra_objects depends"
    empty: dict[str, Any] = {key: [] for key in [*lists.split(), "extra_compile_args", "extra_link_args"]}
    return SimpleNamespace(**{**empty, **options}, name=name, sources=sources)


def _note(**settings: Any) -> None:
    package, includes = settings.get("ext_package"), settings.get("include_dirs") or ()
    _shared_includes[:] = includes.split(os.pathsep) if isinstance(includes, str) else includes
    _declared.update({".".join(filter(None, (package, one.name))): one for one in settings.get("ext_modules") or ()})


class _StandIn:
    """Finds and loads every module of setuptools and distutils."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] in ("setuptools", "distutils")
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def anything(name: str) -> type:
            if name.startswith("__"):
                raise AttributeError(name)
            return type(name, (Exception,), {"user_options": []})

        finders: dict[str, object] = dict.fromkeys(("find_packages", "find_namespace_packages"), lambda *_, **__: [])
        vars(module).update(finders, setup=_note, Extension=_extension, __getattr__=anything)


def _run_setup(*arguments: str) -> None:
    sys.argv[:] = ["setup.py", *arguments]
    runpy.run_path("setup.py", run_name="__main__")


def _with_setuptools() -> bool:
    """False if it is not there, or stops before it compiles anything."""
    try:
        setuptools = import_module("setuptools")
        distribution = import_module("setuptools.dist").Distribution
    except ImportError:
        return False
    setup, run, began = setuptools.setup, distribution.run_commands, []

    def noting(**settings: Any) -> Any:
        _note(**settings)
        return setup(**settings)

    def running(self: Any) -> None:
        began.append(True)
        run(self)

    vars(setuptools)["setup"], distribution.run_commands = noting, running
    try:
        _run_setup("-q", "build_ext", "--inplace", "--force")
    except (Exception, SystemExit):
        if began:
            raise
        traceback.print_exc(limit=0)
    return bool(began)


def _with_stand_in() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in ("setuptools", "distutils")]:
        del sys.modules[name]
    sys.meta_path.insert(0, _StandIn())
    _declared.clear()
    _run_setup("build_ext", "--inplace")
    if not _declared:
        print("setup.py declares no extension that can be built without setuptools")
    for name, extension in _declared.items():
        _compile(name, extension)


def _place(path: str) -> Path:
    """Of a file of the installed package, in the sources."""
    homes = (root for root in PLAN["roots"] if Path(root, path.partition("/")[0]).is_dir())
    return Path(next(homes, PLAN["roots"][0]), path)


def _compile(name: str, one: Any) -> None:
    sources = [_from_cython(str(source)) for source in one.sources]
    is_cpp = any(source.endswith((".cc", ".cpp", ".cxx")) for source in sources)
    words = ["c++" if is_cpp else "cc", *shlex.split(sysconfig.get_config_var("CFLAGS") or ""), "-g0", "-fPIC"]
    words += ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]
    words += [f"-I{folder}" for folder in (*one.include_dirs, *_shared_includes, sysconfig.get_path("include"))]
    words += [f"-D{key}" + ("" if value in (None, []) else f"={value}") for key, value in _pairs(one.define_macros)]
    words += [*(f"-U{key}" for key in one.undef_macros), *one.extra_compile_args, *sources, *one.extra_objects]
    words += [*(f"-L{folder}" for folder in one.library_dirs), *(f"-l{library}" for library in one.libraries)]
    target = _place(name.replace(".", "/") + EXTENSION_SUFFIXES[0])
    if code := subprocess.call([*words, *one.extra_link_args, "-o", str(target)]):
        sys.exit(code)


def _pairs(macros: list[Any]) -> list[tuple[str, object]]:
    return [(macro[0], macro[1] if macro[1:] else None) for macro in macros]


def _from_cython(source: str) -> str:
    if not source.endswith(".pyx"):
        return source
    if code := subprocess.call([sys.executable, "-m", "cython", source]):
        sys.exit(code)
    return source[: -len("pyx")] + "c"


def _with_backend() -> None:
    """What its wheel holds beyond the sources is what was built."""
    os.environ["CARGO_NET_OFFLINE"] = "true"
    folder = tempfile.mkdtemp()
    wheel = import_module(PLAN["backend"].partition(":")[0]).build_wheel(folder)
    with zipfile.ZipFile(Path(folder, wheel)) as archive:
        for name in archive.namelist():
            target = _place(name)
            if not (target.exists() or name.endswith("/") or name.partition("/")[0].endswith(("-info", ".data"))):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(archive.read(name))


def _build() -> None:
    sys.path.insert(0, str(Path.cwd()))
    if not PLAN["backend"].startswith("setuptools"):
        _with_backend()
    elif Path("setup.py").exists() and not _with_setuptools():
        _with_stand_in()
    for settings in PLAN["extensions"]:
        extension = _extension(**{key.replace("-", "_"): value for key, value in settings.items()})
        _declared[extension.name] = extension
        _compile(extension.name, extension)
    # Many a `setup.py` goes on without an extension that does not compile, and its tests are then skipped.
    for name in _declared:
        if not any(Path().rglob(name.rpartition(".")[2] + "*.so")):
            sys.exit(f"{name} was not built")
    sources = {name: [str(Path(source).resolve()) for source in one.sources] for name, one in _declared.items()}
    Path(".rebut-extensions").write_text(json.dumps(sources))


if __name__ == "__main__":
    _build()
