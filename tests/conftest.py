import gc
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from cli import Rebut, add_forge, configure
from forge_servers import TOKEN, GitHub, GitLab
from gitrepo import GitRepo
from scripted import Model, when_present
from shop import BASE, BUG, BUGGY

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

KEPT = ("PATH", "CI", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")
# Maintenance would start another git after every commit.
GIT_SETTINGS = "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n"


def pytest_collection_finish():
    """Most tests call rebut in this process, so it is tuned much as `rebut.__main__` tunes its own."""
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
    sys.setswitchinterval(0.0002)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    """Ends with what this machine could not show. A long list of single skips would hide that."""
    yield
    skipped = Counter(one.longrepr[2].removeprefix("Skipped: ") for one in terminalreporter.stats.get("skipped", []))
    if skipped:
        terminalreporter.section("not tested on this machine")
    for reason, count in skipped.most_common():
        terminalreporter.line(f"{count:5} skipped: {reason}")


@pytest.fixture(scope="session")
def search_path():
    """The PATH, on which a version manager's Python comes before its shim: that takes ten times as long to start."""
    path, python = os.environ["PATH"], shutil.which("python3")
    if not python or Path(python).parent.name != "shims":
        return path
    real = subprocess.check_output([python, "-IS", "-c", "import sys; print(sys.executable)"], cwd="/", text=True)
    folders = path.split(os.pathsep)
    folders.insert(list(map(Path, folders)).index(Path(python).parent), str(Path(real).parent))
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, search_path):
    """No test sees the developer's keys, settings or home folder."""
    for name in os.environ.keys() - KEPT:
        monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(GIT_SETTINGS)
    monkeypatch.setenv("PATH", search_path)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("REBUT_HOME", str(folder / "rebut"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("REBUT_DEBUG", "1")
    # Most tests are about something else, and would only wait for the sandbox.
    monkeypatch.setenv("REBUT_NO_RUN", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")
    return folder


@pytest.fixture
def repo(tmp_path):
    return GitRepo.create(tmp_path / "project")


@pytest.fixture
def rebut(repo):
    return Rebut(repo.root)


@pytest.fixture
def branch(repo):
    """The repository, on a branch that has not changed anything yet."""
    repo.commit({"app.py": BASE, "README.md": "A shop.\n"})
    repo.git("checkout", "-q", "-b", "work")
    return repo


@pytest.fixture
def add_model(rebut):
    """Adds a scripted provider to the settings, and allows it."""
    models = []

    def add(name, kind="command", allow=True, **settings):
        models.append(Model())
        models[-1].review = when_present(BUG)
        configure({name: models[-1].settings(kind) | settings})
        assert not allow or rebut("allow", name).code == 0
        return models[-1]

    yield add
    for model in models:
        model.close()


@pytest.fixture
def model(add_model):
    """The provider `main`, which reports the defect in `shop.BUGGY` and confirms whatever it is asked to verify."""
    return add_model("main")


@pytest.fixture(params=["github", "gitlab"])
def forge(request, tmp_path, branch, monkeypatch):
    """Its pull request 7 holds the defect, and comes from `branch`."""
    served = {"github": GitHub, "gitlab": GitLab}[request.param](tmp_path / "forge")
    branch.commit({"app.py": BUGGY})
    served.take(branch)
    branch.git("remote", "add", "origin", f"{served.url}/team/shop.git")
    add_forge(served.kind, served.url)
    monkeypatch.setenv("FORGE_TOKEN", TOKEN)
    yield served
    served.close()


@pytest.fixture(scope="module")
def server():
    """A scripted model that is in nobody's settings, for `direct.send`."""
    model = Model()
    yield model
    model.close()
