"""Python with pip's venv and a C extension, a uv workspace, Poetry, and a backend beside a frontend."""

import os
import shutil
import subprocess
import sys

from projects import make_venv
from samples import TOOLCHAINS, Edit, Sample

TOOLS, WHEELS = TOOLCHAINS / "python/tools/bin", TOOLCHAINS / "python/wheels"
IS_INSTALLED = (TOOLCHAINS / "python/complete").exists()
# Not the environment of rebut's own tests, which has a pytest.
PYTHON = os.path.realpath(sys.executable)

CODE = """
    def total(prices):
        return sum(prices)


    def mean(prices):
        return total(prices) / max(len(prices), 1)
"""
PYTEST = """
    import pytest

    from shop import mean, total


    def test_total():
        assert total([1, 2]) == 3


    def test_mean():
        assert mean([2]) == 2
        assert mean([0, 4]) == 2
"""
UNITTEST = """
    import unittest

    from shop import mean, total


    class Prices(unittest.TestCase):
        def test_total(self):
            self.assertEqual(total([1, 2]), 3)

        def test_mean(self):
            self.assertEqual(mean([2]), 2)
            self.assertEqual(mean([0, 4]), 2)
"""
EXTENSION = """
    #include <Python.h>

    static PyObject *add(PyObject *self, PyObject *args) {
        long a, b;
        if (!PyArg_ParseTuple(args, "ll", &a, &b)) return NULL;
        return PyLong_FromLong(a + b);
    }

    static PyMethodDef methods[] = {{"add", add, METH_VARARGS, NULL}, {NULL}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", NULL, -1, methods};

    PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
"""
NATIVE = {
    ".gitignore": ".venv/\n*.so\n*.egg-info/\nbuild/\n__pycache__/\n_version.py\n",
    "setup.py": """
        from pathlib import Path

        from setuptools import Extension, setup

        Path("src/shop/_version.py").write_text("VERSION = '1.0'")
        fast = Extension("shop._fast", ["src/shop/_fast.c"], optional=True)
        setup(name="shop", version="1.0", packages=["shop"], package_dir={"": "src"}, ext_modules=[fast])
    """,
    "src/shop/_fast.c": EXTENSION,
    "src/shop/__init__.py": """
    from functools import reduce

    from shop._fast import add
    from shop._version import VERSION

    """.rstrip(" ")
    + CODE.replace("sum(prices)", "reduce(add, prices, 0)"),
    "tests/test_shop.py": UNITTEST,
}


def project(name, *dependencies, more=""):
    return f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = {list(dependencies)}\n{more}'


def run(root, home, *words, **variables):
    env = {"PATH": f"{TOOLS}:{os.environ['PATH']}", "HOME": str(home), "UV_PYTHON": PYTHON, "UV_OFFLINE": "1"}
    done = subprocess.run(words, cwd=root, env=env | variables, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr


def install(root, home, *words):
    """Into a venv without setuptools, as Python has made them since 3.12."""
    make_venv(root / ".venv")
    run(root, home, "uv", "pip", "install", "-p", ".venv", "--compile-bytecode", "--no-index", "-f", WHEELS, *words)
    return {}


def _sync(root, home):
    run(root, home, "uv", "sync", "--all-packages", "--compile-bytecode", "--no-index", "-f", WHEELS)
    return {}


def _poetry(root, home):
    run(
        root, home, "poetry", "install", POETRY_VIRTUALENVS_OPTIONS_NO_PIP="1", POETRY_VIRTUALENVS_USE_POETRY_PYTHON="1"
    )
    return {"PATH": f"{os.environ['PATH']}:{TOOLS}"}


def _sample(name, files, install, command, code, tests):
    skip, test = "@pytest.mark.skip\n", "def test_mean"
    skip = '@unittest.skip("later")\n    ' if files[tests] == UNITTEST else skip
    sound, broken = Edit(code, "sum(prices)", "sum(prices) + 0 * 0"), Edit(code, "sum(prices)", "max(prices)")
    if native := next((path for path in files if path.endswith(".c")), None):
        sound, broken = Edit(native, "a + b", "a + b + 0"), Edit(native, "a + b", "a > b ? a : b")
    return Sample(
        name=name,
        is_installed=IS_INSTALLED and bool(shutil.which("cc")),
        files={".gitignore": ".venv/\n__pycache__/\nnode_modules/\n"} | files,
        install=install,
        command=command,
        tests=2,
        sound=sound,
        broken=broken,
        broken_test="test_total",
        weakened=Edit(tests, test, skip + test),
        defect=Edit(code, "max(len(prices), 1)", "float(len(prices))"),
        language="python",
        script="import shop\n\nassert shop.mean([]) == 0\n",
    )


_BUILT_BY_UV = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
SAMPLES = [
    _sample(
        "python-extension",
        NATIVE,
        lambda root, home: install(root, home, "-e", "."),
        ".venv/bin/python -m unittest discover -s tests",
        "src/shop/__init__.py",
        "tests/test_shop.py",
    ),
    _sample(
        "python-uv",
        {
            "pyproject.toml": """
                dependency-groups.dev = ["pytest"]
                tool.uv.workspace.members = ["packages/*"]
                tool.uv.environments = ["sys_platform != 'win32'"]
            """,
            "packages/shop/pyproject.toml": project("shop", more=_BUILT_BY_UV),
            "packages/shop/src/shop/__init__.py": CODE,
            "packages/shop/tests/test_shop.py": PYTEST,
        },
        _sync,
        ".venv/bin/python -m pytest",
        "packages/shop/src/shop/__init__.py",
        "packages/shop/tests/test_shop.py",
    ),
    _sample(
        "python-poetry",
        {
            "pyproject.toml": project("shop", more='requires-python = ">=3.9"\n'),
            "shop/__init__.py": CODE,
            "tests/__init__.py": "",
            "tests/test_shop.py": UNITTEST,
        },
        _poetry,
        "poetry run python -m unittest",
        "shop/__init__.py",
        "tests/test_shop.py",
    ),
    _sample(
        "python-backend",
        {
            "backend/requirements.txt": "pytest\n",
            "backend/shop.py": CODE,
            "backend/tests/test_shop.py": PYTEST,
            "package.json": '{"private": true, "workspaces": ["frontend"]}\n',
            "frontend/package.json": '{"name": "frontend", "scripts": {"test": "exit 1"}}\n',
            "frontend/cart.js": "exports.items = [];\n",
        },
        lambda root, home: install(root / "backend", home, "-r", "requirements.txt"),
        "cd backend && .venv/bin/python -m pytest",
        "backend/shop.py",
        "backend/tests/test_shop.py",
    ),
]
