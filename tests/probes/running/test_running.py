"""The probes that run the project's tests, through the command line and in the real sandbox."""

import pytest

from projects import needs_node, needs_sandbox

pytestmark = needs_sandbox

CODE = """
    def total(prices):
        return sum(prices)


    def label(name):
        return name.title()
"""
TESTS = """
    import shop

    def test_total():
        assert shop.total([1, 2]) == 3

    def test_label():
        assert shop.label("tea") == "Tea"
"""
WRONG = CODE.replace("sum(prices)", "max(prices)").replace("name.title()", "str(name).title()")
# Plug-ins that happen to be installed beside pytest would double the time of each run.
POLICY = '[gate]\nrequire = "probes"\n[run]\nenv = {PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}\n'


@pytest.fixture
def start(repo):
    def start(files=None, policy="mutation_seconds = 0\n"):
        repo.commit({"shop.py": CODE, "tests/test_shop.py": TESTS, ".rebut.toml": POLICY + policy} | (files or {}))
        repo.git("checkout", "-q", "-b", "work")

    return start


def found(report):
    rows = [f for f in report["findings"] if f["status"] != "fixed"]
    return [("+".join(f["sources"]).replace("probe/", ""), f["severity"], f["file"], f["line"]) for f in rows]


def test_a_broken_test_blocks_at_the_line_at_fault_until_a_run_shows_it_mended(start, review, repo, rebut):
    start()
    report = review({"shop.py": WRONG})
    assert report["verdict"] == "block" and found(report) == [("test-broke", "P1", "shop.py", 2)]
    assert "test_total: AssertionError: assert 2 == 3" in report["findings"][0]["description"]
    repo.write({"shop.py": CODE.replace("sum(prices)", "sum(prices, 0)")})
    unrun = rebut.review("--profile", "probes")
    assert unrun["verdict"] == "block" and unrun["next"][0]["command"].endswith("--run")
    assert review({}, "--test-command", "true")["verdict"] == "block"
    assert review({})["verdict"] == "pass"


@pytest.mark.parametrize(("folder", "is_reported"), [("app/tools", True), ("tools", False)])
def test_a_tool_that_is_only_loaded_is_not_tested(start, review, folder, is_reported):
    path, test = f"{folder}/pay.py", f"def test_pay():\n    import {folder.replace('/', '.')}.pay\n"
    start({"app/__init__.py": "", path: CODE, "tests/test_pay.py": test})
    report = review({path: CODE.replace("sum(", "max(")})
    assert report["level"] == "read" and found(report) == [("untested", "P3", path, 2)] * is_reported


def test_a_finding_tells_the_failure_as_it_now_is(start, review):
    start()
    review({"shop.py": WRONG})
    (finding,) = review({"shop.py": WRONG.replace("max(", "min(")})["findings"]
    assert "assert 1 == 3" in finding["description"]


def test_old_and_flaky_failures_and_missing_packages_are_not_checked(start, review):
    # Each attempt has another hash seed.
    others = """
        import os, shop
        def test_old():
            assert shop.total([]) == 1
        def test_flaky():
            assert shop.label(" a") == " A" or os.environ["PYTHONHASHSEED"] != "0"
    """
    start({"tests/test_others.py": others, "tests/test_extra.py": "import pkg9"})
    report = review({"shop.py": CODE.replace("name.title()", "name.strip().title()")})
    assert report["verdict"] == "pass" and not [row for row in found(report) if "test-broke" in row[0]]
    assert report["level"] == "read"
    unchecked = "\n".join(report["not_checked"])
    assert "with and without the change: tests/test_others.py::test_old " in unchecked
    assert "now and then: tests/test_others.py::test_flaky" in unchecked and "need pkg9" in unchecked


def test_a_new_test_is_excused_by_an_old_error_but_not_by_an_old_assertion(start, review):
    tests = "def test_sum():\n    assert 500 == 200\ndef test_net():\n    raise OSError('no network')\n"
    start({"tests/test_old.py": tests})
    report = review({"tests/test_new.py": tests})
    assert found(report) == [("test-broke", "P1", "tests/test_new.py", 2)]
    stopped = "New tests that fail as old ones do: tests/test_new.py::test_net (OSError: no network)."
    assert stopped in " ".join(report["not_checked"]) and stopped in " ".join(report["reasons"])


