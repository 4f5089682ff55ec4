import pytest

P1 = "missing-name P1 a.py:{}".format


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f():\n    return json.dumps(1)\n", [P1(2)]),
        ("from b import *\nx = there\ny = absent\n", [P1(3)]),
        ("def f():\n    try:\n        return nope()\n    except Exception as e:\n        return e\n", [P1(3)]),
        ("def f(x: Nope):\n    return x\n", [P1(1)]),
        ("class A:\n    x: Nope\n", [P1(2)]),
        ("x: list[Nope] = []\n", [P1(1)]),
        ("class A:\n    x: 'Nope'\n", ["missing-name P3 a.py:2"]),
        ("class A:\n    def f(self):\n        self.x: Nope = 1\n", ["missing-name P3 a.py:3"]),
        ("conversion_rate = 1\nif conversion_rate:\n    nope()\n", [P1(3)]),
        ("def f(args):\n    if args.version:\n        return nope\n", [P1(3)]),
        ("def f(version):\n    if version > 1:\n        return nope\n", [P1(3)]),
        ("def f(x: 'Nope'):\n    return x\n", ["missing-name P3 a.py:1"]),
        ("from __future__ import annotations\ndef f(x: Nope):\n    return x\n", ["missing-name P3 a.py:2"]),
        ("def f(:\n    return 1\n", [P1(1)]),
        ("x = 1\n<<<<<<< HEAD\ny = 2\n", [P1(2)]),
        ("def f[T](x: T) -> T:\n    return nope\n", [P1(2)]),
        ("type Pair[T] = tuple[T, Nope]\n", ["missing-name P3 a.py:1"]),
        ('x = f"{nope["a"]}"\n', [P1(1)]),
        ("class A:\n    def f(self):\n        return self.nope()\n", ["missing-name P2 a.py:3"]),
    ],
)
def test_reported(found, code, expected):
    assert found({"a.py": "x = 1\n", "b.py": "there = 1\n"}, {"a.py": code}) == expected


@pytest.mark.parametrize(
    "code",
    [
        "from tkinter import *\nTk()\n",
        "try:\n    text = unicode\nexcept NameError:\n    text = str\n",
        "import sys\nif sys.version_info < (3,):\n    text = unicode\n",
        "import sys\nversion = sys.version_info[0]\nif version == 2:\n    text = unicode\n",
        "def f():\n    import sys\n    if sys.version.startswith('2'):\n        return unicode\n",
        "def f(env):\n    if env.python_version < (3,):\n        return unicode\n",
        "import lib\nif lib.get_version() < 2:\n    text = unicode\n",
        "globals()['made'] = 1\nprint(made)\n",
        "print(given)  # noqa: F821\n",
        "print(PythonFinalizationError, WindowsError, _('hello'))\n",
        "import builtins\nbuiltins.shared = 1\nprint(shared)\n",
        "def a():\n    global x\n    x = 1\ndef b():\n    return x\n",
        "for n in range(2):\n    if n:\n        print(last)\n    last = n\n",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from c import C\ndef f(x: 'C'):\n    return x\n",
        "type Pair[T] = tuple[T, T]\nx = f'{'a'}'\n",
        "name = {% if x %}1{% endif %}\n",
        "# coding: latin-1\ncaf\xe9 = 1\n".encode("latin-1"),
        b"\xef\xbb\xbfx = 1\r\nprint(x)\r\n",
    ],
)
def test_sound_code(found, code):
    assert found({"b.py": ""}, {"a.py": code}) == []


def test_python_3_14_evaluates_no_annotation(found):
    before = {"pyproject.toml": '[project]\nrequires-python = ">=3.14"\n'}
    assert found(before, {"a.py": "class A:\n    x: Nope\n"}) == ["missing-name P3 a.py:2"]


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        ("from .core import *", []),
        ("from pkg.core import SIZE", []),
        ("import pkg.core as _core", []),
        ("from typing import TYPE_CHECKING\nfrom .core import SIZE\nif TYPE_CHECKING:\n    from . import core", []),
        ("from .other import SIZE", ["missing-name P2 pkg/__init__.py:2"]),
    ],
)
def test_importing_a_submodule_binds_its_name_in_the_package(found, imports, expected):
    before = {"pkg/__init__.py": "", "pkg/core.py": "SIZE = 1\n", "pkg/other.py": "from .core import SIZE\n"}
    assert found(before, {"pkg/__init__.py": f"{imports}\nsize = core.SIZE\n"}) == expected


@pytest.mark.parametrize("path", ["tests/fixtures/a.py", "tests/broken.py", "{{name}}/a.py", "templates/a.py"])
def test_broken_on_purpose(found, path):
    assert found({"b.py": ""}, {path: "def f(:\n"}) == []


