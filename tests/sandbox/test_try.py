import shutil
import subprocess

import pytest

from cli import configure, one_sentence
from projects import (
    editable_project,
    make_venv,
    needs_node,
    needs_postgres,
    needs_sandbox,
    node_workspace,
    postgres_project,
)

pytestmark = needs_sandbox


@pytest.mark.parametrize(
    "script, code, shown",
    [
        ("assert ANSWER == 1, ANSWER", 1, ["passes on base and fails on head", "AssertionError: 2"]),
        ("assert ANSWER == 2", 0, ["fails on base and passes on head"]),
        ("print(ANSWER)", 0, ["different results", "\n-1\n+2"]),
        ("print(object(), __import__('answer').__file__, '\\x1b]0;x')", 0, ["same output", "0x...> answer.py \\x1b]"]),
        ("import absent", 1, ["fails on both sides", "--python"]),
    ],
)
def test_it_shows_what_differs(project, rebut, tmp_path, script, code, shown):
    project()
    (tmp_path / "check.py").write_bytes(f"\ufefffrom answer import ANSWER\r\n{script}\r\n".encode())
    result = rebut("try", tmp_path / "check.py")
    assert result.code == code and all(words in result.out for words in shown), result.out
    assert str(tmp_path) not in result.out


def test_a_built_copy_keeps_its_links_where_the_cache_lies_behind_one(repo, project, attempt, home, tmp_path):
    (repo.root / "alias.py").symlink_to("answer.py")
    project('setup = "true"')
    (tmp_path / "disk").mkdir()
    (home / "rebut").mkdir(exist_ok=True)
    (home / "rebut/cache").symlink_to(tmp_path / "disk")
    assert attempt("import alias; print(alias.ANSWER)")["head"]["output"] == "2\n"


def test_the_ending_of_a_cpp_script_names_its_language(project, rebut, tmp_path):
    project()
    (script := tmp_path / "check.cpp").write_text("int main() { return 0; }\n")
    result = rebut("try", script)
    assert result.code != 2 and result.out == rebut("try", script, "--language", "cpp").out


def test_a_range_runs_its_commits_and_not_the_work_tree(project, attempt):
    repo = project(files={"src/shop/__init__.py": "from answer import ANSWER\n"})
    repo.commit()
    repo.write({"answer.py": "ANSWER = 3\n"})
    trial = attempt("import shop; print(shop.ANSWER)", "--range", "main..work")
    assert (trial["base"]["output"], trial["head"]["output"]) == ("1\n", "2\n")


@pytest.mark.parametrize(
    "build, options, error",
    [
        (editable_project, [], "ZeroDivisionError"),
        pytest.param(node_workspace, [], "Reduce of empty array", marks=needs_node),
        pytest.param(node_workspace, ["--no-sandbox"], "Reduce of empty array", marks=needs_node),
        pytest.param(postgres_project, [], "invalid literal for int", marks=needs_postgres),
    ],
)
def test_a_regression_shows_in_a_project_with_an_environment(repo, attempt, tmp_path, build, options, error):
    configure()
    regression = build(repo)
    trial = attempt(regression.script, *options, language=regression.language)
    assert trial["result"] == "broken", trial
    output = trial["head"]["output"]
    assert error in output and str(tmp_path) not in output and "/rebut-" not in output


def test_live_code_is_never_taken_for_the_copy(repo, attempt):
    configure()
    head = attempt(editable_project(repo).script, "--no-sandbox")["head"]
    assert head["outcome"] == "could_not_run" and "not from the reviewed code" in head["detail"]


def test_an_installed_version_is_never_taken_for_the_copy(repo, attempt):
    regression = editable_project(repo)
    shutil.copytree(repo.root / "python/till", next(repo.root.glob(".venv/lib/*/site-packages")) / "till")
    base = attempt(regression.script)["base"]
    assert base["outcome"] == "could_not_run" and "site-packages/till/__init__.py" in base["detail"]


@needs_node
def test_an_installed_node_package_is_never_taken_for_the_copy(repo, attempt):
    regression = node_workspace(repo)
    (repo.root / "node_modules/@shop/money").unlink()
    shutil.copytree(repo.root / "packages/money", repo.root / "node_modules/@shop/money")
    assert "installed package @shop/money" in attempt(regression.script, language="javascript")["head"]["detail"]


@needs_node
def test_commonjs_and_typescript(project, attempt):
    project(files={"lib.cjs": "exports.n = 4;\n"})
    assert attempt("console.log(require('./lib.cjs').n)", language="javascript")["head"]["output"] == "4\n"
    head = attempt("const n: number = 4; console.log(n)", language="typescript")["head"]
    if subprocess.run(["node", "--experimental-strip-types", "-e", ""], capture_output=True).returncode:
        assert head["outcome"] == "could_not_run" and "install tsx" in head["detail"]
    else:
        assert head["output"] == "4\n"


def test_python_names_an_environment_elsewhere(project, attempt, home):
    project()
    (make_venv(home / "envs/shop") / "extra.py").write_text("print(__file__)\n")
    assert attempt("import extra", "--python", home / "envs/shop")["head"]["output"].startswith("<python>/lib/")


@pytest.mark.parametrize("key", ['setup = "echo broken; false"', 'services = ["true", "echo broken; false"]'])
def test_a_failed_preparation_is_no_failure_of_the_script(project, attempt, key):
    project(key)
    head = attempt("print('ran')")["head"]
    assert (head["outcome"], head["output"]) == ("could_not_run", "broken\n") and "echo broken" in head["detail"]


def test_a_change_cannot_rewrite_how_it_is_reviewed_but_its_author_can_try_that(project, attempt, rebut):
    policy = 'env = {{ MODE = "{}" }}\ntest = "test $MODE = base && grep -q ANSWER answer.py"'.format
    project(policy("base")).write({".rebut.toml": f"[run]\n{policy('head')}\n"})
    assert "The test command passes on the change." in rebut.review("--run", "--profile", "probes")["checked"]
    trial = attempt("echo $MODE", language="shell")
    assert trial["head"]["output"] == "head\n" and "`env`" in trial["note"]


def test_bad_input(project, rebut, home):
    repo = project()
    repo.write({"check.rb": "exit", "check.py": "pass"})
    one_sentence(rebut("try", "check.rb"), "not end in .py, ", ".rs, ", "say what it is with --language")
    one_sentence(rebut("try", "absent.py"), "absent.py")
    one_sentence(rebut("try", "-"), "empty")
    one_sentence(rebut("try", "check.py", "--python", "absent"), "no interpreter")
    one_sentence(rebut("try", "check.py", "--mount", "absent"), "does not exist")
    one_sentence(rebut("try", "check.py", "--mount", home), "home folder")
    one_sentence(rebut("try", "check.py", "--mount", "/"), "narrower")
    repo.commit({".rebut.toml": "[run]\ntimeout = 0\n"})
    one_sentence(rebut("try", "check.py", "--base", "HEAD"), "run.timeout")
