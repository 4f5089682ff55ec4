import pytest

PROJECT = {
    ".gitignore": "*.so\nlocal_settings.py\n",
    "alembic/env.py": "",
    "src/app/__init__.py": "from .util import *\nfrom .util import helper as tool\nfrom . import lazy\n",
    "src/app/util.py": "def helper():\n    return 1\n",
    "src/app/lazy.py": "def __getattr__(name):\n    return name\n",
    "src/app/fast.pyx": "",
    "src/app/bare/deep.py": "x = 1\n",
    "src/loose/part.py": "x = 1\n",
}


@pytest.mark.parametrize(
    "code",
    [
        "import app.nope",
        "from app.nope import a, b",
        "from app.util import nope; nope()",
        "from .util import nope",
        "from . import nope",
        "from app import util; util.nope()",
        "import app.util; app.util.nope",
        "from app.bare import nope",
        "from loose.part import nope",
    ],
)
def test_what_does_not_exist_blocks(found, code):
    assert found(PROJECT, {"src/app/main.py": code}) == ["missing-import P1 src/app/main.py:1"]


@pytest.mark.parametrize(
    "code",
    [
        "from app import helper, tool, util; util.__file__",
        "from app.lazy import anything",
        "from app.bare.deep import x",
        "from app import fast, _version, local_settings",
        "from alembic import op",
        "import requests.nope",
        "try:\n    from app import nope\nexcept ImportError:\n    nope = None",
        "from app import util\nif hasattr(util, 'nope'):\n    util.nope()",
        "from app import util\nutil.later = 1\nprint(util.later)",
        "from app import util\ndef f(util):\n    return util.nope",
        "import os, urllib.request\nfrom itertools import batched\nos.startfile",
    ],
)
def test_sound_code(found, code):
    assert found(PROJECT, {"src/app/main.py": code}) == []


def test_a_package_that_imports_from_itself(found):
    assert found(PROJECT, {"src/app/bare/__init__.py": "from . import deep\nfrom . import nope\n"}) == [
        "missing-import P1 src/app/bare/__init__.py:2"
    ]


@pytest.mark.parametrize(
    "code",
    ["import json; json.parse('1')", "import os; os.path.exist('a')", "from loose import part, nope"],
)
def test_what_is_not_certain_does_not_block(found, code):
    assert found(PROJECT, {"main.py": code}) == ["missing-import P2 main.py:1"]


def test_a_script_named_like_a_dependency_does_not_block(found):
    before = {"requirements.txt": "redis>=5\n", "redis.py": "x = 1\n"}
    assert found(before, {"app/main.py": "from redis import Redis\n"}) == ["missing-import P2 app/main.py:1"]


def test_old_faults_stay_silent(found):
    assert found({**PROJECT, "a.py": "import app.nope\n"}, {"a.py": "x = 1\nimport app.nope\n"}) == []
