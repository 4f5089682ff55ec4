"""Python projects as their users set them up, through the command line."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from projects import make_venv, needs, needs_sandbox
from rebut.sandbox.launch import Launcher
from samples import POLICY, run_whole
from samples.python import CODE, EXTENSION, IS_INSTALLED, SAMPLES, TOOLS, UNITTEST, WHEELS, project

pytestmark = [needs_sandbox, needs(IS_INSTALLED, "Python's tools: see .ci/toolchains")]


@pytest.fixture
def start(repo):
    def start(files):
        repo.commit(POLICY | {".gitignore": ".venv/\n"} | files)
        repo.git("checkout", "-q", "-b", "work")

    return start


@pytest.fixture
def review(repo, rebut):
    def review(files):
        repo.git("checkout", "-q", "--", ".")
        repo.write(files)
        return rebut.review("--run", "--profile", "probes", "--new")

    return review


def found(report):
    own = (f for f in report["findings"] if f["status"] != "fixed" and f["severity"] != "P3")
    return sorted((f["severity"], f["title"], f["file"], f["line"]) for f in own)


def edited(repo, file, old, new):
    return {file: repo.git("show", f"HEAD:{file}").replace(old, new) + "\n"}


@pytest.mark.parametrize("sample", [pytest.param(one, id=one.name, marks=one.marks) for one in SAMPLES])
def test_a_sample(sample, repo, rebut, model, home, monkeypatch):
    sample.start(repo, home, monkeypatch)
    prefix = rebut("try", "-", stdin=b"import sys, shop; sys.exit(sys.prefix == sys.base_prefix)")
    assert prefix.code == 0, prefix
    run_whole(sample, repo, rebut, model)


def test_an_extension_is_built_from_each_sides_sources(repo, review, home, monkeypatch):
    SAMPLES[0].start(repo, home, monkeypatch)
    source = "src/shop/_fast.c"
    built = {path: path.read_bytes() for path in repo.root.glob("src/shop/*.so")}
    assert review(edited(repo, source, "a + b", "b + a"))["level"] == "tested"
    assert built and built == {path: path.read_bytes() for path in repo.root.glob("src/shop/*.so")}
    # setuptools passes over an optional extension that does not compile.
    wheel = next(WHEELS.glob("setuptools-*.whl"))
    shutil.unpack_archive(wheel, next(repo.root.glob(".venv/lib/*/site-packages")), "zip")
    report = review(edited(repo, source, "a + b", "a + c"))
    assert [row[2:] for row in found(report)] == [(source, 6)]
    assert "probe/check-broke" in report["findings"][0]["sources"]


def test_headers_that_setup_names_for_all_extensions(start, repo, review):
    make_venv(repo.root / ".venv")
    setup = "from setuptools import Extension, setup\n"
    setup += "setup(ext_modules=[Extension('_fast', ['_fast.c'])], include_dirs=['include'])\n"
    tests = "import unittest, _fast\nclass T(unittest.TestCase):\n    def test(self): assert _fast.add(1, 2) == 3\n"
    source = EXTENSION.replace("<Python.h>", "<all.h>")
    start({"setup.py": setup, "include/all.h": "#include <Python.h>\n", "_fast.c": source, "test_fast.py": tests})
    assert review(edited(repo, "_fast.c", "a + b", "a - b"))["verdict"] == "block"


def test_what_was_installed_from_an_address_serves_whatever_its_name(start, repo, review):
    about = make_venv(repo.root / ".venv") / "rates-1.0.dist-info"
    about.mkdir()
    url = "https://example.invalid/acme/acme-rates.git"
    origin = {"url": url, "vcs_info": {"vcs": "git", "requested_revision": "v1.0"}, "subdirectory": "py"}
    (about / "direct_url.json").write_text(json.dumps(origin))
    start({"requirements.txt": "", "shop.py": CODE, "test_shop.py": UNITTEST})
    change = edited(repo, "shop.py", "sum(prices)", "sum(prices, 0)")
    assert review(change | {"requirements.txt": f"git+{url}@v1.0#subdirectory=py\n"})["level"] == "tested"
    report = review(change | {"requirements.txt": f"git+{url}@v1.0\n"})
    assert report["verdict"] == "inconclusive" and "acme-rates would not come" in report["reasons"][0]


def test_what_a_run_lacks_is_named_with_its_remedy(start, repo, review):
    make_venv(repo.root / ".venv")
    files = {".gitignore": ".venv/\nrates.py\n", "shop/rates.py": "", "tests/test_shop.py": UNITTEST}
    files |= {"shop/__init__.py": "    from shop import rates\n" + CODE, "requirements.txt": "tabulate9\n"}
    start(files)
    report = review(edited(repo, "shop/__init__.py", "sum(prices)", "sum(prices, 0)"))
    said = " ".join(report["reasons"])
    assert report["verdict"] == "inconclusive" and '`carry = ["/shop/rates.py"]`' in said
    assert "lacks tabulate9; run `.venv/bin/python -m pip install -r requirements.txt`" in said


def test_a_change_runs_the_projects_that_use_it_each_in_its_own_environment(start, repo, review, rebut):
    def tests(module, check):
        return f"import unittest, {module}\nclass T(unittest.TestCase):\n    def test_{module}(self): assert {check}\n"

    (make_venv(repo.root / "api/.venv") / "only_here.py").touch()
    # A copy, as `pip install ../core` leaves one.
    (next(repo.root.glob("api/.venv/lib/*/site-packages")) / "money.py").write_text("CENTS = 100\n")
    start(
        {
            "core/pyproject.toml": project("core"),
            "core/money.py": "CENTS = 100\n",
            "api/requirements.txt": "../core\n",
            "api/api.py": "import only_here\nfrom money import CENTS\n",
            "api/test_api.py": tests("api", "api.CENTS == 100"),
            "other/requirements.txt": "",
            "other/test_other.py": tests("os", "os.abort()"),
            "src/top.py": "",
            "requirements/requirements-dev.txt": "",
        }
    )
    report = review({"core/money.py": "CENTS = 10\n"})
    assert [row[2] for row in found(report)] == ["core/money.py"] and "test_api" in report["findings"][0]["description"]
    assert "Tests on the change: 0 passed, 1 failed." in report["checked"]
    assert rebut("try", "-", stdin=b"# rebut: in api\nimport api, top, other").code == 0


def test_the_roots_pytest_runs_the_projects_that_share_its_environment(start, repo, review, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    make_venv(repo.root / "api/.venv")
    files = {"pytest.ini": "", "shop.py": CODE, "test_shop.py": UNITTEST, "packages/a/pyproject.toml": project("a")}
    files |= {"packages/a/a.py": "A = 1\n", "packages/a/test_a.py": "import a\ndef test_a(): open('pytest.ini')\n"}
    files |= {".rebut.toml": POLICY[".rebut.toml"] + '[run]\nenv = {PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}\n'}
    start(files | {"api/requirements.txt": "", "api/test_api.py": "import only_here\n"})
    launches, launch = [], Launcher.launch
    monkeypatch.setattr(Launcher, "launch", lambda *arguments: launches.append(1) or launch(*arguments))
    report = review({"packages/a/a.py": "A = 2\n"})
    assert report["level"] == "tested" and "Tests on the change: 3 passed, 0 failed." in report["checked"]
    assert len(launches) == 2, "one to import the module, and one for the tests"


def test_kept_bytecode_never_stands_for_an_edited_or_deleted_file(start, repo, review, home):
    make_venv(repo.root / ".venv")
    parts = {f"shop/part{n}.py": "" for n in range(20)}
    start(parts | {"shop/__init__.py": CODE, "test_shop.py": UNITTEST, "test_a.py": "import shop.part1, shop.part2"})
    assert [row[2] for row in found(review(edited(repo, "shop/__init__.py", "sum(", "max(")))] == ["shop/__init__.py"]
    assert [archive for archive in home.rglob("*.tar") if b"part2.cpython" in archive.read_bytes()]
    assert review({"shop/part2.py": None})["verdict"] == "block" and not list(repo.root.rglob("__pycache__"))


def test_the_projects_own_checks(start, repo, review, monkeypatch):
    make_venv(repo.root / ".venv")
    # As pipx leaves them: on the PATH, and not in the project's environment.
    monkeypatch.setenv("PATH", f"{TOOLS}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    settings = "[tool.ruff]\nfix = true\nlint.select = ['F']\n[tool.black]\n[tool.pylint]\n"
    files = {"pyproject.toml": settings, "shop.py": CODE, "test_shop.py": UNITTEST, "old.py": "import os\n"}
    start(files | {"made/a.py": "", ".flake8": "[flake8]\nselect = E501\nexclude = made\n"})
    long = f"# {'x ' * 50}x\n"
    report = review(edited(repo, "shop.py", "def total", "import os\ndef total") | {"made/a.py": long})
    assert found(report) == [
        ("P1", "`ruff check` passed before this change and now fails", "shop.py", 1),
        ("P2", "`black` passed before this change and now fails", "shop.py", 1),
    ]
    assert "The project's check `flake8` passes." in report["checked"] and "pylint" not in str(report)
    report = review({"old.py": "import os\n\nRATE = 1\n"})
    assert not found(report) and "`ruff check`, which fails with and without" in " ".join(report["not_checked"])


def test_a_project_below_tools_is_linted(start, repo, review):
    make_venv(repo.root / ".venv")
    (pylint := repo.root / ".venv/bin/pylint").write_text('#!/bin/sh\n! grep -Hn "import os" "$@"\n')
    pylint.chmod(0o755)
    files = {"pyproject.toml": "[project]\nname = 'shop'\n[tool.pylint]\n", "shop.py": CODE, "test_shop.py": UNITTEST}
    start({f"tools/cli/{name}": text for name, text in files.items()})
    report = review(edited(repo, "tools/cli/shop.py", "def total", "import os\ndef total"))
    assert [title for _, title, *_ in found(report)] == [
        "`pylint` (tools/cli/) passed before this change and now fails"
    ]


@pytest.mark.parametrize("by_policy", [True, False])
def test_checks_that_the_policy_or_pre_commit_names(start, repo, review, by_policy):
    make_venv(repo.root / ".venv")
    command = "sh -c '! grep -Hn max.prices shop.py'"
    policy = {".rebut.toml": f'{POLICY[".rebut.toml"]}[run]\nchecks = ["{command}", "flake9 ."]\n'}
    hooks = f"""
        repos:
        - repo: local
          hooks:
          - {{id: no-max, entry: "{command}", language: system, types: [python]}}
          - {{id: flake9, entry: flake9, language: system}}
    """
    start({"shop.py": CODE} | (policy if by_policy else {".pre-commit-config.yaml": hooks}))
    report = review(edited(repo, "shop.py", "sum(", "max("))
    assert [(severity, *place) for severity, _, *place in found(report)] == [("P1", "shop.py", 2)]
    assert "are not installed: `flake9" in " ".join(report["not_checked"])


def test_a_type_error_in_a_file_that_did_not_change(start, repo, review, monkeypatch):
    make_venv(repo.root / ".venv")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    files = {"src/shop/__init__.py": "", "src/shop/rates.py": "RATE = 1\n", "tests/helper.py": "BAD: int = ''\n"}
    files["src/shop/tax.py"] = "from shop.rates import RATE\n\nTAX: int = RATE\n"
    start(files | {"pyproject.toml": "[tool.mypy]\n[tool.ty]\n"})
    report = review({"src/shop/rates.py": "RATE = '1'\n"})
    titles = [f"`{name}` passed before this change and now fails" for name in ("mypy", "ty")]
    assert [row[:2] for row in found(report)] == [("P1", title) for title in titles]
