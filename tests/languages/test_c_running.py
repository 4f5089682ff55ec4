import shutil

import pytest

from projects import needs, needs_sandbox
from samples import Edit, run_whole
from samples.c import SAMPLES

MAKE, CMAKE = SAMPLES
pytestmark = needs_sandbox


def change(repo, *edits, files=None):
    """In place of any earlier one."""
    repo.git("checkout", "-q", "--", ".")
    repo.write(files or {})
    for edit in edits:
        edit.applied(repo.root)


def review(rebut, repo, *edits):
    change(repo, *edits)
    return rebut.review("--run", "--profile", "probes", "--new")


@pytest.mark.parametrize("sample", [pytest.param(one, marks=one.marks, id=one.name) for one in SAMPLES])
def test_a_whole_review(sample, repo, home, rebut, model, monkeypatch):
    sample.start(repo, home, monkeypatch)
    run_whole(sample, repo, rebut, model)
    assert repo.git("status", "--short", "--ignored").count("\n") == 1
    assert not (home / ".cache/ccache").exists()


@needs(MAKE.is_installed and shutil.which("clang-format"), "make, a compiler and clang-format")
def test_make_vouches_only_for_code_that_ran(repo, home, rebut, monkeypatch):
    repo.write({"include/.clang-format": "BasedOnStyle: LLVM\n"})
    MAKE.start(repo, home, monkeypatch)
    report = review(rebut, repo, MAKE.sound, Edit("include/till.h", "PRICES 2", "PRICES   2"))
    assert report["level"] == "tested" and "clang-format" in report["findings"][0]["title"]
    unused = Edit("include/till.h", "int total(", "static inline int twice(int n) { return n + n; }\nint total(")
    assert review(rebut, repo, MAKE.sound, unused)["level"] == "read"

    report = review(rebut, repo, Edit("src/main.c", "total(0, 0)", "totl"))
    [found] = [finding for finding in report["findings"] if finding["severity"] == "P1"]
    assert (found["file"], found["line"]) == ("src/main.c", 4) and "totl" in found["description"]


@CMAKE.marks
def test_cmake_is_not_misled_by_its_cache(repo, home, rebut, monkeypatch):
    tests = CMAKE.files["tests/CMakeLists.txt"].replace("test_till test_till", "test_till EXCLUDE_FROM_ALL test_till")
    code = CMAKE.files["src/till.cpp"] + "#ifdef TAX\n    #error PRICES\n    #endif\n    int limit() { return PRICES; }"
    files = CMAKE.files | {"tests/CMakeLists.txt": tests, "src/till.cpp": code}
    CMAKE._replace(files=files).start(repo, home, monkeypatch)
    assert review(rebut, repo, CMAKE.sound)["level"] == "tested"

    def head(*edits, files=None):
        change(repo, *edits, files=files)
        script = b"int limit();\nint main() { return limit() - 2; }"
        return rebut("try", "--language", "cpp", "--format", "json", "-", stdin=script).json["head"]

    assert head(Edit("include/till.h", "PRICES 2", "PRICES 9"))["exit_code"] == 7
    assert "#error PRICES" in head(Edit("CMakeLists.txt", 'tax" OFF', 'tax" ON'))["output"]
    assert "till.h: No such file" in head(files={"include/till.h": None})["output"]


@MAKE.marks
def test_a_library_is_missing_until_it_is_installed(repo, home, rebut, monkeypatch):
    MAKE.start(repo, home, monkeypatch)
    needing = Edit("src/till.c", '#include "till.h"', '#include <coins.h>\n#include "till.h"')
    report = review(rebut, repo, needing)
    assert report["verdict"] == "inconclusive" and not report["findings"] and "coins.h" in str(report)

    for name, text in {"include/coins.h": "", "share/keyrings/login": "canary"}.items():
        (home / ".local" / name).parent.mkdir(parents=True)
        (home / ".local" / name).write_text(text)
    monkeypatch.setenv("CPATH", str(home / ".local/include"))
    assert review(rebut, repo, needing)["level"] == "tested"
    script = '#include <stdio.h>\n#include "src/till.c"\n'
    script += f'int main() {{ return !!fopen("{home}/.local/share/keyrings/login", "r"); }}'
    assert rebut("try", "--language", "c", "-", stdin=script.encode()).code == 0
