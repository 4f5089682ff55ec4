"""A fresh environment, from a wheel and from a git URL. This needs a package index, so only CI runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripted import says
from shop import BUG, BUGGY

ROOT = Path(__file__).parents[2]
# Taken before the tests scrub it: pip needs the machine's own settings to find its index.
PIP_ENV = dict(os.environ)

pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="needs a package index; set CI=true to run it")


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", *map(str, args), "-q"], env=PIP_ENV, check=True)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """It begins empty. The dependencies that the first install brings stay for the second."""
    folder = tmp_path_factory.mktemp("installed") / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_rebut_reviews_a_repository_elsewhere(source, env, tmp_path, branch, add_model):
    installed = env / "bin/rebut"
    if installed.exists():
        pip("--python", env / "bin/python", "uninstall", "--yes", "rebut")
    assert not installed.exists() and not [*env.glob("lib/*/site-packages/rebut*")]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        pip("wheel", "--no-deps", "-w", tmp_path / "dist", ROOT)
        (package,) = (tmp_path / "dist").iterdir()
    pip("--python", env / "bin/python", "install", "--no-compile", package)
    add_model("main", "openai").review = says(BUG)
    branch.write({"app.py": BUGGY})
    done = subprocess.run([installed, "review", "--format", "json"], cwd=branch.root, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["status"]) == (1, "confirmed")
    assert subprocess.run([installed, "demo"], cwd=tmp_path, capture_output=True).returncode == 0
