"""What compilers keep is written by the trusted base alone. Python's bytecode stands for all of them here."""

import os
import shutil

import pytest

from projects import lean_python, needs_sandbox
from rebut.core.job import CACHE

pytestmark = needs_sandbox

MODULES = {f"shop/m{n}.py": "" for n in range(25)}
WRITES = "import pathlib\npathlib.Path('{cache}/python/{name}').write_text({text})\n".format


@pytest.fixture
def kept(attempt):
    """The marks that a script finds in the cache, on each side. It tries to leave one too."""

    def look(*args):
        script = f"cd {CACHE}/python; grep -rs . --include='mark-*' -h | sort; echo script >mark-script"
        trial = attempt(script, "--python", lean_python(), *args, language="shell")
        return [trial[side]["output"].split("[rebut]")[0].split() for side in ("base", "head")]

    return look


def marking(name, text=None):
    return {
        "tests/test_shop.py": WRITES(cache=CACHE, name=f"mark-{name}", text=text or repr(name)) + "def test(): pass\n"
    }


@pytest.mark.parametrize("overlays", [True, False])
def test_no_run_of_a_change_reaches_a_later_run(project, rebut, kept, home, monkeypatch, overlays):
    if not overlays:
        (old := home / "old/bwrap").parent.mkdir()
        old.write_text(f'#!/bin/sh\ncase "$*" in *--overlay*) exit 1;; esac; exec {shutil.which("bwrap")} "$@"\n')
        old.chmod(0o755)
        monkeypatch.setenv("PATH", f"{old.parent}:{os.environ['PATH']}")
    repo = project(files=MODULES | marking("base")).write(marking("head"))
    report = rebut.review("--profile", "probes", "--run", "--python", lean_python())
    assert "Tests on the change: 1 passed, 0 failed." in report["checked"]
    assert kept() == kept() == [["base"], ["base"]]
    # A base off the default branch is somebody's unmerged work.
    repo.commit()
    repo.git("branch", "stacked")
    repo.write({"answer.py": "ANSWER = 3\n"})
    assert kept("--base", "stacked") == [["head"], ["head"]]
    assert kept() == [["base"], ["base"]]


def test_what_was_built_from_secrets_reaches_no_script(project, rebut, kept):
    secret = marking("env", "str(pathlib.Path('.env').exists())")
    project(files=MODULES | secret | {".env": "TOKEN=abc\n"})
    rebut.review("--profile", "probes", "--run", "--python", lean_python())
    assert kept() == [["False"], ["False"]]