def test_old_faults_stay_silent_through_a_rename(found):
    code = "".join(f"x{n} = {n}\n" for n in range(20)) + "print(nope)\n"
    before = {"a.py": code, "old.py": "print 'a'\n"}
    assert found(before, {"a.py": None, "b.py": f"y = 1\n{code}", "old.py": "print 'b'\n"}) == []


def test_the_subject_survives_moving_lines(probe):
    ((_, first),) = probe({"a.py": ""}, {"a.py": "nope\n"})
    ((_, second),) = probe({"a.py": ""}, {"a.py": "x = 1\nnope\n"})
    assert (first.subject, first.line + 1) == (second.subject, second.line)


def test_a_ruff_of_the_project_is_never_run(found, repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    assert found({"ruff.py": "open('ran', 'w')\n"}, {"a.py": "def f(:\n"}) == [P1(1)]
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = 1\nreturn x\n", [P1(2)]),
        ("def f(a, a):\n    return a\n", [P1(1)]),
        (b"if 1:\n\tx = 1\n        y = 2\n", [P1(3)]),
        ("import asyncio\nawait asyncio.sleep(1)\n", []),
        ('type Pair = tuple[int, int]\nx = f"{"a"}"\ny = t"{x}"\n', []),
    ],
)
def test_only_what_no_python_accepts_is_broken(found, code, expected):
    assert found({"a.py": "x = 1\n"}, {"a.py": code}) == expected


OPTIONAL = "try:\n    import yaml\nexcept ImportError:\n    pass\n"
FOR_TYPES = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from decimal import Decimal\n"


@pytest.mark.parametrize(
    ("old", "more", "expected"),
    [
        (OPTIONAL, "def f(x):\n    return yaml.load(x)\n", [("P3", 6)]),
        (OPTIONAL, "def f(x):\n    if x:\n        return yaml.load(x)\n", [(None, 7)]),
        (OPTIONAL.replace("pass", "ok = 0\nelse:\n    ok = 1"), "x = ok and yaml\n", []),
        (OPTIONAL, "def f(x):\n    if not x:\n        raise OSError\n    return yaml.load(x)\n", []),
        (OPTIONAL.replace("pass", "yaml = None"), "x = yaml\n", []),
        (OPTIONAL.replace("pass", "raise SystemExit"), "x = yaml\n", []),
        (OPTIONAL + "x = yaml\n", "y = yaml\n", []),
        (FOR_TYPES, "def f(x):\n    return Decimal(x)\n", [("P1", 5)]),
        (FOR_TYPES, "def f(x):\n    if isinstance(x, Decimal):\n        return x\n", [("P1", 5)]),
        (FOR_TYPES, "def f(x):\n    return x and [Decimal(y) for y in x]\n", [("P1", 5)]),
        (FOR_TYPES, "if not TYPE_CHECKING:\n    Number = float\nelse:\n    Number = Decimal\n", []),
        (FOR_TYPES, "def f(x):\n    if TYPE_CHECKING and x:\n        assert isinstance(x, Decimal)\n", []),
        (FOR_TYPES, "if __name__:\n    type Number = Decimal\n", []),
        (FOR_TYPES, "def f(x: 'Decimal'):\n    y: Decimal = x\n    return y\n", []),
        (FOR_TYPES, "def f(x):\n    from decimal import Decimal\n    return Decimal(x)\n", []),
        ("", "def f(x):\n    if x:\n        y = 1\n    return y\n", [(None, 4)]),
        ("", "def f(x):\n    if x:\n        y = 1\n    else:\n        return 0\n    return y\n", []),
    ],
)
def test_a_name_that_only_some_paths_define(probe, old, more, expected):
    assert [(signal.severity, signal.line) for _, signal in probe({"a.py": old}, {"a.py": old + more})] == expected


@pytest.mark.parametrize("start", ["", FOR_TYPES])
def test_a_name_that_another_module_sets(found, start):
    before = {"a.py": start, "b.py": "import a\na.Decimal = float\n"}
    assert found(before, {"a.py": start + "def f(x):\n    return x and Decimal(x)\n"}) == []


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [("get_config", "", [P1(2)]), ("_", "", [P1(2)]), ("_", "import gettext\ngettext.install('a')\n", [])],
)
def test_a_name_that_is_often_given_loses_its_import(found, name, other, expected):
    code = f"def f():\n    return {name}()\n"
    assert found({"a.py": f"from lib import {name}\n{code}", "b.py": other}, {"a.py": code}) == expected
