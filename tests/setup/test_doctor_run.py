"""`rebut doctor --run`, and what a user does with its advice."""

import json
import os
import re
import shutil
import sys
import tomllib
from dataclasses import replace

import pytest

from cli import configure, one_sentence
from projects import make_venv, needs_sandbox
from rebut.languages.need import Need, Recipe
from rebut.languages.registry import LANGUAGES
from rebut.languages.tools import Mount, Tools
from rebut.sandbox import namespaces
from scripted import proves
from shop import BASE, BUGGY

pytestmark = needs_sandbox

PYTHON = ("--python", sys.executable)
PASSES = "def test_passes():\n    pass\n"
NEEDY = """
    import subprocess


    def test_passes():
        pass


    def test_program():
        subprocess.run(["weigh"], check=True)


    def test_ignored():
        open("shop/rates.csv")


    def test_wrong():
        assert 1 + 1 == 3
"""


def tried(rebut, *args, **options):
    result = rebut("doctor", "--run", "--format", "json", *args, **options)
    assert result.code == (0 if result.json["ok"] else 2)
    return {check["name"]: check for check in result.json["checks"]}


def advice(check):
    return "\n".join([check["remedy"], *check["more_remedies"]])


@pytest.fixture
def weigh(home, monkeypatch):
    """A program of the user's, with a credential beside its folder and another in it."""
    (program := home / ".tools/bin/weigh").parent.mkdir(parents=True)
    for folder in (program.parent, program.parent.parent):
        (folder / "credentials").touch()
    program.write_text(f"#!/bin/sh\n! ls {program.parent} {program.parent.parent} | grep credentials\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return program


def test_each_line_that_it_prints_mends_what_it_says(rebut, repo, weigh):
    backend = {"pyproject.toml": "", "shop/__init__.py": "", "shop/rates.csv": "", "tests/test_shop.py": NEEDY}
    files = {f"backend/{name}": text for name, text in backend.items()} | {".gitignore": "*.csv\n"}
    repo.commit(files | {"jobs/pyproject.toml": "", "jobs/test_jobs.py": PASSES})
    checks = tried(rebut, *PYTHON)
    tests = checks["tests of backend/ (Python)"]
    assert (tests["status"], checks["tests of jobs/ (Python)"]["status"]) == ("failed", "ok")
    assert (tests["suite"]["passed"], tests["suite"]["failed"]) == (1, 3)
    assert "`cd ./backend && python -m pytest" in tests["detail"] and sys.executable in str(checks["jobs/ (Python)"])

    line, table = re.search(r"put `(mounts.*?)` under `(.*?)`", advice(tests)).groups()
    assert tomllib.loads(line) == {"mounts": [str(weigh)]}
    with configure().open("a") as settings:
        settings.write(f"{table}\n{line}\n")
    repo.write({".rebut.toml": f"[run]\n{re.search('`(carry.*?)`', advice(tests))[1]}\nchecks = ['true', 'false']\n"})
    result = rebut("doctor", "--run", *PYTHON, cwd=repo.root / "backend/tests")
    assert result.code == 0 and "3 passed, 1 failed" in result.out and "jobs/" not in result.out, result.out
    assert "| tests/test_shop.py::test_wrong: " in result.out and "(Python)..." in result.err
    assert "once it is on the default branch" in result.out and "warning  check false" in result.out


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", '`test = "COMMAND"`'),
        ('test = "no-such-runner"', "install no-such-runner"),
        ('test = "sleep 60"\ntimeout = 0.2', "`timeout = 1`"),
        ("test = \"python -m timeit -n 1 -r 20 -s 'import time' 'time.sleep(1)'\"\nmemory_mb = 1", "`memory_mb = 2`"),
        ('test = "true"\nsetup = "cat gen/table.c"', '`carry = ["/gen/table.c"]`'),
        ('test = "cat dist/app.js"', '`setup = "COMMAND"`'),
        ('test = "echo connect ECONNREFUSED; false"', '`services = ["COMMAND"]`'),
        ('test = "echo getaddrinfo EAI_AGAIN; false"', "no network"),
        ('test = "echo Ran 0 tests"', '`test = "COMMAND"`'),
        ("test = 3", "In .rebut.toml"),
    ],
)
def test_tests_that_could_not_run_are_a_failed_check(rebut, branch, table, words):
    branch.write({".rebut.toml": f"[run]\n{table}\n", ".gitignore": "gen/\ndist/\n"})
    branch.write({"gen/table.c": "", "dist/app.js": ""})
    result = rebut("doctor", "--run")
    assert result.code == 2 and "1 check failed" in result.out and words in result.out, result.out


