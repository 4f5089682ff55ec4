"""Projects that need more than an interpreter to run. Each builder leaves a regression on the branch `work`, and
returns a script that passes on base and fails on head."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import venv
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pytest
from packaging.requirements import Requirement


class Regression(NamedTuple):
    language: str
    script: str
    file: str
    line: int
    quote: str


def needs(present, what):
    return pytest.mark.skipif(not present and not os.environ.get("CI"), reason=f"needs {what}")


@functools.cache
def _bubblewrap_starts():
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return shutil.which("bwrap") and subprocess.run(command, capture_output=True).returncode == 0


POSTGRES = max((str(path.parent) for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
BROWSER = "Chromium, to show pages being clicked, with screenshots"
needs_sandbox = needs(_bubblewrap_starts(), "bubblewrap, to show tests, proofs and claims running in the sandbox")
needs_node = needs(shutil.which("node"), "node")
needs_postgres = needs(POSTGRES, "Debian's postgresql")

# As setuptools writes one: it names the live folder, and no entry of sys.path leads there.
_FINDER = """
import importlib.util, sys

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "till":
            return importlib.util.spec_from_file_location(name, {file!r})

sys.meta_path.append(Finder)
"""


def make_venv(folder):
    """Returns its site-packages."""
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/python*/site-packages"))


@functools.cache
def lean_python():
    """An interpreter for `--python` that has pytest alone. With this suite's plug-ins each run takes twice as long."""
    folder = Path(tempfile.mkdtemp(prefix="pytest-alone-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    packages = make_venv(folder)
    needed = [one.name for one in map(Requirement, metadata.requires("pytest")) if not one.marker]
    for distribution in map(metadata.distribution, ["pytest", *needed]):
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            source = Path(distribution.locate_file(name))
            (shutil.copytree if source.is_dir() else shutil.copy2)(source, packages / name)
    python, program = folder / "bin/python", folder / "bin/pytest"
    program.write_text(f"#!{python}\nimport sys, pytest\nsys.exit(pytest.console_main())\n")
    program.chmod(0o755)
    return str(python)


def _regress(repo, base, file, good, bad, language, script):
    repo.commit(base)
    repo.git("checkout", "-q", "-b", "work")
    text = (repo.root / file).read_text()
    repo.commit({file: text.replace(good, bad)}, "Simplify")
    line, quote = next((n, row) for n, row in enumerate(text.replace(good, bad).splitlines(), 1) if bad in row)
    return Regression(language, script, file, line, quote.strip())


def editable_project(repo):
    """A package in a folder that only its editable install knows, with a dependency and a generated file."""
    packages = make_venv(repo.root / ".venv")
    (packages / "rounding.py").write_text("def cents(amount):\n    return round(amount, 2)\n")
    (packages / "till_finder.py").write_text(_FINDER.format(file=str(repo.root / "python/till/__init__.py")))
    (packages / "till.pth").write_text("import till_finder\n")
    base = {
        ".gitignore": ".venv/\n_version.py\n",
        ".rebut.toml": '[run]\ncarry = ["_version.py"]\n',
        "python/till/_version.py": 'VERSION = "1.0"\n',
        "python/till/__init__.py": """
            from rounding import cents

            from till._version import VERSION


            def mean(prices):
                return cents(sum(prices) / max(len(prices), 1))
        """,
    }
    script = "import till\nassert till.mean([]) == 0\n"
    return _regress(repo, base, "python/till/__init__.py", "max(len(prices), 1)", "len(prices)", "python", script)


def node_workspace(repo):
    """A workspace package that is imported by its name, from what its build writes."""
    base = {
        ".gitignore": "node_modules/\ndist/\n",
        ".rebut.toml": '[run]\nsetup = "node packages/money/build.js"\n',
        "package.json": '{"private": true, "workspaces": ["packages/*"]}\n',
        "packages/money/package.json": '{"name": "@shop/money", "version": "1.0.0", "main": "dist/index.js"}\n',
        "packages/money/build.js": """
            require("fs").cpSync(`${__dirname}/src`, `${__dirname}/dist`, { recursive: true });
        """,
        "packages/money/src/index.js": """
            const add = require("add");

            exports.total = (prices) => prices.reduce(add, 0);
        """,
        "packages/money/dist/index.js": 'exports.total = () => "an old build";\n',
        "node_modules/add/index.js": "module.exports = (a, b) => a + b;\n",
    }
    (repo.root / "node_modules/@shop").mkdir(parents=True)
    (repo.root / "node_modules/@shop/money").symlink_to("../../packages/money")
    script = 'import assert from "node:assert";\nimport { total } from "@shop/money";\nassert.equal(total([]), 0);\n'
    return _regress(repo, base, "packages/money/src/index.js", "reduce(add, 0)", "reduce(add)", "javascript", script)


def postgres_project(repo):
    base = {
        ".rebut.toml": f"""
            [run]
            test = "python3 -m unittest"
            env = {{ PATH = "{POSTGRES}", PGDATA = "/tmp/pg", PGHOST = "localhost", PGDATABASE = "postgres" }}
            services = ["initdb --auth=trust --no-sync", "pg_ctl start -o '-k /tmp'", "psql -f schema.sql"]
        """,
        "schema.sql": "CREATE TABLE orders (cents integer);\n",
        "orders.py": """
            import subprocess


            def ask(sql):
                return subprocess.check_output(["psql", "-Atc", sql], text=True).strip()


            def revenue():
                return int(ask("SELECT coalesce(sum(cents), 0) FROM orders"))
        """,
        "test_orders.py": """
            import unittest

            import orders


            class Revenue(unittest.TestCase):
                def test_sum(self):
                    orders.ask("INSERT INTO orders VALUES (2), (3)")
                    self.assertEqual(orders.revenue(), 5)
        """,
    }
    script = "import orders\nassert orders.revenue() == 0\n"
    return _regress(repo, base, "orders.py", "coalesce(sum(cents), 0)", "sum(cents)", "python", script)
