"""Which tests a change runs, and in which order."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli import configure
from projects import needs_sandbox
from rebut.core.job import Component
from rebut.languages.side import Layout
from rebut.sandbox.launch import Launcher

POLICY = {".rebut.toml": '[gate]\nrequire = "probes"\n'}
CODE = "def total(prices):\n    return sum(prices)\n"
TEST = "import shop\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n"


@pytest.fixture
def launched(monkeypatch):
    """The jobs that really start."""
    jobs, launch = [], Launcher.launch
    monkeypatch.setattr(Launcher, "launch", lambda self, job, *more: jobs.append(job) or launch(self, job, *more))
    return jobs


@pytest.fixture
def start(repo):
    def start(files):
        repo.commit(POLICY | {"shop.py": CODE, "tests/test_shop.py": TEST} | files)
        repo.git("checkout", "-q", "-b", "work")

    return start


@needs_sandbox
def test_prose_runs_nothing_and_a_green_change_nothing_on_the_base(start, review, launched, repo):
    start({"docs/guide.rst": "A shpo.\n"})
    assert review({"docs/guide.rst": "A shop.\n"})["verdict"] == "pass" and not launched
    assert review({"shop.py": CODE.replace("(prices)\n", "(prices, 0)\n")})["level"] == "tested"
    assert launched and repo.tree("main") not in {job.tree for job in launched}


@needs_sandbox
def test_the_nearest_tests_run_first_and_a_waiver_does_not_hide_the_others(start, review, rebut):
    far = "import shop\ndef test_far():\n    assert shop.label() == 'a'\n"
    others = {f"tests/test_other{n}.py": "def test(): pass\n" for n in range(4)}
    label = "def label():\n    return 'a'\n"
    start(others | {"shop.py": CODE + label, "tests/test_far.py": far})
    report = review({"shop.py": CODE.replace("sum", "max") + label.replace("'a'", "'b'")})
    assert [f["line"] for f in report["findings"]] == [2] and "were left out" in " ".join(report["reasons"])
    configure()
    assert rebut("waive", "F-001", "--why", "It is meant.").code == 0
    assert rebut.gate()["verdict"] == "inconclusive"
    report = review({})
    assert (report["verdict"], [f["line"] for f in report["findings"] if f["status"] == "confirmed"]) == ("block", [4])


@needs_sandbox
def test_a_user_of_the_change_that_is_not_installed_is_only_listed(repo, review):
    manifest = '[project]\nname = "{}"\ndependencies = [{}]\n'.format
    lazy = "def tables():\n    import tabulate9\n"
    core = {
        "core/pyproject.toml": manifest("shop", '"tabulate9"'),
        "core/shop.py": CODE + lazy,
        "core/test_shop.py": TEST,
    }
    till = {"till/pyproject.toml": manifest("till", '"shop"'), "till/test_till.py": "import shop\nshop.tables()\n"}
    repo.commit(POLICY | core | till)
    repo.git("checkout", "-q", "-b", "work")
    report = review({"core/shop.py": CODE.replace("(prices)\n", "(prices, 0)\n") + lazy})
    assert report["level"] == "read" and "till/ (Python), which uses" in " ".join(report["not_checked"])


NAMES = st.sampled_from("abcdef").map(lambda name: Component(name, "Go"))


@given(st.dictionaries(NAMES, st.frozensets(NAMES)), NAMES, NAMES)
def test_dependents_and_dependencies_agree_even_in_a_cycle(needs, one, other):
    layout = Layout({}, needs)
    used = layout.dependencies(one)
    assert (other in used) == (one in layout.dependents([other])) and len(set(used)) == len(used)
    for earlier, later in pairwise(used):
        assert later not in needs.get(earlier, ()) or earlier in layout.dependencies(later)
