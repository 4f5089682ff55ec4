"""A proof as a file to keep among a project's tests."""

import ast
import re

from rebut.core.finding import Finding
from rebut.core.proof import Proof
from rebut.core.text import one_line

_COMMENTS = {"python": "#", "shell": "#", "javascript": "//", "typescript": "//"}
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"
# A fresh interpreter, as in the sandbox: a script may exit, or change modules that other tests use.
_COLLECTED = """

def test_{name}():
    import subprocess
    import sys

    subprocess.run([sys.executable, "-c", SCRIPT], check=True)


if __name__ == "__main__":
    exec(SCRIPT, {{"__name__": "__main__"}})"""


def regression_test(finding: Finding, proof: Proof) -> str:
    """It exits 0 once the defect is gone. In Python it is also a test that pytest collects."""
    script = re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], proof.script.replace("\r\n", "\n")).strip("\n")
    heading = f"{_COMMENTS[proof.language]} Regression test: {one_line(finding.title)}\n"
    if proof.language != "python":
        first, _, rest = script.partition("\n")
        return f"{first}\n{heading}{rest}" if first.startswith("#!") else heading + script
    name = "_".join(re.findall("[a-z0-9]+", finding.title.lower())[:10]) or "regression"
    return f"{heading}\nSCRIPT = {_literal(script + chr(10))}\n{_COLLECTED.format(name=name)}"


def _literal(script: str) -> str:
    for quotes in ('"""', "'''"):
        if quotes not in script:
            return f"r{quotes}\n{script}{quotes}"
    return ast.unparse(ast.Constant(script))
