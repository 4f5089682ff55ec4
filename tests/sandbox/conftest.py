import textwrap

import pytest


@pytest.fixture
def attempt(rebut):
    """`rebut try` with a script on standard input; its JSON, whose result must agree with the exit code."""

    def run(script, *args, language="python"):
        done = rebut(
            "try", "-", "--language", language, "--format", "json", *args, stdin=textwrap.dedent(script).encode()
        )
        trial = done.json
        assert done.code == (3 if trial["result"] == "unknown" else int(trial["head"]["outcome"] == "failed"))
        return trial

    return run


@pytest.fixture
def project(repo):
    """Commits files and a `[run]` table as the base, then changes `answer.py` on a branch."""

    def make(run="", files=None, top=""):
        repo.commit({"answer.py": "ANSWER = 1\n", ".rebut.toml": f"{top}\n[run]\n{run}\n"} | (files or {}))
        repo.git("checkout", "-q", "-b", "work")
        return repo.write({"answer.py": "ANSWER = 2\n"})

    return make
