"""Each way to name what is reviewed, and each way in which the base is chosen."""

import codecs
import subprocess

import pytest

from gitrepo import GitRepo
from scripted import finding, says
from shop import BASE, BUG_LINE, BUGGY, coverage


def place(report):
    (found,) = report["findings"]
    return report["verdict"], found["file"], found["line"]


def base_of(rebut, *args, **options):
    """The base of the review, which must also be the gate's."""
    base = rebut.review("--profile", "probes", *args, **options)["target"]["base"]
    assert rebut.gate(*args, **options)["target"]["base"] == base
    return base


def diff_of(repo, *args):
    return subprocess.run(["git", "diff", *args], cwd=repo.root, capture_output=True, check=True).stdout


@pytest.fixture
def clone(branch, tmp_path):
    branch.git("checkout", "-q", "main")
    branch.git("clone", "-q", branch.root, tmp_path / "clone")
    return GitRepo(tmp_path / "clone")


def test_each_form_takes_its_own_part_of_the_work(rebut, branch):
    branch.commit({"first.txt": "1\n", ".gitignore": "ignored.txt\n"})
    branch.commit({"second.txt": "2\n"})
    branch.write({"staged.txt": "3\n"}).git("add", "staged.txt")
    branch.write({"untracked.txt": "4\n", "README.md": "Edited.\n", "ignored.txt": "5\n"})
    uncommitted = {"staged.txt", "untracked.txt", "README.md"}
    for form, paths in {
        "": {".gitignore", "first.txt", "second.txt", *uncommitted},
        "--base HEAD~1": {"second.txt", *uncommitted},
        "--uncommitted": uncommitted,
        "--staged": {"staged.txt"},
        "--range main..HEAD~1": {".gitignore", "first.txt"},
        "--range HEAD~1...": {"second.txt"},
        "--code app.py first.txt": {"app.py", "first.txt"},
        "--plan README.md": {"README.md"},
        "--content ignored.txt": {"ignored.txt"},
    }.items():
        assert set(coverage(rebut.review(*form.split(), "--profile", "probes"))) == paths, form


def test_staged_reads_the_index_and_not_the_work_tree(rebut, branch, model):
    branch.write({"app.py": BUGGY}).git("add", "app.py")
    branch.write({"app.py": BASE})
    assert place(rebut.review("--staged")) == ("block", "app.py", 2)


def test_the_base_is_the_merge_base_however_far_main_has_moved(rebut, branch):
    fork = branch.tree()
    branch.commit({"mine.txt": "1\n"})
    branch.git("checkout", "-q", "main")
    branch.commit({"theirs.txt": "2\n"})
    branch.git("checkout", "-q", "work")
    assert base_of(rebut) == base_of(rebut, "--base", "main") == fork
    assert list(coverage(rebut.review("--range", "main..work"))) == ["mine.txt"]
    assert coverage(rebut.review("--range", "main..work~")) == {}
    branch.git("checkout", "-q", "--detach")
    assert base_of(rebut) == fork


def test_on_the_default_branch_and_beside_it_the_base_is_the_upstream(rebut, clone):
    pushed = clone.tree()
    clone.commit({"local.txt": "1\n"})
    assert base_of(rebut, cwd=clone.root) == pushed
    clone.git("checkout", "-q", "-b", "feature")
    clone.commit({"more.txt": "2\n"})
    clone.git("push", "-q", "-u", "origin", "feature")
    assert base_of(rebut, cwd=clone.root) == pushed


def test_the_remote_says_which_branch_is_the_default(rebut, branch, clone):
    branch.git("checkout", "-q", "-b", "develop")
    branch.commit({"developed.txt": "1\n"})
    clone.git("fetch", "-q")
    clone.git("remote", "set-head", "origin", "develop")
    clone.git("checkout", "-q", "--no-track", "-b", "feature", "origin/develop")
    clone.commit({"mine.txt": "2\n"})
    assert base_of(rebut, cwd=clone.root) == branch.tree()


def test_with_neither_the_base_is_head_as_it_first_was(rebut, repo):
    repo.commit({"app.py": BASE})
    first = repo.tree()
    assert base_of(rebut) == first
    repo.commit({"app.py": BUGGY})
    assert base_of(rebut) == first


def test_work_before_and_in_a_first_commit(rebut, repo, model):
    repo.write({"app.py": BUGGY})
    assert place(rebut.review()) == place(rebut.review("--uncommitted")) == ("block", "app.py", 2)
    repo.commit()
    assert place(rebut.review()) == ("block", "app.py", 2)


