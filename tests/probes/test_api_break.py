import pytest

CORE = """
class Base:
    def close(self):
        return 1

class Client(Base):
    def send(self, to, body=""):
        return to, body

def load(path, strict=False):
    return path, strict

def helper(x):
    return x
"""
INIT = "from .core import Client, load\n"
LIBRARY = {"pyproject.toml": "[build-system]\n", "src/lib/__init__.py": INIT, "src/lib/core.py": CORE}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("path, strict=False):\n    return path, strict", "path):\n    return path", [("P2", "load")]),
        ('to, body=""', "to, body", [("P2", "Client.send")]),
        ("def send", "def post", [("P2", "Client.send")]),
        ("strict=False", "strict=False, more=1", []),
        ("def helper", "def _helper", [(None, "helper")]),
        ('    def send(self, to, body=""):\n        return to, body', "    __getattr__ = print", []),
    ],
)
def test_what_the_package_offers(probe, old, new, expected):
    signals = probe(LIBRARY, {"src/lib/core.py": CORE.replace(old, new)})
    assert [(signal.severity, signal.subject) for _, signal in signals] == expected


def test_a_name_that_is_no_longer_offered(found):
    assert found(LIBRARY, {"src/lib/__init__.py": "from .core import Client\n"}) == [
        "api-break P2 src/lib/__init__.py:1"
    ]


@pytest.mark.parametrize(("parameters", "count"), [("path, strict=False", 0), ("path, strict", 1)])
def test_a_move_is_judged_by_what_arrives(found, parameters, count):
    after = {
        "src/lib/__init__.py": "from .core import Client\nfrom .files import load\n",
        "src/lib/core.py": CORE.partition("def load")[0],
        "src/lib/files.py": f"def load({parameters}):\n    return path, strict\n",
    }
    assert len(found(LIBRARY, after)) == count


def test_a_stale_caller_is_not_said_twice(found):
    before = LIBRARY | {"src/lib/use.py": "from .core import load\nload('a')\n"}
    assert found(before, {"src/lib/core.py": CORE.replace("=False", "")}) == ["stale-caller P1 src/lib/use.py:2"]


def test_a_program_has_no_public_api(probe):
    assert probe(LIBRARY | {"pyproject.toml": ""}, {"src/lib/core.py": CORE.replace("=False", "")}) == []


def test_the_code_is_never_run(probe, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    before = LIBRARY | {"src/lib/__init__.py": INIT + trap, "ruff.py": trap, "ty.py": trap, "griffe.py": trap}
    assert probe(before, {"src/lib/core.py": CORE.replace("=False", "") + trap}, hints=True)
    assert not (tmp_path / "ran").exists()
