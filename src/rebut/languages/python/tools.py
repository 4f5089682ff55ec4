"""How Python's scripts run, and how a script becomes a test."""

import ast
from functools import partial

from rebut.core.job import Component
from rebut.languages.files import is_test_module
from rebut.languages.language import Script, TestFormat, test_name
from rebut.languages.python.environment import PYTHON
from rebut.languages.python.import_path import import_path, source_folders
from rebut.languages.side import Side

_NOTE = "A Python script imports the project by its package name, with no change to `sys.path`."
# A fresh interpreter, as in the sandbox: a script may exit, or change modules that other tests use.
_RUN = """env = dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path))
{indent}subprocess.run([{program}, "-c", SCRIPT], check=True, env=env)"""
_FUNCTION = "def test_{name}():\n    {run}"
_CASE = "class Regression(unittest.TestCase):\n    def test_{name}(self):\n        {run}"
_ALONE = '\n\n\nif __name__ == "__main__":\n    exec(SCRIPT, {"__name__": "__main__"})'


def as_test(program: str) -> TestFormat:
    """A test that gives the script to `program -c`. `program` is a Python expression."""
    return TestFormat(is_test_module, _file_name, partial(_test, program))


def _file_name(stem: str, neighbour: str) -> str:
    return f"{stem}_test.py" if neighbour.endswith("_test.py") else f"test_{stem}.py"


def _test(program: str, title: str, script: str, neighbour: str) -> str:
    is_case = "unittest" in neighbour and "TestCase" in neighbour and "pytest" not in neighbour
    run = _RUN.format(program=program, indent="    " * (1 + is_case))
    imports = "".join(f"import {name}\n" for name in ("os", "subprocess", "sys", *["unittest"] * is_case))
    test = (_CASE if is_case else _FUNCTION).format(name=test_name(title), run=run)
    return f"# Regression test: {title}\n\n{imports}\nSCRIPT = {_literal(script + chr(10))}\n\n\n{test}\n"


def _literal(script: str) -> str:
    for quotes in ('"""', "'''"):
        if quotes not in script:
            return f"r{quotes}\n{script}{quotes}"
    return ast.unparse(ast.Constant(script))


class _Script(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        file, (_, *arguments) = super().command(text, side, component)
        path = import_path(side, component.folder)
        top = [one for one in (*source_folders(side.tree, ""), "") if one not in (*path.early, *path.late)]
        more = "".join(f":$PWD/{one}" for one in top)
        around = ["/bin/sh", "-c", f'PYTHONPATH="$PYTHONPATH{more}" exec "$@"', "sh"]
        return file, [*around * bool(top), PYTHON, *arguments]

    def standalone(self, title: str, text: str) -> str:
        """It is also a test that pytest collects."""
        return _test("sys.executable", title, text, "").rstrip("\n") + _ALONE


SCRIPT = _Script("python", ".py", "python", as_test=as_test("sys.executable"), note=_NOTE)
