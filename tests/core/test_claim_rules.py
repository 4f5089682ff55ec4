"""What the runs and the text of a script show."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.claim import Claim, Evidence, demonstrates, judged
from rebut.core.hollow import why_hollow
from rebut.core.run import Run

RUNS = st.sampled_from(["passed", "failed", "timeout", "could_not_run"]).map(lambda outcome: Run(outcome, detail="-"))
DOUBT = st.sampled_from([None, "a doubt"])
CASES = st.tuples(st.sampled_from(["promise", "preserve"]), st.builds(Evidence, RUNS, RUNS, DOUBT, DOUBT))


@given(st.lists(CASES, max_size=3))
def test_only_clean_evidence_for_every_promise_demonstrates(cases):
    claims = [judged(Claim("C1", kind, "It works", "main"), evidence, "tree") for kind, evidence in cases]
    promises = [evidence for kind, evidence in cases if kind == "promise"]
    clean = [
        e.head.outcome == "passed" and e.base.outcome in ("failed", "timeout") and e[2:] == (None, None)
        for e in promises
    ]
    regressed = any((e.base.outcome, e.head.outcome) == ("passed", "failed") for _, e in cases)
    assert demonstrates(claims) == (bool(promises) and all(clean) and not regressed)
    assert all(claim.holds == bool(claim.held_on) != bool(claim.reason) for claim in claims)


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("# assert total([]) == 0\nprint('ok')", "asserts-nothing"),
        ("total([])\nassert 1 == 1", "asserts-nothing"),
        ("assert.ok(true);", "asserts-nothing"),
        ("assert.equal(typeof shop.total, 'function');", "asserts-nothing"),
        ("su expire a.db\nexit 0", "asserts-nothing"),
        ("fn main() -> io::Result<()> {\n    shop::total(&[]);\n    Ok(())\n}", "asserts-nothing"),
        ("with mock.patch('shop.total', return_value=1):\n    assert bill() == 1", "mocks"),
        ("vi.spyOn(shop, 'total');\nassert.equal(bill(), 1);", "mocks"),
        ("npm test || exit 1", "reruns-tests"),
        ("assert subprocess.run(['python', '-m', 'pytest']).returncode == 0", "reruns-tests"),
        ("from tests.test_shop import check\nassert check()", "reruns-tests"),
        ("assert 'Deleted' in run('su', 'expire')", None),
        ("assert 3 == total([1, 2])", None),
        ("assert.equal(3, total([1, 2]));", None),
        ("with mock.patch('shop.requests.get'):\n    assert shop.total([]) == 0", None),
        ("import pytest\nwith pytest.raises(ValueError):\n    total(None)", None),
        ('[ "$(su count a.db)" = 1 ]', None),
        ("if got := Total(nil); got != 0 {\n\tpanic(got)\n}", None),
        ("folder = tempfile.mkdtemp()\nassert run(['pytest', folder]).returncode == 1", None),
        ('import { strictEqual } from "node:assert";\nstrictEqual(total([2, 3]), 5);', None),
        ('assert dispatch("total", 3) == 3', None),
    ],
)
def test_a_hollow_script_is_told_from_a_real_one(script, why):
    found = why_hollow(script, ["total"], ["tests/test_shop.py"])
    assert (found and found.id.removeprefix("claim.")) == why
