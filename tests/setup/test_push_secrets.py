"""The pre-push hook looks for secrets in every commit that is sent, not only in the last tree."""

import random
import re
import string
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cli import SOURCE, configure
from gitrepo import GitRepo
from rebut.git import history
from rebut.git.command import Git
from rebut.git.repo import Repo
from shop import BASE


def made_up(seed, length=36):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


KEY, OTHER = f"ghp_{made_up(1)}", f"ghp_{made_up(2)}"
PEM = "-----BEGIN {0} KEY-----\n{1}\n{2}\n-----END {0} KEY-----\n"


@pytest.fixture
def push(rebut, branch, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", SOURCE)
    branch.git("init", "-q", "--bare", tmp_path / "remote.git")
    branch.git("remote", "add", "origin", tmp_path / "remote.git")
    branch.git("push", "-q", "origin", "main")
    rebut("install", "git")

    def run(*refs, to="origin"):
        done = subprocess.run(["git", "push", to, *refs], cwd=branch.root, capture_output=True, text=True)
        assert KEY[4:] not in done.stdout + done.stderr and "Traceback" not in done.stderr
        return done

    return run


def slip(repo, content=f'TOKEN = "{KEY}"\n', name="settings.py"):
    """Commits the file and removes it again."""
    commit = repo.commit({name: content})
    repo.commit({name: None})
    return commit[:12]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.py", f'TOKEN = "{KEY}"\n'),
        ("a folder/é.txt", f"one\r\n{KEY}\r\n"),
        ("db.yml", f"password: {made_up(3, 19)}\n"),
        (".env", "DB_PASSWORD=hunter-two\n"),
        ("deploy/id_rsa", PEM.format("RSA PRIVATE", made_up(4, 64), made_up(5, 64))),
        ("store.p12", b"\0\1\2"),
        ("dist/app.min.js", f'var t="{KEY}"'),
        ("dump.sql", f"{'-' * 999}\n" * 5_100 + KEY),
    ],
    ids=["source", "text", "password", "env", "private key", "key store", "generated", "large"],
)
def test_a_secret_that_a_later_commit_removes_stops_the_push(rebut, branch, push, name, content):
    commit = slip(branch, content, name)
    assert rebut.gate()["verdict"] == "pass"
    stopped = push("work")
    assert stopped.returncode and f"commit {commit}, {name}" in stopped.stderr
    assert not branch.git("ls-remote", "origin", "work")
    branch.git("reset", "-q", "--hard", "main")
    assert push("work").returncode == 0


def test_what_a_merge_adds_itself_or_brings_along_is_found_once(branch, push):
    branch.git("checkout", "-qb", "side")
    brought = branch.commit({"side.py": f'TOKEN = "{OTHER}"\n'})
    branch.git("checkout", "-q", "work")
    branch.commit({"other.txt": "Other.\n"})
    branch.git("merge", "-q", "--no-commit", "side")
    merge = branch.commit({"app.py": f'{BASE}TOKEN = "{KEY}"\n', "side.py": f'TOKEN = "{OTHER}"\nX = 1\n'})
    branch.commit({"app.py": BASE, "side.py": None, "other.txt": None})
    found = re.findall(r"commit (\w+), ([\w.]+)", push("work").stderr)
    assert found == [(brought[:12], "side.py"), (merge[:12], "app.py")]


def test_what_the_remote_has_does_not_count_until_it_goes_to_another(branch, push, tmp_path):
    commit = slip(branch)
    push("--no-verify", "work")
    branch.commit()
    assert push("work:copy", to=tmp_path / "remote.git").returncode == 0
    branch.commit()
    branch.git("update-ref", "-d", "refs/remotes/origin/work")
    assert push("work").returncode == 0
    branch.git("init", "-q", "--bare", tmp_path / "public.git")
    branch.git("remote", "add", "public", tmp_path / "public.git")
    assert commit in push("work", to="public").stderr


def test_a_remote_that_has_moved_on_is_no_error(branch, push, tmp_path):
    branch.git("clone", "-q", "-b", "main", tmp_path / "remote.git", tmp_path / "theirs")
    theirs = GitRepo(tmp_path / "theirs")
    theirs.commit({"theirs.txt": "Theirs.\n"})
    theirs.git("push", "-q", "origin", "main:work")
    assert push("--force", "work").returncode == 0


def test_a_first_push_is_searched_from_its_first_commit(rebut, repo, tmp_path):
    commit = slip(repo)
    result = rebut("hook", "git", "origin", stdin=f"refs/heads/main {repo.commit()} refs/heads/main 000\n".encode())
    assert result.code == 1 and commit in result.err and KEY not in result.err


