import pytest

from rebut.languages.python.requirements import named_in, provides

MANIFEST = """
[project]
dependencies = ["PyYAML>=6", "pillow", "flask[async]"]
optional-dependencies.fast = ["orjson"]
[dependency-groups]
dev = ["hypothesis"]
"""
PROJECT = {"pyproject.toml": MANIFEST, "app/__init__.py": "", "app/old.py": "import yaml\nimport legacy\n"}


@pytest.mark.parametrize(
    ("path", "code", "severity"),
    [
        ("app/a.py", "import requests\n", "P2"),
        ("app/tasks.py", "import requests\n", "P2"),
        ("tasks.py", "import requests\n", None),
        ("app/a.py", "import hypothesis\n", "P3"),
        ("app/__init__.py", "import orjson\n", "P2"),
        ("tests/test_a.py", "import requests\n", "P3"),
        ("tests/test_a.py", "import hypothesis, orjson, pytest\n", None),
        ("app/a.py", "import orjson\n", None),
        ("app/a.py", "import json, yaml, app.old, legacy, werkzeug\nfrom PIL import Image\n", None),
        ("app/a.py", "try:\n    import ujson\nexcept ImportError:\n    import json as ujson\n", None),
        ("run.py", '# /// script\n# dependencies = ["requests"]\n# ///\nimport requests\n', None),
    ],
)
def test_a_new_import(found, path, code, severity):
    assert found(PROJECT, {path: code}) == [f"undeclared-import {severity} {path}:1"] * bool(severity)


def test_a_dependency_that_is_dropped_and_still_imported(found):
    after = {"pyproject.toml": MANIFEST.replace('"PyYAML>=6", "pillow", ', "")}
    assert found(PROJECT, after) == ["undeclared-import P2 app/old.py:1"]


def test_a_project_that_lists_nothing_is_left_alone(found):
    assert found({"pyproject.toml": "[tool.ruff]\n"}, {"a.py": "import requests\n"}) == []


@pytest.mark.parametrize(
    ("listed", "module"),
    [
        ("python-dateutil==2.9  # dates", "dateutil"),
        ("install_requires =\n    scikit_learn\n", "sklearn"),
        ('psycopg2-binary = "^2"', "psycopg2"),
        ("setup(install_requires=['PyJWT'])", "jwt"),
        ("  - opencv-python-headless", "cv2"),
        ("google-cloud-storage; os_name == 'nt'", "google"),
        ("typing-extensions", "typing_extensions"),
    ],
)
def test_names(listed, module):
    assert provides(named_in(listed), module)
    assert not provides(named_in(listed), "requests")
