"""A run that did not take place is no run, and a red test is no pass."""

import shlex
import shutil
import sys

import pytest

from projects import make_venv, needs_node, needs_sandbox
from scripted import finding, proves, rules, says

pytestmark = needs_sandbox

CODE = "def total(prices):\n    return sum(prices)\n"
SOUND = CODE.replace("sum(prices)", "sum(prices, 0)")
TEST = "import shop\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n"
POLICY = '[gate]\nrequire = "probes"\n[run]\nmutation_seconds = 0\nenv = {PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}\n'
PYTHON = {"shop.py": CODE, "tests/test_shop.py": TEST}
PROJECT = '[project]\nname = "shop"\ndependencies = [{}]\n'.format
JS = "exports.add = (a, b) => a + b;\n"
JS_TEST = 'require("node:test")("adds", () => require("node:assert").equal(require("./cart.js").add(1, 2), 3));\n'
NODE = {"package.json": '{"scripts": {"test": "node --test"}}', "cart.js": JS, "cart.test.js": JS_TEST}


def within(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


BOTH = within("backend", PYTHON | {"pyproject.toml": PROJECT("")}) | within("frontend", NODE)


@pytest.fixture
def start(repo):
    def start(files=PYTHON, policy=""):
        repo.commit({".rebut.toml": POLICY + policy} | files)
        repo.git("checkout", "-q", "-b", "work")

    return start


@pytest.fixture
def read(rebut):
    return lambda *arguments: rebut.review("--profile", "probes", *arguments)


def blockers(report):
    return [f["file"] for f in report["findings"] if f["severity"] == "P1" and f["status"] == "confirmed"]


def said(report):
    return " ".join(report["reasons"])


def probes(report):
    return next(line for line in report["checked"] if line.startswith("Probes: ")).rstrip(".")[8:].split(", ")


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_new.py": "import shop\ndef test_none():\n    assert shop.total([]) == 1\n"},
        {"tests/test_shop.py": TEST.replace("== 3", "== 4")},
        {"tests/test_new.py": "RATE = 1 / 0\n"},
        {"tests/test_new.py": "import nobody_declared_this\n"},
    ],
)
def test_a_red_test_of_the_change_blocks_even_after_a_pass_by_reading(start, review, read, repo, rebut, files):
    start()
    repo.write(files)
    assert read()["verdict"] == "pass"
    assert blockers(review({})) == list(files)
    assert (rebut.gate()["verdict"], read()["verdict"], read("--new")["verdict"]) == ("block",) * 3


def test_a_new_test_that_hangs_blocks(start, review):
    start(policy="timeout = 5\n")
    assert blockers(review({"tests/test_new.py": "import time\ndef test_wait():\n    time.sleep(600)\n"}))


def test_the_first_test_of_a_project_blocks_until_it_is_green(start, review):
    start({"shop.py": CODE})
    assert review({"tests/test_shop.py": TEST.replace("== 3", "== 4")})["verdict"] == "block"
    assert review({"tests/test_shop.py": TEST})["level"] == "tested"


def test_a_first_test_blocks_too_where_the_runner_gives_only_an_exit_code(start, review):
    # As unittest does since Python 3.12.
    runner = "ls tests && { echo Ran 1 test; exit 1; }; echo Ran 0 tests; exit 5"
    start({"shop.py": CODE}, f'test = "{runner}"\n')
    assert blockers(review({"tests/test_shop.py": TEST})) == ["tests/test_shop.py"]


def test_a_test_that_was_red_blocks_once_it_is_rewritten_but_not_when_it_moves(start, review, repo):
    red = TEST.replace("== 3", "== 4")
    start(PYTHON | {"tests/test_red.py": red})
    repo.git("mv", "tests/test_red.py", "tests/test_moved.py")
    assert review({})["verdict"] == "pass"
    repo.git("mv", "tests/test_moved.py", "tests/test_red.py")
    assert blockers(review({"tests/test_red.py": red.replace("== 4", "== 5")})) == ["tests/test_red.py"]


