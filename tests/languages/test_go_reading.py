"""Go's output and manifests, as text."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.git.repo import Repo
from rebut.languages import go
from rebut.languages.go.modules import Pin, needs, resolved
from rebut.languages.go.results import read_events, read_output
from rebut.languages.go.toolchain import version_of

TESTS = "package a\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\n"
FILES = {"go.mod": "module m.io/s\n", "a/a.go": "package a\n", "a/a_test.go": TESTS, "b/b.go": "package b\n"}
STACK = "panic: big [recovered]\n\ngoroutine 7 [running]:\nm.io/s/a.A()\n\ta/a.go:5 +0x1d\n\ta/a_test.go:9 +0x53\n"
UNBUILT = "# m.io/s/b\nb/b.go:2:7: undefined: x\nFAIL\tm.io/s/b [build failed]\n"


@pytest.fixture
def tree_of(repo):
    def tree_of(files):
        repo.commit(files)
        return Repo(repo.root, repo.root.with_name("state")).tree(repo.tree())

    return tree_of


def counted(cases):
    return {case.name: case.outcome for case in cases if not case.is_unit or case.outcome == "failed"}


def as_json(*events):
    keys = ("Action", "Test", "Output")
    rows = ({"Package": "m.io/s/a"} | dict(zip(keys, event, strict=False)) for event in events)
    return "".join(json.dumps({k: v for k, v in row.items() if v}, separators=(",", ":")) + "\n" for row in rows)


def shortened(text, folder):
    variables = {"EVENTS": str(folder / "events"), "AGAIN": str(folder / "again"), "PATH": "/usr/bin:/bin"}
    script = Path(go.__file__).with_name("events.awk")
    subprocess.run(["awk", "-f", script], input=text, text=True, env=variables, capture_output=True, check=True)
    return (folder / "events").read_text()


def test_plain_output_names_failures_and_counts_no_test_as_passed(tree_of):
    output = "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n        a_test.go:4: got 3\nFAIL\n"
    cases = read_output(tree_of(FILES), f"{output}FAIL\tm.io/s/a\t0.1s\n{UNBUILT}FAIL\n")
    assert counted(cases) == {"./a > TestA": "failed", "./b": "failed"}
    assert [(case.message, case.frames) for case in cases if case.outcome == "failed"] == [
        ("a_test.go:4: got 3", [("a/a_test.go", 4)]),
        ("b/b.go:2:7: undefined: x", [("b/b.go", 2)]),
    ]
    assert "./a > TestB" in {case.name for case in cases if case.outcome == "passed"}


def test_a_panic_fails_the_package_whose_later_tests_never_ran(tree_of, tmp_path):
    tree = tree_of(FILES)
    verbose = "=== RUN   TestS\n--- SKIP: TestS (0.00s)\n=== RUN   TestA\n--- FAIL: TestA (0.00s)\n"
    stack = (("output", "TestA", row) for row in STACK.splitlines(keepends=True))
    events = as_json(("run", "TestS"), ("skip", "TestS"), ("run", "TestA"), *stack, ("fail", "TestA"), ("fail",))
    for cases in (
        read_output(tree, f"{verbose}{STACK}exit status 2\nFAIL\tm.io/s/a\t0.1s\n{UNBUILT}"),
        read_output(tree, events + UNBUILT),
        read_events(tree, "", shortened(events + UNBUILT, tmp_path)),
    ):
        assert counted(cases) == {"./a > TestS": "skipped", "./a > TestA": "failed", "./a": "failed", "./b": "failed"}
        assert cases[1][2:5] == ("panic: big", [("a/a_test.go", 9), ("a/a.go", 5)], False)


def test_a_stopped_run_names_the_test_under_way_and_keeps_little(tree_of, tmp_path):
    chatter = [("output", "TestA", "x" * 99 + "\n")] * 300
    events = [("run", "TestP"), ("pause", "TestP"), ("run", "TestA"), *chatter, ("pass", "TestA"), ("run", "TestB")]
    rows = shortened(as_json(*events), tmp_path)
    assert counted(read_events(tree_of(FILES), "", rows)) == {"./a > TestA": "passed", "./a > TestB": "unfinished"}
    assert len(rows) < 100


def test_replacements_and_workspaces_join_modules(tree_of):
    app = '\ufeffmodule "m.io/app"\r\nrequire (\r\n\tm.io/lib v1.0.0\r\n\tm.io/Old v1.0.0 // indirect\r\n)\r\n'
    app += (
        "replace m.io/lib => ../lib // ours\r\nreplace (\r\n\tm.io/Old v1.0.0=>m.io/New v2.0.0\r\n)\r\nreplace =>\r\n"
    )
    tree = tree_of({"app/go.mod": app.encode(), "lib/go.mod": "module m.io/lib\n", "bad/go.mod": "require (\n) ("})
    assert resolved(tree, "app") == {"lib": True, Pin("m.io/New", "v2.0.0"): False}
    assert needs(tree, ["app", "bad", "lib"]) == {"app": [("lib", "Go")], "bad": [], "lib": []}


def test_versions_are_in_gos_order():
    names = ["1.9", "1.20rc1", "1.20", "go1.20.1", "1.21", "1.21beta1", "1.21rc2", "go1.21.0-custom", "1.21.10"]
    assert [version_of(name) for name in names] == sorted(set(map(version_of, names)))


def test_any_output_can_be_read(tree_of):
    tree = tree_of(FILES)
    pieces = [*(STACK + UNBUILT + as_json(("fail", "T/a"), ("fail",))).split("\n"), '{"Action":"', "go: downloading "]
    pieces += ["--- FAIL: ", "=== RUN T", "ok  \tm.io/s", "FAIL\tx", "@ m.io/s", "^ T", "- ", "? ", "! GOPROXY=off"]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=5)).map("\n".join))
    def reads(text):
        assert all(case.name for case in (*read_output(tree, text), *read_events(tree, "", text)))

    reads()
