import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.batch.records import Item, Spend
from rebut.batch.selection import selected
from rebut.batch.state import money
from rebut.core.errors import UserError

PATHS = ["a.py", "src/b, c.py", "src/d.py", "1-2/e.py", "f.py", "g.py"]
ITEMS = [Item(path, [path], number=number) for number, path in enumerate(PATHS, 1)]


@pytest.mark.parametrize(
    ("lines", "numbers"),
    [
        (["1,3", "", "5 6"], {1, 3, 5, 6}),
        (["2 - 3、5..99"], {2, 3, 5, 6}),
        (["src/b, c.py"], {2}),
        (["a.py, 5"], {1, 5}),
        (["src/*", "!src/d.py"], {2}),
        (["1-2"], {4}),
    ],
)
def test_items_are_named_by_lists_ranges_and_paths(lines, numbers):
    assert selected(ITEMS, lines) == numbers


@pytest.mark.parametrize("term", ["7", "0", "5-3", "scr/", "9" * 5000])
def test_one_term_that_names_nothing_is_refused(term):
    with pytest.raises(UserError, match=term):
        selected(ITEMS, [f"1, {term}"])


@given(st.lists(st.builds(Spend, st.integers(1, 9), cost=st.none() | st.floats(1e-8, 9)), min_size=1))
def test_a_cost_is_never_nought_and_says_what_it_leaves_out(spends):
    total, priced = sum(spends, Spend()), {spend.cost is not None for spend in spends}
    assert (total.cost is not None, total.partly_priced) == (True in priced, len(priced) == 2)
    assert total.cost is None or float(money(total.cost, partly=False).removeprefix("< ")) > 0
