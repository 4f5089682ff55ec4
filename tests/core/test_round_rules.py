"""The rules of rounds, over generated histories."""

import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cli import Rebut
from gitrepo import GitRepo
from rebut.core import breaker, rulings
from rebut.core.finding import AUTHOR, Finding, Fix, History, Quote, Ruling
from rebut.core.lifecycle import Fixed, Ruled, apply
from rebut.core.report import Decision, RoundSummary
from rebut.core.verdict import decide
from rebut.dedupe.repeats import absorb
from scripted import Stream, rules, says
from shop import BASE, BUG, BUG_LINE, BUGGY


def trend(*scores, verdict="block"):
    return [RoundSummary(n, score, verdict=verdict, recurring=["F-001"]) for n, score in enumerate(scores, 1)]


@pytest.mark.parametrize(
    ("scores", "decisions", "expected"),
    [
        ((8, 18), [], None),
        ((8, 18, 12), [], None),
        ((8, 12, 12), [], "convergence"),
        ((50, 40, 30, 20), [], None),
        ((50, 40, 30, 20, 12), [], "safety_limit"),
        ((60, 50, 40, 30, 20, 18, 14), [Decision("continue", 5)], None),
        ((60, 50, 40, 30, 20, 18, 14, 12), [Decision("continue", 5)], "safety_limit"),
        ((8, 12, 12, 12), [Decision("continue", 3)], None),
        ((8, 12, 12, 12, 20), [Decision("continue", 3)], None),
        ((8, 12, 12, 12, 12, 12), [Decision("continue", 3)], "convergence"),
        ((40, 12, 30, 20), [Decision("rollback", 3, back_to=2)], "convergence"),
    ],
)
def test_breakers(scores, decisions, expected):
    assert breaker.tripped(trend(*scores), decisions) == expected


def test_a_falling_score_with_new_findings_warns():
    rounds = trend(40, 30, 20)
    rounds[-1].new = ["F-007"]
    (warning,) = breaker.warnings(rounds)
    assert "F-007" in str(warning)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=8), st.sampled_from(["pass", "inconclusive", "waiting"]))
def test_only_a_round_that_blocks_trips(scores, verdict):
    assert breaker.tripped(trend(*scores, verdict=verdict)) is None


@given(st.lists(st.integers(4, 99), min_size=5, max_size=5))
def test_five_blocked_rounds_always_stop(scores):
    assert breaker.tripped(trend(*scores))


def raised(claim, severity="P1", **more):
    history = History(claims=[claim], open_in=["tree 0"])
    return Finding("F-001", "Wrong total", "", severity, 8, "a.py", 1, ["main/general"], history=history, **more)


STATUSES = st.sampled_from(["confirmed", "partial", "rejected", "deferred", "fixed"])
SEVERITIES = st.sampled_from(["P1", "P2", "P3"])
EVENTS = st.tuples(
    st.sampled_from(["edit", "repeat", "main", "host"]),
    STATUSES,
    st.none() | SEVERITIES,
    st.booleans(),
    st.none() | STATUSES,
)


@given(st.lists(EVENTS, max_size=12), st.booleans())
@settings(max_examples=300)
def test_a_confirmed_p1_ends_only_by_an_independent_ruling_with_evidence(events, proven):
    found, head = raised("first", status="confirmed", introduced=True, proven=proven), "tree 0"
    for number, (who, status, severity, quoted, asked) in enumerate(events, 1):
        evidence = [Quote("a.py", 1, "x")] * quoted
        plea = asked and Ruling(asked, AUTHOR, "Because.", evidence=evidence)
        ruling = Ruling(status, who, "Because.", "Mend it.", evidence, severity)
        facts = rulings.Facts(counter_evidence=quoted)
        if who == "edit":
            head = f"tree {number}"
        elif who == "repeat":
            (found,) = absorb([(raised(f"claim {number}", severity or "P1"), "F-001")], [found])
        elif plea and rulings.why_refused(found, plea, head):
            continue
        elif plea and not rulings.needs_verifier(found, plea, "P1", "verifier"):
            found = apply(found, Ruled(plea, head))
        elif (plea or rulings.needs_ruling(found, head, "P1")) and not rulings.why_void(
            found, ruling, facts, head, plea
        ):
            found = apply(
                found,
                Fixed(Fix(found.status, found.ruling, ruling, [], False, {}))
                if status == "fixed"
                else Ruled(ruling, head, facts),
            )
        if decide([found], "P1", [])[0] != "block":
            assert who == "main" and not proven and status != "deferred"
            assert quoted
            assert plea or (status == "fixed" and head != "tree 0")
            return


REVIEWS = [says(), says(BUG | {"severity": "P3"}), says(BUG, verdict="approve"), "Looks fine."]
# None of them is a valid withdrawal.
RULINGS = [rules("confirmed"), rules("rejected"), rules("fixed", "no such line"), rules("deferred"), Stream(status=500)]
EDITS = [{}, {"app.py": f"# Prices.\n{BUGGY}"}, {"README.md": "Other.\n"}, {"app.py": f"{BUGGY}\n\nX = 1\n"}]
COMMANDS = [
    *(["review", *options] for options in ([], ["--new"], ["--why", "Other"], ["--profile", "trivial"], ["--retry"])),
    ["review", "--no-verify", "--uncommitted"],
    *(["rule", "F-001", status, "--why", "No", "--evidence", "app.py:1"] for status in ("rejected", "fixed")),
    ["decide", "accept"],
]
STEPS = st.tuples(*map(st.sampled_from, (EDITS, REVIEWS, RULINGS, COMMANDS)))
_NUMBERS = itertools.count()


@given(steps=st.lists(STEPS, min_size=4, max_size=5))
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_no_history_passes_while_the_defect_is_there(tmp_path, model, steps):
    repo = GitRepo.create(tmp_path / f"history{next(_NUMBERS)}")
    rebut = Rebut(repo.root)
    repo.commit({"app.py": BASE})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    model.review, model.verify = says(BUG), rules("confirmed")
    assert rebut("allow", "main").code == 0 and rebut.review()["verdict"] == "block"
    for edit, model.review, model.verify, command in steps:
        repo.write(edit)
        result = rebut(*command, "--format", "json")
        assert BUG_LINE in (repo.root / "app.py").read_text()
        assert result.code == 2 or '"verdict": "pass"' not in json.dumps(result.json)
        assert rebut.gate()["verdict"] in ("block", "waiting")
