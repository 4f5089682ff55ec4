from hypothesis import given
from hypothesis import strategies as st

from rebut.core import anchor


@given(st.lists(st.text('ab+-1: \t"(,', max_size=9), min_size=1, max_size=6), st.data())
def test_a_file_in_which_a_quote_is_found_holds_one_of_its_fragments(lines, data):
    start = data.draw(st.integers(0, len(lines) - 1))
    sign = data.draw(st.sampled_from(["", "+", "12: "]))
    quote = "\n".join(sign + line for line in lines[start : start + 2])
    found = anchor.locate(lines, quote) or anchor.locate_reformatted(lines, quote)
    assert not found or any(part in anchor.unformatted("".join(lines)) for part in anchor.fragments(quote))
