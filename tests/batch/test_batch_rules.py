import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.batch import rules
from rebut.batch.causes import Places, cause_of, identity
from rebut.batch.logs import Failure, failures_in
from rebut.batch.logs import tests_run as count_run
from rebut.batch.oracle import Reading, why_not_better
from rebut.batch.records import Entry, Item, PassedOver, Result, Spec, upgraded
from rebut.core.errors import UserError
from rebut.core.plain import build
from rebut.core.run import Run

FILES = ["a.py", "src/b c.py", "web/x.ts", "tests/test_a.py"]
placed = Places(FILES, lambda path: True).placed
UNITTEST = """{0}
ERROR: test_{1} (tests.test_a.T.test_{1})
{2}
Traceback (most recent call last):
  File "/ci/job/tests/test_a.py", line 5, in test_{1}
  File "/ci/job/a.py", line 2, in f
  File "/usr/lib/python3.11/json/a.py", line 9, in g
KeyError: '{1}'
"""


def causes(text):
    return sorted(Counter(map(cause_of, placed(failures_in(text)))).values())


@pytest.mark.parametrize(
    ("log", "sizes"),
    [
        (
            'a.py:1: error: No "x"\nsrc/b c.py:9:2: error: No "x"\na.py:1: note: See\na.py:2: error: No "y"',
            [1, 2],
        ),
        (
            "web/x.ts(1,2): error TS2304: No 'a'.\nweb/x.ts(7,2): error TS2304: No 'a'.\nx.ts(8,1): error TS2304: b",
            [1, 2],
        ),
        ("/ci/web/x.ts\n  1:5  error  No var  no-var\n  9:1  warning  No var  no-var\n\n2 problems", [2]),
        (
            "2026-01-02T03:04:05.6Z \x1b[1m./a.py\x1b[0m:1:1: E501 line too long (99 > 79)\nelsewhere.py:1:1: E501 too",
            [1],
        ),
        ("FAILED tests/test_a.py::test_1 - KeyError: 1\nFAILED tests/test_a.py::test_2[a - b] - KeyError: 2", [2]),
        ("".join(UNITTEST.format("=" * 70, name, "-" * 70) for name in "xy"), [2]),
        (
            "".join(
                UNITTEST.format("=" * 70, name, "-" * 70).replace("job/a.py", "other.py").replace("KeyError", name)
                for name in ("Empty", "StopIteration")
            ),
            [1, 1],
        ),
    ],
)
def test_logs_are_grouped_by_cause(log, sizes):
    assert causes(log) == sizes
    assert causes(log.replace("\n", "   \r")) == sizes


@pytest.mark.parametrize(
    ("log", "number"),
    [
        ("==== 2 failed, 3 passed, 4 skipped, 1 error in 61.20s (0:01:01) ====", 5),
        ("\x1b[32m7 deselected in 0.01s\x1b[0m", 0),
        ("Ran 12 tests in 0.003s\n\nOK", 12),
        ("All checks passed!", None),
    ],
)
def test_the_tests_that_ran_are_counted(log, number):
    assert count_run(log) == number


@pytest.mark.parametrize(
    ("tool", "sizes"),
    [("ruff check --select F", [2, 2]), ("ruff check --select F --output-format concise", [2, 2]), ("ty check", [2])],
)
def test_the_real_tools_output(repo, tool, sizes):
    repo.write({"a.py": "import os\nprint(gone)\n", "src/b c.py": "import sys\n\nprint(gone)\n"})
    run = subprocess.run([sys.executable, "-m", *tool.split()], cwd=repo.root, capture_output=True, text=True)
    assert causes(run.stdout) == sizes


@given(
    st.lists(
        st.sampled_from(
            ["FAILED ", "a.py", ":", "1", "::t", " - ", "\n", "E  ", "___ ", " ___", "<testsuite>", "[", " --> "]
        )
    )
)
def test_any_text_gives_failures_or_a_clear_error(pieces):
    try:
        found = placed(failures_in("".join(pieces)))
    except UserError:
        return
    assert all(identity(failure) and cause_of(failure) for failure in found)


@given(st.lists(st.tuples(st.lists(st.sampled_from("abcdef"), max_size=3), st.integers(0, 3)), max_size=9))
def test_risk_goes_first_and_edits_of_one_file_share_a_lane(given):
    items = rules.arranged([Item("", files, risk=risk) for files, risk in given], edits=True, oracle=True)
    assert [item.risk for item in items] == sorted((risk for _, risk in given), reverse=True)
    for one in items:
        sharing = [other for other in items if other is not one and set(other.files) & set(one.files)]
        assert bool(one.lane) == bool(sharing) and all(other.lane == one.lane for other in sharing)
    assert len({item.lane or -item.number for item in rules.arranged(items, edits=True, oracle=False)}) <= 1


def test_an_edit_does_not_stand_without_the_one_that_it_was_made_on():
    held = Entry("1", Item("", number=1, lane=1), "held")
    result = Result("done", blobs={"g.py": ["edited", "again"]}, inherited=["g.py"])
    on_top = Entry("2", Item("", number=2, lane=1), "ended", result)
    assert rules.standing_edits([held, on_top]) == ([], [on_top])


@pytest.mark.parametrize(
    ("after", "refused"),
    [(["b.py::t"], False), (["a.py::hidden", "b.py::t"], False), (["a.py"], True), (["c.py::t"], True), ([], True)],
)
def test_an_edit_ends_its_own_failures_and_brings_none(after, refused):
    def reading(names):
        return Reading(Run("failed", 1), [Failure(name, "") for name in names])

    assert bool(why_not_better(reading(["a.py", "b.py::t"]), reading(after), lambda f: f.name == "a.py")) == refused


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("012")), min_size=1, max_size=6), st.integers(0, 5))
def test_edits_count_as_reviewed_only_where_they_make_a_tree_that_was(steps, taken_back):
    tree, entries, seen = dict.fromkeys("abc", "0"), [], []
    for number, (path, blob) in enumerate(steps, 1):
        result = Result("done", blobs={path: [tree[path], blob]}, inherited=[path] * (tree[path] != "0"))
        tree[path] = blob
        result.reviewed = rules.fingerprint({name: ["0", now] for name, now in tree.items()})
        entries.append(Entry(str(number), Item("", number=number, lane=1), "ended", result))
        seen.append(dict(tree))
    assert rules.is_reviewed(entries)
    del entries[taken_back % len(steps)], seen[taken_back % len(steps)]
    kept = rules.standing_edits(entries)[0]
    left = dict.fromkeys("abc", "0") | {path: pair[1] for each in kept for path, pair in each.result.blobs.items()}
    assert rules.is_reviewed(entries) == (not kept or left in seen)


def test_the_files_that_an_earlier_release_left_out_are_still_counted():
    stored = {"kind": "audit", "label": "an audit of 1 file", "tree": "", "passed_over": {"binary": 2}}
    assert build(Spec, upgraded(stored)).passed_over == [PassedOver("binary", 2)]