def test_tags_notes_and_messages(branch, push):
    branch.git("tag", "-am", f"Use {KEY}", "told")
    branch.git("notes", "add", "-m", KEY)
    branch.commit({"settings.py": f'TOKEN = "{KEY}"\n'})
    branch.git("tag", "blob", "HEAD:settings.py")
    branch.git("tag", "tree", "HEAD^{tree}")
    branch.commit({"settings.py": None})
    branch.git("tag", "-am", "Release", "v1")
    branch.git("checkout", "-qb", "said", "main")
    said = branch.commit(message=f"Log in with {KEY}")
    refs = ["refs/heads/said", "refs/notes/commits", *(f"refs/tags/{name}" for name in ("blob", "told", "tree", "v1"))]
    stopped = push(*refs).stderr
    assert sorted(re.findall(r"stops the push to (\S+)\.", stopped)) == refs
    assert f"the message of commit {said[:12]}" in stopped


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_person_can_waive_one_value_and_no_other(rebut, branch, push, reviewed):
    branch.commit({"settings.py": f'TOKEN = "{KEY}"\n'})
    assert not reviewed or rebut.review("--profile", "probes")["verdict"] == "block"
    branch.commit({"settings.py": None})
    branch.commit({"notes.txt": "Notes.\n"})
    assert not reviewed or rebut.review("--profile", "probes")["verdict"] != "block"
    branch.commit({"notes.txt": None})
    options = re.search(r"  rebut review (--profile probes .*)", push("work").stderr)[1].split()
    (finding,) = rebut.review(*options)["findings"]
    assert push("work").returncode
    configure()
    assert rebut("waive", finding["id"], "--why", "It is made up").code != 2
    assert push("work:first").returncode == 0
    commit = slip(branch, f'TOKEN = "{OTHER}"\n')
    assert commit in push("work").stderr


def test_a_waiver_in_a_file_of_secrets_leaves_its_other_lines(rebut, branch, push):
    commit = slip(branch, f"A={KEY}\nB={OTHER}\n", ".env")
    first, second = rebut.review("--profile", "probes", "--range", f"main..{commit}")["findings"]
    configure()
    rebut("waive", first["id"], "--why", "It is made up")
    assert re.findall(r"\.env:(\d)", push("work").stderr) == [str(second["line"])]
    rebut("waive", second["id"], "--why", "It is made up")
    assert push("work").returncode == 0


def test_a_comment_that_allows_it_covers_the_commits_before(rebut, branch, model, push):
    branch.commit({"settings.py": f'TOKEN = "{KEY}"\n'})
    branch.commit({"settings.py": f'TOKEN = "{KEY}"  # gitleaks:allow\n'})
    assert rebut.review()["verdict"] == "pass" and push("work").returncode == 0
    commit = branch.commit({"settings.py": f'TOKEN = "{OTHER}"\n'})
    branch.commit({"settings.py": f'TOKEN = "{KEY}"  # gitleaks:allow\n'})
    assert commit[:12] in push("work").stderr


def test_only_the_bases_policy_can_exclude_a_path(branch, push):
    branch.commit({".rebut.toml": 'exclude = ["settings.py"]\n'})
    commit = slip(branch)
    assert commit in push("work").stderr
    push("--no-verify", "work~2:refs/heads/main")
    assert push("work").returncode == 0


def test_through_pre_commit_and_with_no_input(rebut, branch, push, monkeypatch):
    commit = slip(branch)
    assert commit in rebut("hook", "git").err
    monkeypatch.setenv("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/work")
    branch.git("checkout", "-q", "main")
    result = rebut("hook", "pre-commit")
    assert result.code == 1 and commit in result.err


def test_more_commits_start_no_more_processes(rebut, branch, push, monkeypatch):
    started, start = [], Git.start
    monkeypatch.setattr(Git, "start", lambda *args, **more: started.append(args) or start(*args, **more))
    counts = []
    for times in (1, 15):
        for number in range(times):
            slip(branch, f"X = {number}\n")
        started.clear()
        assert rebut("hook", "git", "origin").code == 0
        counts.append(len(started))
    assert counts[0] == counts[1]


FILES = st.dictionaries(st.sampled_from(["a", ":b", "c d"]), st.lists(st.sampled_from("xyz"), min_size=1), max_size=3)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(FILES, min_size=1, max_size=4))
def test_every_line_of_a_history_is_added_by_some_commit(tmp_path_factory, versions):
    made, held = GitRepo.create(tmp_path_factory.mktemp("history") / "project"), {}
    for files in versions:
        made.commit(dict.fromkeys(held) | {name: "\n".join(lines) for name, lines in files.items()})
        held = files
    repo = Repo(made.root, made.root.parent / "state")
    diffs = [commit.diff for commit in history.commits(repo, "HEAD", [])]
    added = {d.head.text(f.path).split("\n")[n - 1] for d in diffs for f in d.files for n in d.added(f.path)}
    repo.close()
    assert len(diffs) == len(versions)
    assert added == {line for files in versions for lines in files.values() for line in lines}
