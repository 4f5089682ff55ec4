"""Which programs and packages a run finds."""

import os
import shutil
import sys

import pytest

from projects import make_venv, needs_sandbox
from rebut.languages import machine

pytestmark = needs_sandbox


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def on_path(monkeypatch, *folders):
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


@pytest.mark.parametrize("system", [True, False])
def test_the_folder_of_a_shared_python_hides_no_other_program(project, attempt, home, monkeypatch, system):
    project()
    program(home / "brew/bin/node", "echo another")
    (home / "brew/bin/python3").symlink_to(os.path.realpath(sys.executable))
    program(home / "nvm/bin/node", "echo mine")
    program(home / "tools/bin/sort", "echo mounted")
    on_path(monkeypatch, home / "nvm/bin", "/usr/bin" if system else home / "brew/bin")
    head = attempt("node; sort; command -v python3", "--mount", home / "tools", language="shell")["head"]
    assert head["output"].split() == ["mine", "mounted", "/usr/bin/python3" if system else "<python>/python3"]


@pytest.mark.parametrize("name", ["node", "go"])
@pytest.mark.parametrize("shim", ["shims/{}", "bin/manager"])
def test_a_version_managers_shim_gives_way_to_its_program(project, attempt, home, monkeypatch, name, shim):
    project(files={"main.go": "package main\n"})
    real = program(home / "versions/22/bin" / name, "echo 22")
    answers = f'case "$1" in -p) echo {real};; env) echo {real.parent.parent};; *) exec {real};; esac'
    shim = program(home / "manager" / shim.format(name), answers)
    if shim.name != name:
        shim.with_name(name).symlink_to(shim)
    on_path(monkeypatch, shim.parent)
    assert attempt(name, language="shell")["head"]["output"] == "22\n"


def test_a_shim_in_the_project_is_never_asked(project, attempt, home, monkeypatch):
    shim = program(project().root / "shims/node", f"touch {home}/ran")
    (home / "shims").mkdir()
    (home / "shims/node").symlink_to(shim)
    on_path(monkeypatch, home / "shims")
    assert attempt("pass")["result"] == "same" and not (home / "ran").exists()


def test_a_project_in_a_system_folder_keeps_its_environment(project, attempt, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "SYSTEM", (*machine.SYSTEM, str(tmp_path)))
    repo = project(files={".gitignore": ".venv/\n"})
    (make_venv(repo.root / ".venv") / "extra.py").write_text("print('found')\n")
    assert attempt("import extra")["head"]["output"] == "found\n"


@pytest.mark.parametrize("folder, module", [("src", "random.py"), ("lib", "types.py"), ("src", "random/__init__.py")])
def test_sources_stand_between_the_standard_library_and_the_packages(project, attempt, folder, module):
    files = {f"{folder}/{module}": "", f"{folder}/shop.py": "print('mine')\n", "sitecustomize.py": "print('custom')\n"}
    repo = project(files=files | {".gitignore": ".venv/\n"})
    (make_venv(repo.root / ".venv") / "shop.py").write_text("print('installed')\n")
    assert attempt("import tempfile, shop")["head"]["output"] == "custom\nmine\n"


def install(packages, path, distribution, origin=None):
    (packages / path).parent.mkdir(exist_ok=True)
    (packages / path).touch()
    (about := packages / f"{distribution}-1.0.dist-info").mkdir()
    (about / "RECORD").write_text(f"{path},,\n")
    if origin:
        (about / "direct_url.json").write_text(f'{{"url": "{origin.as_uri()}"}}')


@pytest.mark.parametrize("path", ["six.py", "redis/__init__.py"])
def test_a_file_may_be_named_like_a_dependency(project, attempt, path):
    manifest = '[project]\nname = "shop"\ndependencies = ["other"]\n'
    repo = project(files={".gitignore": ".venv/\n", "pyproject.toml": manifest}).write({f"app/adapters/{path}": ""})
    install(make_venv(repo.root / ".venv"), path, "other")
    assert attempt("pass")["result"] == "same"


@pytest.mark.parametrize("name, local", [('"The-Shop"', False), ("about.TITLE", True)])
def test_a_new_module_of_an_installed_package_is_misloaded(project, attempt, name, local):
    files = {".gitignore": ".venv/\n", "backend/setup.py": f"setup(name={name})\n", "backend/code/shop/__init__.py": ""}
    repo = project(files=files).write({"backend/code/shop/tax.py": ""})
    install(make_venv(repo.root / ".venv"), "shop/__init__.py", "the_shop", repo.root / "backend" if local else None)
    head = attempt("import shop.tax")["head"]
    assert head["outcome"] == "could_not_run" and "site-packages/shop/tax.py, not from" in head["detail"]


@pytest.mark.parametrize("overlays", [True, False])
def test_a_fresh_install_has_writable_caches_and_stays_as_it_is(project, attempt, home, monkeypatch, overlays):
    repo = project(files={".gitignore": "node_modules/\n", "node_modules/vite/index.js": "packaged\n"})
    (repo.root / "node_modules/linked").symlink_to("../answer.py")
    if not overlays:
        program(home / "old/bwrap", f'case "$*" in *--overlay*) exit 1;; esac; exec {shutil.which("bwrap")} "$@"')
        on_path(monkeypatch, home / "old")
    script = (
        "cd node_modules; mkdir -p .vite-temp .cache; touch .vite-temp/a .cache/a; cat vite/* linked; touch b vite/b"
    )
    output = attempt(script, language="shell")["head"]["output"]
    assert output.startswith("packaged\nANSWER = 2\n") and output.count("Read-only file system") == 2 * (not overlays)
    assert sorted(path.name for path in repo.root.glob("node_modules/*")) == ["linked", "vite"]