def test_a_test_that_an_earlier_one_now_spoils_is_broken(start, review):
    start()
    code = "    SEEN = []\n" + CODE.replace("sum(prices)", "SEEN.append(1) or 3").replace(
        "title()", "title() * (not SEEN)"
    )
    report = review({"shop.py": code})
    assert report["verdict"] == "block" and "test_label" in report["findings"][0]["description"]


def test_a_test_that_ends_the_interpreter_is_broken_whatever_the_exit_code(start, review):
    start()
    report = review({"shop.py": CODE.replace("sum(prices)", "__import__('os')._exit(0)")})
    assert found(report) == [("test-broke", "P1", "shop.py", 2)]


def test_tests_that_time_out_on_both_sides_are_not_checked(start, review):
    start(policy='timeout = 1.5\ntest = "sleep 60"\n')
    report = review({"rates.json": "{}\n"})
    assert not found(report) and any("raise `timeout`" in sentence for sentence in report["not_checked"])


def test_a_test_that_was_edited_to_match_is_run_as_it_was(start, review):
    start()
    report = review({"shop.py": WRONG, "tests/test_shop.py": TESTS.replace("== 3", "== 2")})
    assert report["verdict"] == "pass" and found(report) == [("old-tests", "P2", "shop.py", 2)]


def test_a_fixture_that_was_edited_to_match_is_run_as_it_was(start, review):
    fixture = "import pytest\n@pytest.fixture\ndef due():\n    return 3\n"
    start({"tests/conftest.py": fixture, "tests/test_shop.py": TESTS.replace("l():", "l(due):").replace("3", "due")})
    report = review({"shop.py": WRONG, "tests/conftest.py": fixture.replace("3", "2")})
    assert found(report) == [("old-tests", "P2", "shop.py", 2)]


def test_a_new_test_that_misses_the_new_code(start, review):
    start()
    code = CODE.replace("        return sum", "        if None in prices:\n            return 0\n        return sum")
    report = review(
        {"shop.py": code, "tests/test_more.py": "import shop\ndef test_none():\n    assert shop.total([0]) == 0"}
    )
    assert found(report) == [("untested", "P3", "shop.py", 3), ("vacuous-test", "P3", "tests/test_more.py", 2)]


def test_a_mutation_that_no_test_notices_and_its_replay(start, review, monkeypatch):
    start(policy="")
    code = CODE.replace("sum(prices)", "sum(price for price in prices if price > 0)").replace("name.t", "str(name).t")
    assert not found(review({"shop.py": code}))
    report = review({}, "--mutants")
    assert found(report) == [("mutant", "P3", "shop.py", 2)]
    assert "the filter `price > 0` is left out" in report["findings"][0]["description"]
    monkeypatch.delattr("rebut.sandbox.launch.Launcher.launch")
    again = review({})
    assert (again["findings"], again["checked"]) == (report["findings"], report["checked"])


def test_a_function_is_not_mutated_again_and_a_mended_finding_has_no_successor(start, review, monkeypatch):
    start(policy="")
    code = CODE.replace("sum(prices)", "sum(price for price in prices if price > 0 if price < 99)")
    first = review({"shop.py": code}, "--mutants")
    assert found(first) == [("mutant", "P3", "shop.py", 2)]
    with monkeypatch.context() as patch:
        patch.delattr("rebut.probes.running.mutant._sieve")
        later = review({"shop.py": "    RATE = 1\n" + code}, "--mutants")
    assert found(later) == [("mutant", "P3", "shop.py", 4)] and first["checked"][-1] == later["checked"][-1]
    mended = review({"tests/test_shop.py": TESTS.replace("[1, 2]", "[1, 2, -1]")}, "--mutants")
    assert not found(mended) and "Mutations of changed lines: 1 noticed, 0 unnoticed." in mended["checked"]


def test_lines_that_run_in_a_program_which_a_test_starts_are_tested(start, review):
    test = """
        import subprocess, sys
        def test_it():
            subprocess.run([sys.executable, "shop.py"], check=True)
    """
    start({"tests/test_shop.py": test})
    report = review({"shop.py": WRONG + "    total([1]), label('a')\n"})
    assert not found(report) and "The tests run 2 of 2 changed statements in Python functions." in report["checked"]


def test_a_module_that_no_longer_imports_needs_no_tests(repo, review):
    repo.commit(
        {".rebut.toml": POLICY, "src/app/__init__.py": "", "src/app/rules.py": "import re\nA = re.compile('a')\n"}
    )
    report = review({"src/app/rules.py": "import re\nA = re.compile('(a')\n"}, "--uncommitted")
    assert found(report) == [("import-broke", "P1", "src/app/rules.py", 2)]
    assert any("--test-command" in sentence for sentence in report["not_checked"])