THROUGH_A_PROGRAM = """import subprocess, sys
def test_starts():
    assert subprocess.run([sys.executable, "-c", "import shop; shop.total([])"], capture_output=True).returncode == 0
"""


@pytest.mark.parametrize(
    "code", ["import tabulate9\n" + CODE, CODE.replace("    return", "    import tabulate9\n    return")]
)
@pytest.mark.parametrize(
    ("manifest", "command"),
    [
        ({"pyproject.toml": PROJECT('"tabulate9>=2"')}, "-m pip install 'tabulate9>=2'"),
        ({"requirements.txt": "tabulate9\n"}, "-m pip install -r requirements.txt"),
    ],
)
def test_a_declared_package_that_is_not_installed_is_inconclusive(start, review, code, manifest, command):
    start(PYTHON | {"tests/test_cli.py": THROUGH_A_PROGRAM})
    report = review({"shop.py": code} | manifest)
    assert (report["verdict"], blockers(report)) == ("inconclusive", [])
    assert report["next"][0]["command"].endswith(command) and command in said(report)


def test_a_missing_package_does_not_hide_another_red_test(start, review):
    start()
    more = {"table.py": "import tabulate9\n", "requirements.txt": "tabulate9\n"}
    assert blockers(review(more | {"shop.py": CODE.replace("sum", "max")})) == ["shop.py"]


def test_only_a_run_ends_the_want_of_a_package(start, review, read, repo, rebut, tmp_path):
    packages = make_venv(tmp_path / "venv")
    test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self): assert shop.total([1]) == 1\n"
    start({"shop.py": CODE, "test_shop.py": test})
    repo.write({"shop.py": "import tabulate9\n" + CODE, "requirements.txt": "tabulate9\n"})
    assert read()["verdict"] == "pass"
    assert review({}, "--python", tmp_path / "venv")["verdict"] == "inconclusive"
    assert "tabulate9" in said(rebut.gate()) and rebut.gate()["verdict"] == "inconclusive"
    assert review({}, "--python", tmp_path / "venv", "--test-command", "true")["verdict"] == "inconclusive"
    repo.git("checkout", "-q", "-b", "other")
    assert [read(*more)["verdict"] for more in ([], ["--new"], ["--why", "Tables"])] == ["inconclusive"] * 3
    repo.write({"README.md": "A shop.\n"})
    assert read()["verdict"] == "inconclusive"
    (packages / "tabulate9.py").touch()
    assert (review({}, "--python", tmp_path / "venv")["level"], rebut.gate()["level"]) == ("tested", "tested")


def test_the_want_of_a_package_proves_nothing(start, repo, rebut, model):
    start()
    repo.write({"shop.py": "import tabulate9\n" + SOUND, "requirements.txt": "tabulate9\n"})
    model.review = says(finding("return sum(prices, 0)", "shop.py", severity="P2"))
    model.prove, model.verify = proves("import shop\nassert shop.total([]) == 0\n"), rules("confirmed")
    report = rebut.review("--run", "--python", sys.executable)
    (found,) = report["findings"]
    assert (report["verdict"], found["proven"], found["proof"]["outcome"]) == ("inconclusive", False, "none")


def test_nor_does_it_where_only_the_script_meets_it(start, repo, rebut, model):
    start(PYTHON | {"table.py": "import tabulate9\n", "requirements.txt": "tabulate9\n"})
    repo.write({"shop.py": CODE.replace("    return", "    if not prices:\n        import table\n    return")})
    model.review = says(finding("import table", "shop.py", severity="P2"))
    model.prove = proves("import shop\nassert shop.total([]) == 0\n")
    report = rebut.review("--run", "--python", sys.executable)
    assert report["verdict"] == "inconclusive" and not any(f["proven"] for f in report["findings"])


@needs_node
def test_a_declared_node_package_that_is_not_installed(start, review):
    start(within("web", NODE) | {"web/pnpm-lock.yaml": ""})
    manifest = '{"scripts": {"test": "node --test"}, "dependencies": {"pad9": "1"}}'
    report = review({"web/cart.js": 'require("pad9");\n' + JS, "web/package.json": manifest})
    assert (report["verdict"], report["next"][0]["command"]) == ("inconclusive", "(cd web && pnpm install)")


