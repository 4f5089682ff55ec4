import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli import one_sentence
from rebut.core.criteria import listed_criteria
from scripted import says
from shop import FIX_LINE, FIXED

CHECK = "assert total([5], 1) == 4"
CODE, TEST = {"file": "app.py", "quote": FIX_LINE}, {"file": "test_app.py", "quote": CHECK}
MET = {"id": "C1", "status": "met", "code": CODE, "test": TEST}


@pytest.fixture
def criteria(branch, tmp_path):
    branch.write({"app.py": FIXED, "test_app.py": f"from app import total\n\n\ndef test_total():\n    {CHECK}\n"})
    path = tmp_path / "criteria.md"
    path.write_bytes("\ufeff# Wanted\r\n\r\n- [ ] A discount lowers the total\r\n".encode())
    return path


@pytest.mark.parametrize(
    ("entries", "status", "severities"),
    [
        ([MET], "met", []),
        ([MET | {"status": "partial"}], "partial", ["P2"]),
        ([MET | {"status": "unmet"}], "unmet", ["P1"]),
        ([MET | {"test": None}], "unevidenced", ["P1"]),
        ([MET | {"test": TEST | {"quote": "assert total([9], 2) == 7"}}], "unevidenced", ["P1"]),
        ([], "unevidenced", ["P1"]),
        (None, "unevidenced", ["P1"]),
    ],
)
def test_a_criterion_needs_code_and_a_test_that_exist(rebut, model, criteria, entries, status, severities):
    model.review = lambda request: says() | ({"criteria": entries} if request["role"] == "criteria-audit" else {})
    report = rebut.review("--criteria", criteria)
    assert [(entry["criterion"], entry["status"]) for entry in report["criteria"]] == [
        ("A discount lowers the total", status)
    ]
    assert [found["severity"] for found in report["findings"]] == severities
    assert report["verdict"] == ("block" if "P1" in severities else "pass")
    assert all("C1. A discount lowers the total" in request["prompt"] for request in model.requests)


def test_criteria_are_audited_on_a_tree_that_has_passed_and_no_map_is_no_pass(rebut, model, criteria):
    criteria.write_text("We want a discount to lower the total.\n")
    rebut.review()
    report = rebut.review("--criteria", criteria)
    assert FIX_LINE in next(r for r in model.requests if r["role"] == "criteria-audit")["prompt"]
    assert report["verdict"] == "inconclusive" and "did not map" in report["reasons"][0]
    model.review = says() | {"criteria": [MET | {"criterion": "A discount lowers the total"}]}
    assert rebut.review("--criteria", criteria, "--retry")["verdict"] == "pass"


def test_criteria_cannot_be_skipped_by_a_profile_or_an_empty_file(rebut, model, criteria):
    one_sentence(rebut("review", "--criteria", criteria, "--profile", "probes"), "need a model")
    criteria.write_text("\n")
    one_sentence(rebut("review", "--criteria", criteria), "empty")


def test_only_the_criteria_of_a_design_are_numbered():
    design = "# Plan\nWe cache.\n- not one\n## Done when\nAll of:\n1. It is\n   quick\n2. It is right\n## Later\n- no\n"
    assert listed_criteria(design) == {"C1": "It is quick", "C2": "It is right"}
    assert listed_criteria("# Plan\nWe cache.\n- not one\n") == {}


@pytest.mark.parametrize("rest", ["- B\n\nSee the ticket.\n", "### Errors\n- B\n## Later\n- no\n", "**Errors**\n- B\n"])
def test_prose_and_subheadings_drop_no_criterion(rest):
    assert listed_criteria(f"## Acceptance criteria\n- A\n{rest}") == {"C1": "A", "C2": "B"}


MARKERS = "2.|2)|(2) |2、|2）|2: |2 - |#2 |b) |ii. |②|二、|-|*|+ |•|– |[ ] |-[x] |☐ |AC2: |**2.** |> - | - "


@pytest.mark.parametrize("heading", ["", "## Acceptance criteria\n", "It must do this:\n\n"])
def test_an_item_is_found_however_it_is_marked(heading):
    for marker in MARKERS.split("|"):
        listed = listed_criteria(f"{heading}1. A\n{marker}Empty\n3. C")
        assert listed == {"C1": "A", "C2": "Empty", "C3": "C"}, marker


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("We cache.\n\nAcceptance criteria:\n  - A\n  - B\nOut of scope:\n- no", ["A", "B"]),
        ("Done when\n=========\n- A\n\nLater\n=====\n- no", ["A"]),
        ("**Acceptance criteria**\n- A\n\n**Errors**\n- B\n\n**Notes**\n- no", ["A", "B"]),
        ("h2. 验收标准\n* A\n\nB holds.\n\n**3. C**", ["A", "B holds.", "C"]),
        ("## Criteria\n- A\nwrapped\n  - a1\n\n  more\n- B", ["A wrapped - a1 more", "B"]),
        ("## Criteria\n- A\n### Empty cart\nIt is 0.\n### It rounds", ["A", "Empty cart: It is 0.", "It rounds"]),
        ("## Criteria\n- A\n\n| # | What |\n|---|---|\n| 2 | B |", ["A", "2 | B"]),
        ("1. A\n2.404 is sent\n-1 is refused\n1.1 B", ["A", "2.404 is sent", "-1 is refused", "1.1 B"]),
        ("For the cart.\n1. A\n<!-- - no -->\n2. B\n   ~~~\n   - no\n   ~~~\n3. C\n\nThanks!", ["A", "B", "C"]),
        ("## Criteria\nIt is quick.\n\nIt is right.", []),
    ],
)
def test_no_layout_drops_a_criterion(text, items):
    assert list(listed_criteria(text).values()) == items


@given(st.lists(st.from_regex(r"\w[\w ]*\w", fullmatch=True), max_size=5), st.sampled_from(["- ", "1. ", "  * [x] "]))
def test_every_item_of_a_list_is_a_criterion(items, bullet):
    assert list(listed_criteria("\r\n".join(bullet + item for item in items)).values()) == items


@given(st.text("ab #*-1.\n\t`"))
def test_any_text_can_be_read(text):
    assert all(name == f"C{number}" for number, name in enumerate(listed_criteria(text), 1))


@pytest.mark.parametrize(
    "other", ["Design decisions", "Future enhancements:", "Out of scope items", "Notes / assumptions"]
)
def test_a_group_that_only_begins_like_another_topic_holds_criteria(other):
    groups = "**Export**\n- A file\n\n**Background jobs**\n- A retry\n\nLink sharing:\n- A link\n\n"
    groups += f"**{other}**\n- A hint\n"
    assert list(listed_criteria(f"## Acceptance criteria\n\n{groups}").values()) == ["A file", "A retry", "A link"]
