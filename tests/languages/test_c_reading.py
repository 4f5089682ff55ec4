"""Build files and the output of tools, read without a toolchain."""

import json
import shutil

import pytest

from projects import needs
from rebut.git.repo import Repo
from rebut.languages.c import LANGUAGE
from rebut.languages.c.makefile import test_command as command_of
from rebut.languages.c.outputs import ctest_cases, printed_cases
from rebut.languages.c.project import project_of
from rebut.languages.context import ProbeContext
from rebut.languages.layout import layout_of
from rebut.languages.machine import Machine
from rebut.languages.side import Side

COMPILES = b"a: a.c\n\t$(CC) -o a a.c\ntest: a\n\t./a\n"
TESTED = "project(a)\nenable_testing()\n"


@pytest.fixture
def side(repo, home):
    """The head, after committing both sides."""
    frozen = Repo(repo.root, home / "rebut")

    def make(before, after=None):
        base, head = (frozen.tree(repo.tree(repo.commit(files))) for files in (before, after))
        return Side(head, layout_of(head), Machine(frozen), base, (base, head), None)

    yield make
    frozen.close()


def test_components(side):
    builds = {
        "Makefile": b"test:\n\t$(MAKE) -C tool test\n\tpytest\nclean:\n\trm -f *.o\n",
        "lib/CMakeLists.txt": "project(lib)\nadd_subdirectory(core)\n# add_subdirectory(own)\n",
        "lib/core/CMakeLists.txt": "project(core)\n",
        "lib/own/CMakeLists.txt": "project(own)\n",
        "app/CMakeLists.txt": "\ufeffproject(app)\r\nadd_subdirectory(${CMAKE_SOURCE_DIR}/../lib lib)\r\n",
        "tool/Makefile": b"test:\n\t$(MAKE) -C src test\n",
        "tool/src/Makefile": COMPILES,
    }
    layout = side(
        builds | {path.rpartition("/")[0] + "/a.c": "" for path in builds if "/" in path} | {"go.mod": ""}
    ).layout
    assert [one.folder for one in layout.of("C")] == ["app", "lib", "lib/own", "tool"]
    assert [[one.folder for one in layout.dependents([used])] for used in layout.of("C")] == [[], ["app"], [], []]


@pytest.mark.parametrize(
    ("rules", "command"),
    [
        ("check: all\n\tcppcheck .\n.PHONY: test\ntest := 1\n", None),
        ("test: CFLAGS += -g\ncheck lint: t\n\t./t\n", "make -k check"),
        ("test: $(SRC:.c=.o) ${T:%=run-%}\n\t./t\n", "make -k test"),
        ("test: export $(A)_B:=$(C:.c=.o)\ncheck: t ## Try V=1\n\t./t\n", "make -k check"),
        ("test:\n\t./run.sh\n", "make -k && make -k test"),
        ("test: test.c\n\t$(CC) $< -o $@\n", "make -k test && ./test"),
        ("test: test.o a.o\ncheck: test\n\t./test\n", "make -k check"),
        ("test: test.c\n\t$(CC) -o $@ $< && ./$@\n", "make -k test"),
    ],
)
def test_the_target_that_runs_tests(rules, command):
    assert command_of(rules, "", False) == command


@needs(shutil.which("cmake"), "cmake")
def test_options_come_from_the_users_build_or_a_preset(side, repo):
    rules = """
        project(zip)
        enable_testing()
        option(ZIP_TESTS "" OFF)
        option(ZIP_NETWORK_TESTS "" OFF)
        option(ZIP_FAST "" OFF)
        option(ZIP_SAFE "" OFF)
        FetchContent_Declare(same GIT_TAG v1)
        FetchContent_Declare(bumped GIT_TAG v2)
    """
    presets = {
        "configurePresets": [{"name": "a", "inherits": "b"}, {"name": "b", "cacheVariables": {"UNITS": True}}],
        "testPresets": [{"configurePreset": "a"}],
    }
    files = {"CMakeLists.txt": rules, "CMakePresets.json": json.dumps(presets), "Makefile": COMPILES, "a.c": ""}
    head = side(files, {"CMakeLists.txt": rules.replace('SAFE "" OFF', 'SAFE "" ON').replace("v2", "v3")})

    def options():
        return project_of(head, "").shell(head.tree, ("", ""), "").partition("set -- ")[2].partition(";")[0].split()

    assert options() == ["-DUNITS=True", "-DZIP_TESTS=ON"]
    repo.write({"a.o": ""})
    assert project_of(head, "").command == "make -k test"

    cache = (
        f"CMAKE_HOME_DIRECTORY:INTERNAL={repo.root}\nZIP_FAST:BOOL=ON\nZIP_SAFE:BOOL=OFF\nKEY:UNINITIALIZED=canary\n"
    )
    repo.write({"b/CMakeCache.txt": cache, "b/_deps/same-src/.git/config": "canary", "b/_deps/bumped-src/a.c": ""})
    source = repo.root / "b/_deps/same-src"
    assert options() == [f"-DFETCHCONTENT_SOURCE_DIR_SAME={source}", "-DZIP_FAST=ON", "-DZIP_TESTS=ON"]
    tools = LANGUAGE.tools(head, "")
    assert [mount.source for mount in tools.mounts if mount.source.is_relative_to(repo.root)] == [source]
    assert source / ".git/config" in tools.hidden