@pytest.mark.parametrize(
    ("files", "policy", "change", "words"),
    [
        ({"shop.py": CODE}, "", {"shop.py": SOUND}, "none were found"),
        ({"main.c": "int main;\n", "Makefile": "all:\n"}, "", {"main.c": "long main;\n"}, "--test-command"),
        (NODE, 'test = "pnpm9 test"\n', {"cart.js": JS + "\n"}, "pnpm9, which was not found"),
        (PYTHON, 'test = "python -m pytest && pnpm9 test"\n', {"shop.py": SOUND}, "pnpm9, which was not found"),
        (PYTHON, 'test = "sleep 60"\ntimeout = 1\n', {"shop.py": SOUND}, "timed out"),
        (PYTHON, 'setup = "false"\n', {"shop.py": SOUND}, "the setup"),
        (PYTHON, 'test = "python -m unittest"\n', {"shop.py": SOUND}, "No test passed"),
        (
            PYTHON | {"tests/test_shop.py": "import pytest\ndef test(): pytest.skip()\n"},
            "",
            {"shop.py": SOUND},
            "No test passed",
        ),
        ({"cart.js": JS, "package.json": '{"scripts": {"test": "true"}}'}, "", {"cart.js": JS + "\n"}, "JavaScript"),
    ],
)
def test_with_nothing_run_it_is_inconclusive(start, review, files, policy, change, words):
    start(files, policy)
    report = review(change)
    assert report["verdict"] == "inconclusive" and words in said(report)
    assert "test-broke" not in probes(report)


def test_a_run_that_did_not_take_place_stands_until_a_review_does_without(start, review, read, repo, rebut):
    start({"shop.py": CODE})
    repo.write({"shop.py": SOUND, "stray.py": ""})
    assert read()["verdict"] == "pass"
    (repo.root / "stray.py").unlink()
    assert rebut.gate()["carried"]
    step = review({})["next"][-1]
    assert (rebut.gate()["verdict"], read()["verdict"]) == ("inconclusive", "inconclusive")
    assert step["who"] == "person"
    assert (rebut(*shlex.split(step["command"])[1:]).json["level"], read()["level"], rebut.gate()["level"]) == (
        "read",
    ) * 3


def test_without_a_sandbox_only_prose_passes(start, review, tmp_path, monkeypatch):
    start()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    report = review({"README.md": "A shop.\n"})
    assert (report["level"], report["code_ran"]) == ("read", False)
    report = review({"shop.py": SOUND})
    assert report["verdict"] == "inconclusive" and "bubblewrap" in said(report)


def test_prose_needs_no_tests_and_lists_no_probe_of_code(start, review):
    start({"shop.py": CODE})
    report = review({"README.md": "A shop.\n"})
    assert (report["level"], probes(report)) == ("read", ["secret", "check-disabled", "injection"])


@needs_node
@pytest.mark.parametrize("policy", ["", 'test = "cd backend && python -m pytest"\n'])
def test_each_changed_part_has_its_own_tests_run(start, review, policy):
    start(BOTH, policy)
    change = {"backend/shop.py": SOUND, "frontend/cart.js": JS.replace("+", "*")}
    assert blockers(review(change)) == ["frontend/cart.js"]
    assert review({"frontend/cart.js": JS.replace("a + b", "b + a")})["level"] == "tested"


@pytest.mark.parametrize("policy", ["", 'test = "cd backend && python -m pytest"\n'])
def test_a_changed_part_whose_tests_did_not_run_is_named(start, review, policy):
    start(BOTH | {"native/Cargo.toml": "", "native/src/lib.rs": ""}, policy)
    assert review({"backend/shop.py": SOUND})["level"] == "tested"
    report = review({"native/src/lib.rs": "fn f() {}\n"})
    assert report["verdict"] == "inconclusive" and "native/ (Rust)" in said(report) and "backend" not in said(report)


