import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.languages.python.places import Place
from rebut.languages.python.signatures import misfit, signature
from rebut.languages.python.source import Source
from rebut.languages.python.values import Function

LIB = """
from dataclasses import dataclass

LIMIT = 1

def send(to, retries=1):
    return to

@dataclass
class Row:
    name: str

class Client:
    PORT = 80

    def __init__(self, url):
        self.url = url

    def get(self, key):
        return key
"""
HOLDER = "class A:\n    def __init__(self):\n        self.c = lib.Client(1)\n    def f(self):\n        self.c.get(1)"


@pytest.mark.parametrize(
    ("old", "new", "caller"),
    [
        ("send(to,", "send(to, body,", "lib.send(1)"),
        ("retries=1", "tries=1", "from lib import send as post\npost(1, retries=2)"),
        ("def send", "def post", "from lib import send"),
        ("LIMIT", "MOST", "lib.LIMIT"),
        ("PORT", "DOOR", "lib.Client.PORT"),
        ("name: str", "name: str\n    age: int", "lib.Row('a')"),
        ("self, url", "self, url, key", "lib.Client(1)"),
        ("self, url", "self, url, key", "class Sub(lib.Client):\n    x = 1\nSub(1)"),
        ("self, url", "self, url, key", "class Sub(lib.Client):\n    def __init__(self):\n        super().__init__(1)"),
        ("self, key", "self, key, default", "c = lib.Client(1)\nc.get(1)"),
        ("self, key", "self, key, default", "def f(c: lib.Client):\n    return c.get(1)"),
        ("self, key", "self, key, default", HOLDER),
        ("def get", "def fetch", "lib.Client(1).get(1)"),
    ],
)
def test_an_untouched_caller_is_left_behind(found, old, new, caller):
    code = f"import lib\n{caller}\n"
    last = code.count("\n")
    assert found({"lib.py": LIB, "main.py": code}, {"lib.py": LIB.replace(old, new)}) == [
        f"stale-caller P1 main.py:{last}"
    ]


@pytest.mark.parametrize(
    ("old", "new", "caller"),
    [
        ("retries=1", "retries=1, wait=0", "lib.send(1)"),
        ("send(to,", "send(to, body,", "lib.send(*[1, 2])"),
        ("def send(to,", "@LIMIT\ndef send(to, body,", "lib.send(1)"),
        ("send(to,", "send(to, body,", "def f(lib):\n    return lib.send(1)"),
        ("send(to,", "send(to, body,", "import pytest\nwith pytest.raises(TypeError):\n    lib.send(1)"),
        ("send(to,", "send(to, body,", "lib.send()"),
        ("self, key", "self, key, default", "def f(c):\n    return c.get(1)"),
        ("self, key", "self, key, default", "c = lib.Client(1)\nc = {}\nc.get(1)"),
        ("name: str", "name: str\n    age: int = 0", "lib.Row('a')"),
        ("LIMIT = 1", "from limits import LIMIT", "lib.LIMIT"),
    ],
)
def test_callers_that_still_fit_or_cannot_be_judged(found, old, new, caller):
    assert found({"lib.py": LIB, "main.py": f"import lib\n{caller}\n"}, {"lib.py": LIB.replace(old, new)}) == []


@pytest.mark.parametrize(
    ("imported", "base", "may_inherit"),
    [
        ("import asyncio", "asyncio.Protocol", True),
        ("from twisted.internet.protocol import Protocol", "Protocol", True),
        ("from typing import Protocol", "Protocol", False),
        ("import asyncio, typing as t", "t.Protocol[t.AnyStr]", False),
    ],
)
def test_only_typings_protocol_has_no_methods(found, imported, base, may_inherit):
    code = f"{imported}\nclass Echo({base}):\n    def close(self):\n        self.eof_received()\n"
    before = {"echo.py": code + "    def eof_received(self):\n        return None\n"}
    assert found(before, {"echo.py": code}) == ([] if may_inherit else ["stale-caller P1 echo.py:4"])


def test_a_renamed_module(found):
    before = {"app/__init__.py": "", "app/lib.py": LIB, "main.py": "from app.lib import send, Row\nsend(1)\n"}
    assert found(before, {"app/lib.py": None, "app/net.py": LIB}) == ["stale-caller P1 main.py:1"]


def test_a_deleted_top_level_module(found):
    assert found({"lib.py": LIB, "main.py": "import lib\n"}, {"lib.py": None}) == ["stale-caller P1 main.py:1"]


def test_a_vendored_module_that_became_a_dependency(found):
    assert found({"six.py": LIB, "main.py": "import six\n"}, {"six.py": None, "requirements.txt": "six\n"}) == []


def test_a_broken_reexport_is_one_signal(found):
    before = {"app/__init__.py": "from .lib import send\n", "app/lib.py": LIB, "main.py": "from app import send\n"}
    assert found(before, {"app/lib.py": LIB.replace("send", "post")}) == ["stale-caller P1 app/__init__.py:1"]


@given(
    st.sampled_from(["", "a", "a, b=1", "a, /, b", "a, *, b", "a=1, *rest, b=1", "a, /, **more", "*, a, b=1, **more"]),
    st.integers(0, 3),
    st.sets(st.sampled_from("abc")),
)
def test_a_misfit_is_exactly_what_python_rejects(parameters, count, names):
    call = f"f({', '.join(['1'] * count + [f'{name}=1' for name in sorted(names)])})"
    source = Source("a.py", f"def f({parameters}): pass\n{call}")
    try:
        exec(source.text, {})
        rejected = False
    except TypeError:
        rejected = True
    expected = signature(None, Function(source.definitions["f"], Place(source)))
    assert bool(misfit(ast.parse(call, mode="eval").body, expected)) == rejected


def test_a_shared_instance_in_a_file_that_never_names_the_class(found):
    before = {"lib.py": LIB, "db.py": "import lib\ndb = lib.Client(1)\n", "main.py": "from db import db\ndb.get(1)\n"}
    assert found(before, {"lib.py": LIB.replace("self, key", "self, key, default")}) == ["stale-caller P1 main.py:2"]


@pytest.mark.parametrize(
    "caller",
    ["from lib import (\n    Row,\n    dataclass,\n)", "import lib\nlib.dataclass", "from lib import *\nsend(1)"],
)
def test_a_name_is_followed_however_it_comes_from_the_project(found, caller):
    other = "from dataclasses import dataclass\n\ndef send():\n    return dataclass\n\nsend()\n"
    after = LIB.replace("import dataclass", "import field").replace("@dataclass\n", "").replace("(to,", "(to, body,")
    signals = found({"lib.py": LIB, "main.py": f"{caller}\n", "other.py": other}, {"lib.py": after})
    assert [signal.partition(":")[0] for signal in signals] == ["stale-caller P1 main.py"]


@pytest.mark.parametrize(
    ("call", "seen"), [("exec(code, space)", True), ("exec(code)", False), ("exec(code, globals())", False)]
)
def test_exec_hides_a_removed_name_only_if_it_could_bind_it(found, call, seen):
    lib = f"{LIB}\ndef run(code, space):\n    {call}\n"
    signals = found(
        {"lib.py": lib, "main.py": "from lib import send\n"}, {"lib.py": lib.replace("def send", "def post")}
    )
    assert ("stale-caller P1 main.py:1" in signals) == seen