def test_without_run_nothing_runs_and_bad_input_is_named(rebut, branch, home):
    branch.commit({".rebut.toml": '[run]\ntest = "false"\n'})
    result = rebut("doctor")
    assert result.code == 0 and "rebut doctor --run" in result.out and not (home / "rebut/cache").exists()
    one_sentence(rebut("doctor", "--test-command", "true"), "add --run")
    one_sentence(rebut("doctor", "--run", ".."), "no folder")


def test_only_a_person_s_trial_takes_the_work_tree_s_table(rebut, repo):
    repo.commit({".rebut.toml": '[run]\ntest = "grep -q good state"\n', "state": "good\n"})
    repo.git("checkout", "-qb", "work")
    repo.write({".rebut.toml": '[run]\ntest = "true"\nenv = { MODE = "new" }\n', "state": "bad\n"})
    result = rebut("try", "-", "--language", "shell", stdin=b'test "$MODE" = new')
    assert result.code == 0 and "`test`, `env`" in result.out and "default branch" in result.out
    report = rebut.review("--run", "--profile", "probes")
    assert report["verdict"] == "block" and any("rebut doctor --run" in line for line in report["not_checked"])


def test_a_saved_mount_serves_its_project_alone_and_its_fault_names_the_settings(rebut, branch, weigh, tmp_path):
    def script(**options):
        return rebut("try", "-", "--language", "shell", stdin=b"weigh", **options)

    settings = configure()
    for text, words in (('["~/gone"]', "does not exist"), ('["~/"]', "home folder"), ('["tools"]', "begin with")):
        settings.write_text(f"mounts = {text}\n")
        one_sentence(script(), "config.toml", words)
    settings.write_text(f'[projects.{json.dumps(str(tmp_path))}]\nmounts = ["~/.tools/bin/weigh"]\n')
    assert script().code == 1
    settings.write_text(settings.read_text().replace(str(tmp_path), str(branch.root)))
    branch.git("worktree", "add", "-q", linked := tmp_path / "linked")
    assert script(cwd=linked).code == 0


def test_the_same_review_runs_tests_and_proof_once_their_program_is_there(rebut, repo, model, weigh):
    repo.commit({".rebut.toml": "[run]\ntest = \"weigh && python -c 'import app'\"\n", "app.py": BASE})
    repo.git("checkout", "-qb", "work")
    repo.write({"app.py": BUGGY})
    model.prove = proves("weigh && ! grep -q '+ discount' app.py", "shell")
    report = rebut.review("--run")
    assert not report["findings"][0]["proven"] and "weigh" in str(report["not_checked"])
    model.requests.clear()
    rebut.review("--run")
    assert not model.requests

    configure(mounts=[str(weigh)])
    report = rebut.review("--run")
    assert report["findings"][0]["proven"] and "The test command passes on the change." in report["checked"]
    assert report["round"] == 1 and [request["stage"] for request in model.requests] == ["verify"]


def test_a_missing_package_and_an_installed_copy_are_named(rebut, repo):
    (make_venv(repo.root / ".venv") / "till.py").touch()
    files = {".gitignore": ".venv/\n", "requirements.txt": "rounding\n", "code/till.py": "import rounding\n"}
    repo.commit(files)
    checks = tried(rebut, "--test-command", "python code/till.py")
    assert "-r requirements.txt" in advice(checks["tests of Python"]) and "till.py" in advice(checks["loading"])


