"""Manifests, environments and unittest's output, read without running anything."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import make_venv, needs_sandbox
from rebut.languages.python import checks, declared, indexes, manifests, runners, unittest_output


class Files:
    """As much of a tree as the readers of manifests use."""

    def __init__(self, files):
        self.entries, self.text = files, files.get


@pytest.mark.parametrize(
    ("poetry", "pip"),
    [
        ("^1.2", ">=1.2,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("1.2.*", "==1.2.*"),
        (">= 1, < 3", ">=1,<3"),
        ("~=1.4", "~=1.4"),
        ("*", ""),
        ("^1 || ^2", ""),
    ],
)
def test_poetrys_constraints(poetry, pip):
    assert declared.specifier(poetry) == pip


def test_requirements_files_with_what_they_include():
    files = {
        "requirements.txt": "-r requirements/base.txt\n-e .\n./lib\nA_b[x]>=1 \\\n  --hash=sha256:00 # why\n",
        "requirements/base.txt": "-r ../requirements.txt\n-c pins.txt\n-e git+ssh://host/c.git@v1#egg=c\n",
        "requirements/pins.txt": "d==2\n",
    }
    groups = declared.groups(Files(files), "")
    assert sorted(one[:3] + one[4:5] for one in groups[""]) == [
        ("a-b", ">=1", ("x",), ""),
        ("c", "", (), "git+ssh://host/c.git@v1#egg=c"),
    ]
    assert groups["constraints"] == {declared.Wanted("d", "==2")}


def test_comments_among_the_requirements_of_setuptools():
    settings = "[options]\ninstall_requires =\n  a>=1  # see https://host/1\n[options.extras_require]\nx = b  # why\n"
    files = {"setup.cfg": settings, "setup.py": 'setup(tests_require="c  # why\\nd")'}
    names = {group: sorted(one.name for one in wanted) for group, wanted in declared.groups(Files(files), "").items()}
    assert names == {"": ["a"], "x": ["b"], "test": ["c", "d"]}


_KEYS = "project tool uv poetry dependencies optional-dependencies sources source index group package name version"
_KEYS += " workspace members path markers marker python extras pytest testpaths black exclude"
_VALUES = st.recursive(
    st.sampled_from([1, True, "", "a>=1", "^0", "[", "!", "../a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=3),
    max_leaves=6,
)
_TABLES = "project tool.uv tool.uv.workspace tool.poetry tool.poetry.dependencies tool.black tool.pytest [package]"


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(one)}" for key, one in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@given(st.sampled_from(_TABLES.split()), st.dictionaries(st.sampled_from(_KEYS.split()), _VALUES, max_size=4))
def test_no_manifest_is_too_odd_to_read(table, values):
    text = f"[{table}]\n" + "".join(f"{key} = {as_toml(value)}\n" for key, value in values.items())
    tree = Files(dict.fromkeys(("pyproject.toml", "uv.lock", "setup.cfg", "setup.py", "requirements.txt"), text))
    pins = [pin.wanted for pins in declared.pins(tree, "uv.lock").values() for pin in pins]
    for wanted in (*pins, *(one for group in declared.groups(tree, "").values() for one in group)):
        wanted.applies("3.11.0")
    indexes.named_in(tree, [""]), manifests.name_of(tree, ""), manifests.lock_of(tree, "a")
    runners.names_its_tests(tree, ""), [checks._to_check(tree, tool, "", ["a.py"]) for tool in checks._TOOLS]


def test_unittests_output_test_by_test(tmp_path):
    (tmp_path / "test_gone.py").write_text("import gone9\n")
    (tmp_path / "test_a.py").write_text(
        """import unittest
class A(unittest.TestCase):
    def test_prints(self):
        "Has a title."
        print("FAIL\\nERROR", flush=True)
    def test_parts(self):
        for n in range(3):
            with self.subTest(n=n):
                self.assertEqual(n, 0)
    @unittest.skip("later")
    def test_skipped(self): pass
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no server")
    def test_never(self): pass
"""
    )
    command = [sys.executable, "-m", "unittest", "-v"]
    output = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    cases = {case.name: case for case in unittest_output.cases(None, output)}
    assert {name: (case.outcome, case.message, case.is_unit) for name, case in cases.items()} == {
        "test_a": ("passed", "", True),
        "test_a.A": ("passed", "", True),
        "test_a.A.test_prints": ("passed", "", False),
        "test_a.A.test_parts": ("failed", "AssertionError: 1 != 0", False),
        "test_a.A.test_skipped": ("skipped", "", False),
        "test_a.B": ("failed", "OSError: no server", True),
        "test_gone": ("failed", "ModuleNotFoundError: No module named 'gone9'", True),
    }
    assert cases["test_a.A.test_parts"].frames[-1] == (str(tmp_path / "test_a.py"), 9)
    cut = unittest_output.cases(None, output[: output.index("FAIL\nERROR")])
    assert [case.outcome for case in cut if not case.is_unit] == ["failed", "unfinished"]


@needs_sandbox
@pytest.mark.parametrize("kind", ["uv", "pyenv"])
def test_an_interpreter_that_lies_elsewhere(repo, rebut, home, monkeypatch, kind):
    (make_venv(home / "pyenv/versions/shop") / "marked.py").touch()
    if kind == "uv":
        monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(home / "pyenv/versions/shop"))
    else:
        (home / "pyenv/shims").mkdir()
        (home / "pyenv/shims/python3").touch(0o755)
        monkeypatch.setenv("PATH", str(home / "pyenv/shims"), prepend=":")
    repo.commit({"pyproject.toml": "", "uv.lock": "", ".python-version": "shop\n", "shop.py": ""})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"shop.py": "A = 1\n"})
    assert rebut("try", "-", stdin=b"import marked").code == 0