def test_what_counts_as_a_missing_package(side):
    head = side({"own.h": "", "CMakeLists.txt": TESTED}, {"own.h": None, "a.c": "#include <own.h>\n#include <png.h>\n"})
    diff = head.machine.repo.diff(*(tree.id for tree in head.compared))
    context = ProbeContext(diff, diff.files, lambda path: False)
    errors = {
        "a.c:2:10: fatal error: png.h: No such file or directory": "png.h",
        "a.c:1:10: fatal error: own.h: No such file or directory": None,
        "a.c:1:10: fatal error: 'typo.h' file not found": None,
        "/usr/bin/ld: cannot find -lpng: No such file or directory": "libpng",
        "CMake Error at Find.cmake:2 (message):\n  Could NOT find PNG (missing: PNG_LIBRARY)": "PNG",
        "--   Package 'png', required by 'virtual:world', not found\nCMake Error at FindPkgConfig.cmake:6": "png",
        "-- Could NOT find Doxygen\nCMake Error at CMakeLists.txt:3 (oops):\n  Unknown CMake command": None,
    }
    assert {error: LANGUAGE.packages.missing(context, error, "") for error in errors} == errors


GOOGLE = """[ RUN      ] A.Adds
[       OK ] A.Adds (0 ms)
[ RUN      ] A.Takes
a_test.cc:7: Failure
[  FAILED  ] A.Takes (0 ms)
[ RUN      ] A.Crashes
"""


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (GOOGLE, ["A.Adds passed", "A.Takes failed a_test.cc:7", "A.Crashes failed"]),
        ("t/a.c:3:test_a:PASS\nt/a.c:9:test_b:FAIL: Expected 1\n", ["a.c:test_a passed", "a.c:test_b failed t/a.c:9"]),
        ("ok 1 - a\nnot ok 2 - b\n# at a.c:4\nnot ok 3 # TODO\n", ["a passed", "b failed a.c:4", "3 skipped"]),
        (
            f"PASS: a\nFAIL: b\nXFAIL: c\n{'=' * 76}\n# TOTAL: 3\n\n"
            "FAIL: b\n=======\n\nb: b.c:5: main: Assertion `0' failed.\n",
            ["a passed", "b failed b.c:5", "c skipped"],
        ),
        ("ERROR: cannot open the file\nFAIL: as expected\n", []),
        (
            "1/2 Test #1: a b ....   Passed    0.01 sec\n2/2 Test #2: c ......***Not Run   0.00 sec\n",
            ["a b passed", "c failed"],
        ),
    ],
)
def test_printed_results(output, expected):
    cases = printed_cases(output)
    assert [" ".join([*case[:2], *(f"{path}:{line}" for path, line in case.frames[-1:])]) for case in cases] == expected


def test_the_report_of_ctest():
    report = f"""<testsuite>
        <testcase name="unit" status="fail"><failure message=""/><system-out>{GOOGLE}</system-out></testcase>
        <testcase name="A.Adds" status="run"><system-out>{GOOGLE[:47]}</system-out></testcase>
        <testcase name="unbuilt" status="notrun"><skipped message="Unable to find executable"/></testcase>
        <testcase name="later" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
    </testsuite>"""
    assert {case.name: case.outcome for case in ctest_cases(report)} == {
        "unit > A.Adds": "passed",
        "unit > A.Takes": "failed",
        "unit > A.Crashes": "failed",
        "A.Adds": "passed",
        "unbuilt": "failed",
        "later": "skipped",
    }