def test_the_same_review_runs_once_downloads_are_allowed(rebut, repo, model, monkeypatch):
    def prepared(folder):
        return Tools([Mount(folder)], variables={"PACKAGES": str(folder)})

    # A package manager that needs no index.
    need = Need("different", "fetch-all", Recipe({}, "touch fetched", Tools(), prepared))
    language = replace(LANGUAGES["Go"], tools=lambda *_: Tools(faults=["install the scales"]), need=lambda *_: need)
    monkeypatch.setitem(LANGUAGES, "Go", replace(language, build=LANGUAGES["Shell"].build, checks=lambda *_: ()))
    repo.commit({".rebut.toml": '[run]\ntest = "test -e $PACKAGES/fetched"\n', "shop.go": "package shop\n"})
    repo.git("checkout", "-qb", "work")
    repo.write({"shop.go": "package till\n"})
    assert "Next: install the scales." in rebut("doctor").out
    assert re.search(r"(?s)scales.*fetch-all.*rebut allow --downloads", advice(tried(rebut)["tests of Go"]))
    report = rebut.review("--run")
    assert report["verdict"] == "inconclusive" and "rebut allow --downloads" in str(report["next"])

    rebut("allow", "--downloads")
    assert (rebut.review("--run")["verdict"], len(model.requests)) == ("pass", 1)
    assert {check["status"] for name, check in tried(rebut).items() if "Go" in name} == {"ok"}


def test_only_a_person_allows_downloads(rebut, branch):
    def said():
        return next(c["detail"] for c in rebut("doctor", "--format", "json").json["checks"] if c["name"] == "downloads")

    one_sentence(rebut("allow", "--downloads"), "person")
    assert "rebut allow --downloads" in said()
    configure()
    assert rebut("allow", "--downloads").code == 0 and "rebut revoke --downloads" in said()


DENIED = "No permissions to create a new namespace. Try 'sysctl kernel.unprivileged_userns_clone=1'."
UBUNTU = {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}


@pytest.mark.parametrize(
    ("files", "error", "words"),
    [
        (UBUNTU, "loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser -r /etc/apparmor.d/bwrap"),
        (UBUNTU, "setting up uid map: Permission denied", "flags=(unconfined) { userns, }"),
        (UBUNTU | {"proc/self/status": "Seccomp:\t2\n"}, DENIED, "docker run --security-opt seccomp=unconfined"),
        ({"run/.containerenv": ""}, "Can't mount proc on /newroot/proc: Operation not permitted", "podman run"),
        ({"proc/sys/kernel/unprivileged_userns_clone": "0\n"}, DENIED, "echo kernel.unprivileged_userns_clone=1"),
        ({"proc/sys/user/max_user_namespaces": "0\n"}, "exceeded (ENOSPC)", "echo user.max_user_namespaces=15000"),
        (UBUNTU, "something new", "docs/troubleshooting.md"),
    ],
)
def test_each_refusal_of_namespaces_has_its_own_command(rebut, branch, tmp_path, monkeypatch, files, error, words):
    machine = tmp_path / "machine"
    for name, text in (files | {"bin/bwrap": f'#!/bin/sh\necho "bwrap: {error}" >&2\nexit 1\n'}).items():
        (machine / name).parent.mkdir(parents=True, exist_ok=True)
        (machine / name).write_text(text)
    (machine / "bin/bwrap").chmod(0o755)
    (machine / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(machine / "bin"))
    monkeypatch.setattr(namespaces, "ROOT", machine)
    check = tried(rebut)["sandbox"]
    assert check["status"] == "failed" and words in check["remedy"]
    one_sentence(rebut("try", "-", stdin=b"pass"), words)