def test_a_module_in_src_does_not_hide_the_standard_library(start, review):
    start({"src/random.py": "", "src/draw.py": "", "tests/test_draw.py": "def test_draw(): import draw\n"})
    report = review({"src/draw.py": "from random import choice\n\nWINNER = choice('a')\n"})
    assert "Imported without an error: 1 changed module." in report["checked"]
    assert not [row for row in found(report) if "broke" in row[0]]


def test_the_modules_of_a_namespace_package_are_imported_as_part_of_it(repo, review):
    after = {
        "app/a.py": "from .b import B\n",
        "app/c.py": "from .b import B\nC = 1 / B\n",
        "app/email.py": "import email.utils\n",
        "app/deep/__init__.py": "from ..b import B\n",
        "a-plugin/__init__.py": "from . import part\n",
    }
    repo.commit({".rebut.toml": POLICY, "app/b.py": "B = 0\n", "a-plugin/part.py": ""} | dict.fromkeys(after, ""))
    report = review(after, "--uncommitted")
    assert found(report) == [("import-broke", "P1", "app/c.py", 2)]
    assert "ZeroDivisionError" in report["findings"][0]["description"]
    assert "Imported without an error: 3 changed modules." in report["checked"]


def test_one_fault_that_several_probes_meet_is_one_finding(start, review):
    start({"tests/conftest.py": "import shop\n"})
    report = review({"shop.py": CODE + "    RATE = rate\n"})
    assert found(report) == [("missing-name+import-broke+test-broke", "P1", "shop.py", 7)]


def test_tests_that_can_no_longer_be_loaded(start, review):
    start({"tests/test_rates.py": "import shop\nRATE = 1 / shop.total([1])\ndef test_rate(): assert RATE"})
    report = review({"shop.py": CODE.replace("sum(prices)", "3 * (len(prices) - 1)")})
    assert found(report) == [("test-broke", "P1", "shop.py", 2)] and "loaded" in report["findings"][0]["title"]


def test_a_command_that_gives_only_an_exit_code(start, review):
    start(policy='test = "grep -q sum shop.py"\n')
    assert found(review({"shop.py": WRONG})) == [("test-broke", "P1", "shop.py", 2)]


@pytest.mark.parametrize(
    ("message", "broke"),
    [
        ("Cannot find package '@/rates' imported from 'shop.js'", True),
        ("Failed to load url @app/rates (resolved id: @app/rates) in shop.js", True),
        ("Cannot find package '@app/generated/client' imported from 'shop.js'", False),
        ('Failed to resolve import "uuid" from "shop.js"', False),
    ],
)
def test_a_file_of_vitest_that_no_longer_loads(start, review, message, broke):
    suite = '<testsuite name="a.test.js"><testcase classname="a.test.js" name="{}">{}</testcase></testsuite>'.format
    files = {"shop.js": "", "report": suite("adds", ""), ".gitignore": "generated/\n"}
    files["jsconfig.json"] = '{"compilerOptions": {"paths": {"@app/*": ["src/*"]}}}'
    start(files, 'test = "sleep 0.1; cat report > junit.xml; ! grep -q failure report"\n')
    report = review({"shop.js": "load();\n", "report": suite("a.test.js", f"<failure>{message}</failure>")})
    assert found(report) == [("test-broke", "P1", "shop.js", 1)] * broke
    assert any("the environment lacks" in sentence for sentence in report["not_checked"]) != broke


@needs_node
def test_another_runner_is_read_through_junit(repo, review):
    test = """
        const { test } = require("node:test"), assert = require("node:assert"), { total } = require("../shop.js");
        test("adds", () => assert.equal(total(1, 2), 3));
        test("never worked", () => assert.equal(total(1, 2), 0));
    """
    code = "// A shop.\nexports.total = (a, b) => a + b;\n"
    manifest = '{"scripts": {"test": "node --test"}}'
    repo.commit({".rebut.toml": POLICY, "package.json": manifest, "shop.js": code, "test/shop.test.js": test})
    report = review({"shop.js": code.replace("+", "*")}, "--uncommitted")
    assert found(report) == [("test-broke", "P1", "shop.js", 2)]
    assert "adds" in report["findings"][0]["description"]
    assert any("never worked" in sentence for sentence in report["not_checked"])
