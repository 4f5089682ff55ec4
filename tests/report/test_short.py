"""What a report says first, and what it leaves to --verbose."""

import re

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from projects import needs_sandbox
from rebut.core.run import Run, noted
from rebut.report.short import CUT, shortened
from rebut.sandbox.trial import Comparison
from scripted import finding, proves, rules, says, when_present
from shop import BUG, BUGGY, FIX_LINE, FIXED

WORDY = BUG | {"description": "The discount is added. " * 40 + "The last word."}


def test_a_block_leads_with_what_to_do_and_verbose_has_the_rest(rebut, branch, model):
    branch.write({"app.py": BUGGY, "stock.py": "STOCK = -1\n", "logo.png": b"\x89PNG\0"})
    model.review = says(WORDY, finding("STOCK = -1", "stock.py", "Negative stock", "P2"))
    short, long = rebut("review"), rebut("review", "--verbose")
    assert short.out.startswith("BLOCK: Fix F-001, then review again.\n") and len(short.out.split()) < 150
    told = (CUT, "F-002 P2 Negative stock (stock.py:1)\n", "logo.png", "rebut show F-001", "rebut rule F-001", "waive")
    assert [words for words in told if words not in short.out] == []
    for words in ("The last word.", "Negative stock, on ordinary input", "Ruling:", "Probes:"):
        assert words in long.out and words not in short.out
    assert not short.err and "probes:" in long.err
    assert "The last word." in rebut("show", "F-001").out
    markdown = rebut("show", "--format", "markdown").out
    in_view = re.sub(r"(?s)<details>.*?</details>", "", markdown)
    assert "Fix F-001" in in_view and "logo.png" in in_view
    assert all(words in markdown and words not in in_view for words in ("Ruling:", "Probes:", "```"))


def test_a_later_round_counts_what_is_fixed_still_open_and_new(rebut, branch, model):
    stock, tax = finding("STOCK = -1", "stock.py", "Negative stock"), finding("TAX = 19", "tax.py", "Tax is 1900%")
    branch.write({"app.py": BUGGY, "stock.py": "STOCK = -1\n"})
    model.review = when_present(BUG, stock, tax)
    assert "Since the last round" not in rebut("review").out
    branch.write({"app.py": FIXED, "tax.py": "TAX = 19\n"})
    fixed, confirmed = rules("fixed", FIX_LINE), rules("confirmed")
    model.verify = lambda request: {
        "rulings": [
            (fixed if each["id"] == "F-001" else confirmed)({"findings": [each]})["rulings"][0]
            for each in request["findings"]
        ],
        "complete": True,
    }
    out = rebut("review").out
    assert out.splitlines()[1] == "Since the last round: 1 fixed, 1 still open, 1 new."
    assert f"{BUG['title']} (fixed)" in out


def test_a_finding_that_holds_in_part_is_told_in_the_verifiers_words(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review, model.verify = says(WORDY), rules("partial", BUG["quote"], reason="Only with a discount.")
    out = rebut("review").out
    assert "Only with a discount." in out and "The discount is added." not in out


@needs_sandbox
def test_a_proof_that_finds_nothing_to_try_on_the_base_is_not_said_to_pass_there(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.prove = proves("import app\nif app.total.__defaults__:\n    assert app.total([5], 1) == 4\n")
    model.verify = rules("confirmed", worked_on_base=False)
    out = rebut("review", "--run").out
    assert "what it tries is new" in out and "rebut rule" not in out
    assert not re.search("passes before|Before the change", out + rebut("show", "F-001").out)


def test_a_note_of_both_sides_is_said_once():
    masked = "In this copy secrets are masked in a.py."
    base, head = noted(Run("passed", 0, "one"), masked), noted(Run("failed", 1, "two"), f"{masked} It differs.")
    for sides in ((base, head), (head, head), (base, noted(Run("passed", 0, "two"), f"{masked} It differs."))):
        said = "\n".join(map(str, Comparison(*sides).lines))
        assert (said.count(masked), said.count("It differs."), said.count("two")) == (1, 1, 1)


@given(st.lists(st.sampled_from(["word ", "a.b", ". ", "。", "中文", "e.g. ", "x" * 50, "\n"])).map("".join))
def test_a_shortened_text_fits_is_a_beginning_and_says_so(text):
    short, whole = shortened(text, (20, 60)), "".join(text.split())
    kept = short.removesuffix(f" {CUT}")
    assert cell_len(kept) <= 60 and whole.startswith("".join(kept.split()))
    assert (kept == short) == ("".join(kept.split()) == whole) and bool(kept) == bool(whole)
