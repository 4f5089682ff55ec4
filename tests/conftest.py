import os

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


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's keys, settings or home folder."""
    for name in os.environ.keys() - KEPT:
        monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("REBUT_HOME", str(folder / "rebut"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("REBUT_DEBUG", "1")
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
