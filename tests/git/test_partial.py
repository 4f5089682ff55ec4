"""Blobless and treeless clones, checked out sparsely."""

import pytest

from cli import Rebut, one_sentence
from gitrepo import GitRepo
from shop import BASE, BUGGY, FIXED, coverage

AWAY = {f"away/m{n}.py": f"from app import total\n\nN = total([{n}])\n" for n in range(12)}


@pytest.fixture
def clone(repo, tmp_path, model):
    repo.commit({"app.py": BASE, **AWAY, "away/data.bin": b"\0" * 9})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"away/m0.py": "N = 0\n"})
    repo.git("checkout", "-q", "main")
    repo.git("config", "uploadpack.allowFilter", "true")

    def make(kind="blob:none", branch="work"):
        repo.git("clone", "-q", "--sparse", f"--filter={kind}", "-b", branch, repo.root.as_uri(), tmp_path / "clone")
        rebut = Rebut(tmp_path / "clone")
        rebut("allow", "main")
        return GitRepo(tmp_path / "clone"), rebut

    return make


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_what_is_missing_is_fetched_at_once_and_not_into_the_clone(clone, home, kind):
    mine, rebut = clone(kind)
    packs = set(mine.root.glob(".git/objects/pack/*"))
    mine.write({"app.py": BUGGY})
    report = rebut.review()
    assert (report["verdict"], coverage(report)) == ("block", {"app.py": "reviewed", "away/m0.py": "reviewed"})
    mine.write({"app.py": FIXED})
    assert rebut.gate()["verdict"] != "pass" and rebut("prune").code == 0
    assert 1 <= len(list(home.glob("rebut/projects/*/objects/pack/*.promisor"))) <= 3
    assert set(mine.root.glob(".git/objects/pack/*")) == packs


def test_a_changed_file_that_cannot_be_fetched_is_named(clone, repo):
    _, rebut = clone()
    repo.root.rename(repo.root.with_name("gone"))
    one_sentence(rebut("review"), "away/m0.py", "partial clone")
    assert rebut.gate()["files"] == ["away/m0.py"]


def test_without_its_remote_a_change_to_what_is_there_is_still_read(clone, repo):
    mine, rebut = clone(branch="main")
    repo.root.rename(repo.root.with_name("gone"))
    mine.write({"notes.md": "A note.\n"})
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "pass"
    mine.write({"app.py": BUGGY})
    report = rebut.review()
    assert report["verdict"] == "block" and "away/m1.py" in str(report["not_checked"])