def test_renames_deletions_and_modes(rebut, repo, model):
    def text(name):
        return "".join(f"{name} line {number}\n" for number in range(20))

    repo.commit({f"{name}.txt": text(name) for name in ("moved", "edited", "gone", "mode")})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"moved.txt": None, "edited.txt": None, "gone.txt": None, "to/moved.txt": text("moved")})
    repo.write({"to/edited.txt": text("edited").replace("edited line 9\n", "a new line\n")})
    (repo.root / "mode.txt").chmod(0o755)
    model.review = says(
        finding("edited line 9", "edited.txt", "Lost a step"), finding("gone line 3", "gone.txt", "Still needed")
    )
    report = rebut.review()
    assert coverage(report) == dict.fromkeys(["gone.txt", "mode.txt", "to/edited.txt", "to/moved.txt"], "reviewed")
    places = {(found["file"], found["side"], found["line"]) for found in report["findings"]}
    assert places == {("to/edited.txt", "base", 10), ("gone.txt", "base", 4)}
    prompt = model.requests[0]["prompt"]
    for words in ("rename from moved.txt", "-edited line 9\n+a new line", "deleted file", "new mode 100755"):
        assert words in prompt
    assert "moved line" not in prompt


def test_a_linked_work_tree_and_a_subfolder(rebut, branch, model, tmp_path):
    branch.git("worktree", "add", "-q", "-b", "other", tmp_path / "linked")
    linked = GitRepo(tmp_path / "linked").write({"app.py": BUGGY, "deep/er/note.txt": "A note.\n"})
    report = rebut.review(cwd=linked.root / "deep")
    assert (place(report), list(coverage(report))) == (("block", "app.py", 2), ["app.py", "deep/er/note.txt"])
    assert list(coverage(rebut.review("--code", "er/note.txt", cwd=linked.root / "deep"))) == ["deep/er/note.txt"]
    assert rebut.gate()["verdict"] == "pass"


@pytest.mark.parametrize("source_end", [b"\n", b"\r\n"])
def test_a_patch_is_the_same_however_it_was_saved(rebut, repo, model, source_end):
    repo.commit({"app.py": BASE.encode().replace(b"\n", source_end)})
    repo.write({"app.py": BUGGY.encode().replace(b"\n", source_end)})
    patch, bare = diff_of(repo), diff_of(repo, "--no-prefix")
    repo.git("checkout", "-q", ".")
    windows = patch.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    folders = b"--- old/app.py\t2024-01-01\n+++ new/app.py\t2024-01-02\n" + patch[patch.index(b"@@") :]
    for saved in (patch, bare, folders, codecs.BOM_UTF8 + windows, windows.rstrip()):
        report = rebut.review("--patch", "-", stdin=saved)
        assert (place(report), list(coverage(report))) == (("block", "app.py", 2), ["app.py"])
    assert not any("\r" in request["prompt"] for request in model.requests)


def test_a_patch_that_is_mailed_committed_or_for_another_base(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    mail = branch.git("format-patch", "-1", "--stdout").encode()
    for options in ([], ["--base", "main"]):
        report = rebut.review("--patch", "-", *options, stdin=mail)
        assert (report["target"]["base"], report["target"]["head"]) == (branch.tree("main"), branch.tree())


def test_a_source_file_with_crlf_a_bom_and_no_final_newline(rebut, branch, model):
    branch.write({"app.py": codecs.BOM_UTF8 + BUGGY.rstrip().replace("\n", "\r\n").encode()})
    assert place(rebut.review()) == ("block", "app.py", 2)
    assert f"+def total(prices, discount=0):\n+    {BUG_LINE}\n" in model.requests[0]["prompt"]


@pytest.mark.parametrize(("form", "role"), [("--code", "general"), ("--plan", "design"), ("--content", "content")])
def test_files_and_standard_input_outside_a_repository(rebut, add_model, tmp_path, form, role):
    model, folder = add_model("main", allow=False), GitRepo(tmp_path / "plain").write({"app.py": BUGGY}).root
    assert place(rebut.review(form, "app.py", "--allow", "main", cwd=folder)) == ("block", "app.py", 2)
    assert rebut.review(form, "-", "--allow", "main", cwd=folder, stdin=BUGGY.encode())["verdict"] == "block"
    assert {request["role"] for request in model.asked("review")} == {role}
    assert [path.name for path in folder.iterdir()] == ["app.py"]
