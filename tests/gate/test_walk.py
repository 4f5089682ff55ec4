import pytest

from walk import Walk


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6])
def test_the_gate_is_open_only_over_work_that_was_shown_and_has_no_p1(tmp_path, server, seed):
    walk = Walk(tmp_path, server, seed)
    for _ in range(50):
        walk.step()
    assert walk.counts["open"] and walk.counts["shut"]
