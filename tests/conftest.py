import os

import pytest
from hypothesis import settings

from gitrepo import GitRepo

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
    monkeypatch.setenv("LANG", "C.UTF-8")
    return folder


@pytest.fixture
def repo(tmp_path):
    return GitRepo.create(tmp_path / "project")