def test_tests_that_work_only_from_their_own_folder_are_run_there(start, review):
    test = "import runpy\ndef test_own():\n    assert runpy.run_path('till.py')['total']([1, 2]) == 3\n"
    start(PYTHON | within("till", {"pyproject.toml": "", "till.py": CODE, "test_till.py": test}))
    assert blockers(review({"till/till.py": CODE.replace("sum", "max")})) == ["till/till.py"]


def test_a_command_that_reaches_another_language_counts_for_it(start, review):
    start(PYTHON | {"main.c": "int main;\n"}, 'test = "python -m pytest && grep -q main main.c"\n')
    assert review({"main.c": "long main;\n"})["verdict"] == "pass"


@pytest.mark.parametrize(
    ("change", "arguments", "level"),
    [
        ({"shop.py": SOUND}, [], "tested"),
        ({"shop.py": "RATE = 1\n" + CODE}, [], "tested"),
        ({"shop.py": SOUND}, ["--test-command", "true"], "read"),
        ({"shop.py": SOUND + "def tax(price):\n    return price\n"}, [], "read"),
        ({"shop.py": SOUND, "rates.py": "RATE = 1\n"}, [], "read"),
        ({"shop.py": SOUND, "deploy.sh": "true\n"}, [], "read"),
    ],
)
def test_a_pass_is_tested_only_if_the_tests_ran_the_changed_code(start, review, read, rebut, change, arguments, level):
    start()
    report = review(change, *arguments)
    assert (report["level"], read()["level"], rebut.gate()["level"]) == (level,) * 3
    assert f"PASS, {level}" in rebut("show").out and "no code was run" not in rebut("show").out
    assert {"old-tests", "vacuous-test"}.isdisjoint(probes(report))


def test_the_weakest_pass_decides_the_level_of_the_gate(start, review, read, repo, rebut):
    start()
    repo.commit({"rates.py": "RATE = 1\n"})
    read()
    assert review({"shop.py": SOUND}, "--uncommitted")["level"] == "tested"
    assert (rebut.gate()["verdict"], rebut.gate()["level"]) == ("pass", "read")


def test_tests_do_not_vouch_for_a_tree_that_a_pass_is_carried_to(start, review, repo, rebut):
    start()
    assert review({"shop.py": SOUND, "rates.json": "{}\n"})["level"] == "tested"
    (repo.root / "rates.json").unlink()
    assert (rebut.gate()["carried"], rebut.gate()["level"]) == (True, "read")


@pytest.mark.parametrize("inner", ["missing_name._members", "running.broke.compare", "running.suite.scope_of"])
def test_a_probe_that_crashes_is_no_pass(start, review, rebut, monkeypatch, inner):
    start()
    monkeypatch.setattr(f"rebut.probes.{inner}", None)
    report = review({"shop.py": SOUND})
    assert (report["verdict"], rebut.gate()["verdict"]) == ("inconclusive", "inconclusive")
    assert "broke (TypeError" in said(report) and not {"missing-name", "test-broke"} <= set(probes(report))


@pytest.mark.parametrize("flags", [(), ("--test-command", "python -m pytest tests")])
def test_a_member_with_only_test_helpers_is_tested_from_the_root(repo, review, flags):
    files = {"slim/pyproject.toml": '[project]\nname = "slim"\nversion = "1"\n', "slim/core/__init__.py": ""}
    files["pyproject.toml"] = (
        '[project]\nname = "all"\nversion = "1"\n[tool.pytest.ini_options]\npythonpath = ["slim"]\n'
    )
    files["slim/core/tests.py"] = "def temporary_settings():\n    return {}\n"
    files["slim/core/sums.py"] = "def double(n):\n    return n + n\n"
    files["tests/test_sums.py"] = "from core.sums import double\n\ndef test_it():\n    assert double(2) == 4\n"
    repo.commit(files)
    repo.git("checkout", "-q", "-b", "work")
    report = review({"slim/core/sums.py": "def double(n):\n    return 2 * n\n"}, *flags)
    assert report["tests_passed"] == 1 and "Not tested" not in str(report["reasons"])
