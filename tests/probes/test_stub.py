import pytest


@pytest.mark.parametrize(
    ("body", "priority"),
    [
        ("raise NotImplementedError", "P2"),
        ("# TODO: ask the bank\n    return True", "P2"),
        ("return []  # placeholder", "P2"),
        ("pass", "P3"),
        ('"""Charge the card."""\n    ...', "P3"),
    ],
)
def test_a_new_stub(found, body, priority):
    assert found({"a.py": ""}, {"a.py": f"def charge(card):\n    {body}\n"}) == [f"stub {priority} a.py:1"]


@pytest.mark.parametrize(("body", "priority"), [("pass", "P2"), ("return True", "P3")])
def test_a_real_body_is_replaced(found, body, priority):
    before = {"a.py": "def charge(card):\n    return card.pay()\n"}
    assert found(before, {"a.py": f"def charge(card):\n    {body}\n"}) == [f"stub {priority} a.py:1"]


@pytest.mark.parametrize(
    "code",
    [
        "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def f(self): ...\n",
        "from typing import Protocol\nclass A(Protocol):\n    def f(self): ...\n",
        "from typing import overload\n@overload\ndef f(x: int): ...\ndef f(x):\n    return x\n",
        "class A:\n    def f(self):\n        raise NotImplementedError\nclass B(A):\n    def f(self): return 1\n",
        "class A:\n    def f(self):\n        'Subclasses may override this.'\n    def on_start(self):\n        pass\n",
        "import click\n@click.group()\ndef cli():\n    pass\n",
        "def limit():\n    return 10\n",
    ],
)
def test_empty_on_purpose(found, code):
    assert found({"a.py": ""}, {"a.py": code}) == []


def test_an_old_stub_that_moves(found):
    stub = "def f():\n    raise NotImplementedError\n"
    assert found({"a.py": f"x = 1\n{stub}", "b.py": "y = 1\n"}, {"a.py": "x = 1\n", "b.py": f"y = 1\n{stub}"}) == []


def test_an_empty_callback(found):
    assert found({}, {"a.py": "import atexit\ndef root():\n    pass\natexit.register(root)\n"}) == []
